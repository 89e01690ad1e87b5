use std::time::Duration;

use serde_json::json;
use tenax_adapter::SendError::{self, Permanent, RateLimited, Transient, Uncertain, Unreachable};
use tenax_adapter::{Adapter, Editor, Typing};
use tenax_core::ids::ApprovalId;
use tenax_core::outbound::{Kind, Piece, Text};
use tenax_telegram::TelegramConfig;
use tenax_telegram::fake::{FakeTelegram, Fault, TOKEN};
use tokio::net::TcpSocket;

use crate::{adapter, piece};

fn refuse(code: u16, description: &str) -> Fault {
    Fault::Refuse { code, description: description.to_owned() }
}

#[tokio::test]
async fn a_piece_is_one_call_with_html_and_no_link_preview() {
    let fake = FakeTelegram::start().await;
    let silent = Piece { silent: true, ..piece("<b>a</b> &lt;") };
    adapter(fake.config()).send("-100/7", &silent).await.unwrap();
    let expected = json!({
        "chat_id": -100, "message_thread_id": 7, "text": silent.text, "parse_mode": "HTML",
        "link_preview_options": { "is_disabled": true }, "disable_notification": true,
    });
    assert_eq!(fake.calls("sendMessage"), [expected]);
    assert_eq!(fake.person(1).in_topic(-100, 7).shown()[0].text, "a <");
}

#[tokio::test]
async fn a_long_reply_is_taken_piece_by_piece() {
    let fake = FakeTelegram::start().await;
    let telegram = adapter(fake.config());
    let reply = format!("# Hi @ann\n> `Vec<u8>`\n\n```rs\n{}```", "let 😀 = a < b;\n".repeat(900));
    let pieces = telegram.format().render(&Text::Markdown(reply));
    for html in &pieces {
        telegram.send("1", &piece(html)).await.unwrap();
    }
    assert_eq!(fake.calls("sendMessage").len(), pieces.len());
    let lines =
        fake.person(1).shown().iter().map(|it| it.text.matches("let 😀 = a < b;").count()).sum::<usize>();
    assert_eq!(lines, 900);
}

#[tokio::test]
async fn refused_markup_goes_again_as_plain_text_with_its_links_and_buttons() {
    let fake = FakeTelegram::start().await;
    let telegram = adapter(fake.config());
    let html = "<b>😀 @ann &lt; <a href=\"https://x.org/?a&amp;b\">docs</a>";
    let sent =
        telegram.send("1", &Piece { kind: Kind::Request(ApprovalId(3)), ..piece(html) }).await.unwrap();
    let shown = fake.person(1).sees("docs").await;
    assert_eq!((&*shown.text, shown.buttons.len()), ("😀 @ann < docs\nhttps://x.org/?a&b", 3));
    assert_eq!(
        fake.calls("sendMessage")[1]["entities"],
        json!([{ "type": "code", "offset": 3, "length": 4 }])
    );

    telegram.edit("1", &sent.id, "<i>1 < 2").await.unwrap();
    assert_eq!(fake.person(1).shown()[0].text, "1 < 2");
}

