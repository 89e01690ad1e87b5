use std::time::Duration;

use serde_json::json;
use tenax_adapter::{Adapter, SendError, Sent};
use tenax_core::ids::PieceId;
use tenax_core::outbound::{Kind, Piece};
use tenax_signal::fake::{BOT, FakeSignal, Fault, GROUP_ID};

use crate::{OWNER, Scene, adapter};

async fn send(fake: &FakeSignal, chat: &str, silent: bool) -> Result<Sent, SendError> {
    let piece = Piece { id: PieceId(1), text: "\nhello".to_owned(), kind: Kind::Reply, silent };
    adapter(fake.config()).send(chat, &piece).await
}

#[tokio::test]
async fn a_reply_has_its_styles_and_typing_shows_until_it_is_there() {
    let scene = Scene::admitting(&OWNER.number()).await;
    scene.fake.say(OWNER, "hello");
    let turn = scene.stage.agent.next().await;
    let last_sign =
        |on| scene.fake.until("typing", move |log| log.typing.last().filter(|it| it.1 == on).cloned());
    assert_eq!(last_sign(true).await.0, OWNER.number());
    turn.say("😀 **bold** and\n```\na*b\nc\n```");

    let shown = scene.shown("😀 bold and").await;
    let styled: Vec<_> = shown.styled.iter().map(|(text, style)| (&**text, &**style)).collect();
    assert_eq!(styled, [("bold", "BOLD"), ("a*b\nc", "MONOSPACE")]);
    last_sign(false).await;
}

#[tokio::test]
async fn a_note_to_self_rings_unless_it_is_silent() {
    let fake = FakeSignal::start().await;
    for silent in [true, false] {
        send(&fake, &BOT.number(), silent).await.unwrap();
        assert_eq!(fake.log(|log| log.shown.last().unwrap().rings), !silent);
    }
}

#[tokio::test]
async fn a_message_that_reached_some_of_a_group_is_not_repeated() {
    let fake = FakeSignal::start().await;
    fake.spoil_next_send(Fault::Results(json!([{ "type": "NETWORK_FAILURE" }, { "type": "SUCCESS" }])));
    let sent = send(&fake, &format!("group:{GROUP_ID}"), false).await.unwrap();
    assert_eq!(sent.id, sent.at.as_millisecond().to_string());
}

#[tokio::test]
async fn failures_are_sorted_by_what_helps() {
    let fake = FakeSignal::start().await;
    let failure = async |fault| {
        fake.spoil_next_send(fault);
        send(&fake, &OWNER.uuid(), false).await.unwrap_err()
    };
    let results = |kinds: &[&str]| Fault::Results(kinds.iter().map(|kind| json!({ "type": kind })).collect());

    let error = failure(results(&["UNREGISTERED_FAILURE", "NETWORK_FAILURE"])).await;
    assert!(matches!(error, SendError::Uncertain(_)), "{error:?}");
    let error = failure(results(&["IDENTITY_FAILURE"])).await;
    assert!(matches!(&error, SendError::Transient(why) if why.contains("signal-cli trust")), "{error:?}");
    for message in ["User is not allowed to send messages to group", "User is not registered."] {
        let error = failure(Fault::Error { code: -1, message }).await;
        assert!(matches!(error, SendError::Transient(_)), "{error:?}");
    }
    let error = failure(Fault::Error { code: -3, message: "Broken pipe" }).await;
    assert!(matches!(error, SendError::Uncertain(_)), "{error:?}");
    assert_eq!(
        failure(Fault::Error { code: -5, message: "Rate limit exceeded" }).await,
        SendError::RateLimited { wait: Duration::from_secs(60), whole_platform: true }
    );
    for chat in ["+15550109999", "group:AAAA", "nobody"] {
        assert!(matches!(send(&fake, chat, false).await, Err(SendError::Unreachable(_))), "{chat}");
    }
}
