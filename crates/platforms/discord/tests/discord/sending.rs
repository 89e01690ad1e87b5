//! Sending and editing, and what each failure means to the outbox.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use tenax_adapter::{Adapter, Editor, SendError, Typing};
use tenax_core::ids::{ApprovalId, PieceId};
use tenax_core::outbound::{Kind, Piece};
use tenax_discord::fake::{Endpoint, FakeDiscord, Fault, Person, TOKEN};
use tenax_discord::{Discord, DiscordConfig};
use tokio::net::TcpSocket;

use crate::rig::adapter;

const THREAD: &str = "100/101";

async fn in_a_thread() -> (FakeDiscord, Discord, Person) {
    let fake = FakeDiscord::start().await;
    let (discord, person) = (adapter(fake.config()), fake.person(7).in_thread(100, 101));
    (fake, discord, person)
}

fn piece(text: &str) -> Piece {
    Piece { id: PieceId(i64::MAX), text: text.to_owned(), kind: Kind::Reply, silent: false }
}

#[tokio::test]
async fn neither_a_send_nor_an_edit_pings_and_an_edit_takes_the_buttons_off() {
    let (_fake, discord, person) = in_a_thread().await;
    let request = Piece { kind: Kind::Request(ApprovalId(1)), silent: true, ..piece("@everyone") };
    let sent = discord.send(THREAD, &request).await.unwrap();
    assert!(Timestamp::now().duration_since(sent.at).abs() < SignedDuration::from_secs(30));
    assert!(matches!(&person.shown()[..], [it] if !it.pings && it.silent && it.buttons.len() == 3));

    discord.edit(THREAD, &sent.id, "@here").await.unwrap();
    assert!(
        matches!(&person.shown()[..], [it] if !it.pings && it.rendered.text == "@here" && it.buttons.is_empty())
    );
}

#[tokio::test]
async fn a_send_whose_answer_was_lost_is_safe_to_repeat() {
    let (fake, discord, person) = in_a_thread().await;
    fake.fail(Endpoint::Send, Fault::LostAnswer);
    assert!(matches!(discord.send(THREAD, &piece("once")).await, Err(SendError::Uncertain(_))));
    let sent = discord.send(THREAD, &piece("once")).await.unwrap();
    assert!(matches!(&person.shown()[..], [only] if only.id.to_string() == sent.id));
}

#[tokio::test]
async fn deleting_twice_is_no_error() {
    let (_fake, discord, person) = in_a_thread().await;
    let sent = discord.send(THREAD, &piece("a preview")).await.unwrap();
    for _ in 0..2 {
        assert_eq!(discord.delete(THREAD, &sent.id).await, Ok(()));
    }
    assert!(person.shown().is_empty());
    assert!(matches!(discord.edit(THREAD, &sent.id, "more").await, Err(SendError::Permanent(_))));
}

#[tokio::test]
async fn typing_takes_a_call_to_show_and_none_to_end() {
    let (fake, discord, _) = in_a_thread().await;
    for working in [true, false] {
        assert_eq!(discord.set(THREAD, working).await, Ok(()));
    }
    assert_eq!(fake.calls(Endpoint::Typing).len(), 1);
}

#[tokio::test]
async fn a_429_says_how_long_and_for_whom() {
    let (fake, discord, _) = in_a_thread().await;
    let (short, day) = (Duration::from_millis(1250), Duration::from_hours(24));
    for (fault, wait, whole_platform) in [
        (Fault::RateLimit { wait: short, global: false }, short, false),
        (Fault::RateLimit { wait: day * 400, global: true }, day, true),
        (Fault::Page { status: 429 }, Duration::from_secs(5), true),
    ] {
        fake.fail(Endpoint::Send, fault);
        assert_eq!(
            discord.send(THREAD, &piece("hi")).await,
            Err(SendError::RateLimited { wait, whole_platform })
        );
    }
}

#[tokio::test]
async fn each_refusal_is_sorted_and_names_its_cure() {
    let (fake, discord, _) = in_a_thread().await;
    let refusal = |status, code| Fault::Refusal { status, code };
    for (fault, kind, words) in [
        (refusal(403, 50013), "Transient", "Send Messages"),
        (refusal(403, 50001), "Unreachable", "View Channel"),
        (refusal(403, 50007), "Unreachable", "blocked the bot"),
        (refusal(403, 160_005), "Transient", "locked"),
        (refusal(400, 50035), "Permanent", "400"),
        (refusal(401, 0), "Transient", "Reset Token"),
        (refusal(500, 0), "Transient", "500"),
        (Fault::Page { status: 403 }, "Transient", "proxy"),
        (Fault::Page { status: 200 }, "Uncertain", "proxy"),
    ] {
        fake.fail(Endpoint::Send, fault);
        let error = format!("{:?}", discord.send(THREAD, &piece("hi")).await.unwrap_err());
        assert!(error.starts_with(kind) && error.contains(words) && !error.contains(TOKEN), "{error}");
    }
}

#[tokio::test]
async fn a_chat_that_does_not_exist_is_unreachable() {
    let (_fake, discord, _) = in_a_thread().await;
    for chat in ["999", "0", "#general", "100/../users", ""] {
        assert!(matches!(discord.send(chat, &piece("hi")).await, Err(SendError::Unreachable(_))), "{chat}");
    }
}

#[tokio::test]
async fn a_send_that_never_left_is_transient() {
    let not_listening = TcpSocket::new_v4().unwrap();
    not_listening.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let api_url = format!("http://{}", not_listening.local_addr().unwrap()).parse().ok();
    let discord = adapter(DiscordConfig { token: Some(TOKEN.into()), api_url, ..DiscordConfig::default() });
    let error = discord.send("100", &piece("hi")).await.unwrap_err();
    assert!(matches!(&error, SendError::Transient(cause) if cause.contains("could not connect")), "{error}");
}