#[tokio::test]
async fn failures_are_sorted_by_what_to_do_next() {
    type Sort = fn(String) -> SendError;
    let cases: [(Fault, Sort); 15] = [
        (refuse(500, "Internal Server Error"), Transient),
        (refuse(401, "Unauthorized"), Transient),
        (Fault::ErrorPage(502), Transient),
        (Fault::ErrorPage(403), Transient),
        (Fault::ErrorPage(504), Uncertain),
        (Fault::ErrorPage(200), Uncertain),
        (refuse(403, "Forbidden: user is deactivated"), Unreachable),
        (refuse(400, "Bad Request: chat not found"), Unreachable),
        (refuse(400, "Bad Request: message thread not found"), Unreachable),
        (refuse(403, "Forbidden: bot was kicked from the supergroup chat"), Unreachable),
        (refuse(400, "Bad Request: TOPIC_CLOSED"), Transient),
        (refuse(400, "Bad Request: not enough rights to send text messages to the chat"), Transient),
        (refuse(403, "Forbidden: CHAT_WRITE_FORBIDDEN"), Transient),
        (refuse(403, "Forbidden"), Transient),
        (refuse(400, &format!("Bad Request: /prefix/bot{TOKEN}/sendMessage")), Permanent),
    ];
    let fake = FakeTelegram::start().await;
    let api_url = Some(fake.api_url().join("/prefix/").unwrap());
    let telegram = adapter(TelegramConfig { api_url, ..fake.config() });
    for (fault, sort) in cases {
        fake.fail("sendMessage", fault);
        let error = telegram.send("1", &piece("a")).await.unwrap_err();
        assert_eq!(error, sort(error.to_string()));
        assert!(!error.to_string().contains(TOKEN), "{error}");
    }
    assert!(fake.person(1).shown().is_empty());

    fake.fail("sendMessage", Fault::RateLimit { seconds: 7 });
    let limited = RateLimited { wait: Duration::from_secs(7), whole_platform: false };
    assert_eq!(telegram.send("1", &piece("a")).await, Err(limited));
    assert!(matches!(telegram.send("1", &piece(&"😀".repeat(2049))).await, Err(Permanent(_))));
    assert!(matches!(telegram.send("1", &piece("<b> </b>")).await, Err(Permanent(_))));
    assert!(matches!(telegram.send("@ann", &piece("a")).await, Err(Unreachable(_))));
    fake.person(1).remove_bot();
    assert!(matches!(telegram.send("1", &piece("a")).await, Err(Unreachable(_))));
}

#[tokio::test]
async fn a_lost_answer_is_uncertain_and_a_refused_connection_is_not() {
    let fake = FakeTelegram::start().await;
    fake.fail("sendMessage", Fault::Disconnect);
    let lost = adapter(fake.config()).send("1", &piece("a")).await;
    assert!(matches!(&lost, Err(Uncertain(why)) if !why.contains(TOKEN)), "{lost:?}");
    assert_eq!(fake.person(1).shown().len(), 1);

    // Bound, so that nothing else has the port, but not listening.
    let closed = TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let api_url = format!("http://{}/prefix", closed.local_addr().unwrap()).parse().ok();
    let refused = adapter(TelegramConfig { api_url, ..fake.config() }).send("1", &piece("a")).await;
    assert!(matches!(&refused, Err(Transient(why)) if !why.contains(TOKEN)), "{refused:?}");
}

#[tokio::test]
async fn a_piece_follows_its_group_to_the_new_id() {
    let fake = FakeTelegram::start().await;
    let telegram = adapter(fake.config());
    fake.migrate(-5, -1005);
    let sent = telegram.send("-5", &piece("a")).await.unwrap();
    telegram.edit("-5", &sent.id, "b").await.unwrap();
    assert_eq!(fake.person(1).in_group(-1005).shown()[0].text, "b");
}

#[tokio::test]
async fn an_edit_takes_the_buttons_off_and_repeats_are_harmless() {
    let fake = FakeTelegram::start().await;
    let (telegram, ann) = (adapter(fake.config()), fake.person(1));
    let sent = telegram.send("1", &Piece { kind: Kind::Request(ApprovalId(3)), ..piece("a") }).await.unwrap();
    assert_eq!(ann.shown()[0].buttons[2], ("Deny".into(), "Deny:3".into()));
    for _ in 0..2 {
        telegram.edit("1", &sent.id, "a").await.unwrap();
        assert!(ann.shown()[0].buttons.is_empty());
    }
    for _ in 0..2 {
        telegram.delete("1", &sent.id).await.unwrap();
        assert!(ann.shown().is_empty());
    }
    assert!(matches!(telegram.edit("1", &sent.id, "b").await, Err(Permanent(_))));
}

#[tokio::test]
async fn typing_shows_in_the_topic_and_ends_without_a_call() {
    let fake = FakeTelegram::start().await;
    let telegram = adapter(fake.config());
    telegram.set("-100/7", true).await.unwrap();
    telegram.set("-100/7", false).await.unwrap();
    let typing = json!({ "chat_id": -100, "action": "typing", "message_thread_id": 7 });
    assert_eq!(fake.calls("sendChatAction"), [typing]);
    assert_eq!(["1", "1/7", "-100/7"].map(|chat| telegram.pace(chat).as_secs()), [1, 1, 3]);
}
