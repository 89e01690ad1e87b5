use std::time::Duration;

use serde_json::json;
use tenax_adapter::{Adapter, SendError};
use tenax_core::ids::ApprovalId;
use tenax_core::outbound::{Kind, Piece, Text};
use tenax_matrix::fake::{Fault, OWNER};

use crate::rig::{Rig, piece};

#[tokio::test]
async fn a_send_that_is_repeated_after_a_restart_shows_once() {
    let (rig, run) = Rig::running().await;
    rig.fake.fail("send", Fault::LostAnswer);
    let outcome = run.send(&rig.chat.id, &piece(1, "Once.")).await;
    assert!(matches!(outcome, Err(SendError::Uncertain(_))), "{outcome:?}");
    run.stop().await;

    let sent = rig.start().send(&rig.chat.id, &piece(1, "Once.")).await.unwrap();
    assert!(matches!(&rig.chat.shown()[..], [only] if only.id == sent.id));
}

#[tokio::test]
async fn each_failure_tells_the_outbox_what_to_do() {
    let (rig, run) = Rig::running().await;
    for (fault, expected) in [
        (Fault::RateLimit(Duration::from_secs(7)), "RateLimited { wait: 7s, whole_platform: true }"),
        (Fault::Page(429), "RateLimited"),
        (Fault::Page(503), "Transient"),
        (Fault::Page(504), "Uncertain"),
        (Fault::Error(500, "M_UNKNOWN"), "Transient"),
        (Fault::Error(401, "M_UNKNOWN_TOKEN"), "Transient"),
        (Fault::Error(400, "M_BAD_JSON"), "Permanent"),
        (Fault::Error(403, "M_FORBIDDEN"), "Transient"),
    ] {
        rig.fake.fail("send", fault);
        let error = format!("{:?}", run.send(&rig.chat.id, &piece(1, "Hello.")).await.unwrap_err());
        assert!(error.starts_with(expected) && !error.contains("hush"), "{fault:?}: {error}");
    }
    for chat in ["#alias:localhost", "!elsewhere:localhost", ""] {
        assert!(
            matches!(run.send(chat, &piece(1, "Hello.")).await, Err(SendError::Unreachable(_))),
            "{chat}"
        );
    }
}

#[tokio::test]
async fn a_silent_piece_in_a_thread_is_edited_and_deleted_there() {
    let (rig, run) = Rig::running().await;
    let root = rig.chat.say(OWNER, "the root");
    let (thread, editor) = (format!("{}/{root}", rig.chat.id), run.matrix.editor().unwrap());
    let sent = run.send(&thread, &Piece { silent: true, ..piece(1, "A dra") }).await.unwrap();
    editor.edit(&thread, &sent.id, "A <b>draft</b>.").await.unwrap();
    let [shown] = &rig.chat.shown()[..] else { panic!("expected one message") };
    assert_eq!(
        (&*shown.text, &shown.thread, shown.is_notice, shown.pings),
        ("A draft.", &Some(root), true, false)
    );

    editor.delete(&thread, &sent.id).await.unwrap();
    assert_eq!(rig.chat.shown(), []);
}

#[tokio::test]
async fn a_link_leads_to_the_room_or_the_thread() {
    let (_rig, run) = Rig::running().await;
    let link = |chat| run.matrix.link(chat);
    assert_eq!(link("!a:example.org").unwrap(), "https://matrix.to/#/!a:example.org");
    assert_eq!(link("!a:example.org/$b/c").unwrap(), "https://matrix.to/#/!a:example.org/$b%2Fc");
    assert_eq!(link("nonsense"), None);
}

#[tokio::test]
async fn a_request_stands_without_its_reactions() {
    let (rig, run) = Rig::running().await;
    rig.fake.fail("react", Fault::RateLimit(Duration::from_secs(5)));
    run.send(&rig.chat.id, &Piece { kind: Kind::Request(ApprovalId(7)), ..piece(1, "May I?") })
        .await
        .unwrap();
    assert_eq!(rig.chat.shown()[0].text, "May I?\nReact with ✅ Approve · ♾️ Always · ❌ Deny");
}

#[tokio::test]
async fn typing_lasts_until_it_is_renewed_or_ended() {
    let (rig, run) = Rig::running().await;
    let typing = run.matrix.typing().unwrap();
    for working in [true, false] {
        typing.set(&rig.chat.id, working).await.unwrap();
    }
    let [on, off] = &rig.fake.calls("typing")[..] else { panic!("expected two calls") };
    assert!(Duration::from_millis(on.body["timeout"].as_u64().unwrap()) > typing.renew_every());
    assert_eq!(off.body, json!({"typing": false}));
}

#[tokio::test]
async fn markdown_keeps_its_lines_and_spaces_in_the_html_and_in_the_body() {
    let (rig, run) = Rig::running().await;
    let source = "**a**  &lt;b&gt;\n[docs](https://example.org/?a&b)\n```rs\nif x {\n    y\n}\n```\n> quoted";
    let [html] = &run.matrix.format().render(&Text::Markdown(source.to_owned()))[..] else {
        panic!("it was split")
    };
    run.send(&rig.chat.id, &piece(1, html)).await.unwrap();

    let shown = rig.chat.shown().remove(0);
    let lines = |text: &str| text.lines().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("|");
    assert_eq!(lines(&shown.text), "a  <b>|docs|if x {|    y|}|quoted");
    assert_eq!(lines(&shown.body), "a  <b>|docs (https://example.org/?a&b)|if x {|    y|}|quoted");
    assert_eq!(shown.links, ["https://example.org/?a&b"]);
}
