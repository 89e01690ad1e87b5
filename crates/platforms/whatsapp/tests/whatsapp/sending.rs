//! Marks, buttons, and refusals that come at once or by a late status.

use tenax_adapter::{Adapter, ReplyWindow, SendError};
use tenax_core::goal::State;
use tenax_core::ids::{ApprovalId, ChatKey, PieceId};
use tenax_core::outbound::{Kind, Piece, Text};
use tenax_whatsapp::WhatsAppConfig;
use tenax_whatsapp::fake::{FakeWhatsApp, Fault};

use crate::{OWNER, adapter, start};

fn piece(text: &str, kind: Kind) -> Piece {
    Piece { id: PieceId(1), text: text.to_owned(), kind, silent: false }
}

#[tokio::test]
async fn each_refusal_tells_the_outbox_what_to_do() {
    let meta = FakeWhatsApp::start().await;
    for (fault, class, words) in [
        (Fault::Code(131056), "RateLimited", "whole_platform: false"),
        (Fault::Code(80007), "RateLimited", "whole_platform: true"),
        (Fault::Code(131016), "Transient", "131016"),
        (Fault::Code(190), "Transient", "WHATSAPP_CLOUD_ACCESS_TOKEN"),
        (Fault::Status(502), "Transient", "502"),
        (Fault::Status(504), "Uncertain", "504"),
        (Fault::Status(200), "Uncertain", "not that of WhatsApp"),
        (Fault::Code(131047), "Held", "24 hours"),
        (Fault::Code(131026), "Unreachable", "can't be reached"),
        (Fault::Code(131030), "Transient", "test number"),
        (Fault::Code(131031), "Transient", "restricted"),
        (Fault::Code(131048), "Permanent", "spam"),
        (Fault::Code(139999), "Permanent", "error-codes (error 139999)"),
    ] {
        meta.fail(fault);
        let error = adapter(meta.config()).send(OWNER, &piece("Hello.", Kind::Reply)).await.unwrap_err();
        let error = format!("{error:?}");
        assert!(error.starts_with(class) && error.contains(words), "{error}");
    }
}

#[tokio::test]
async fn a_template_that_is_not_approved_names_its_setting() {
    let meta = FakeWhatsApp::start().await;
    let whatsapp = adapter(WhatsAppConfig { template: Some("unheard_of".into()), ..meta.config() });
    let error = whatsapp.knock(OWNER).await.unwrap_err();
    assert!(matches!(&error, SendError::Permanent(why) if why.contains("whatsapp.template")), "{error:?}");
}

#[tokio::test]
async fn a_request_too_long_for_buttons_arrives_whole_without_them() {
    let meta = FakeWhatsApp::start().await;
    let owner = meta.person(OWNER);
    owner.say("go on");
    for length in [1024, 1025] {
        let request = piece(&"x".repeat(length), Kind::Request(ApprovalId(i64::MAX)));
        adapter(meta.config()).send(OWNER, &request).await.unwrap();
    }
    let chat = owner.until("both", |chat| chat.len() == 2).await;
    let shapes: Vec<_> = chat.iter().map(|shown| (shown.text.len(), shown.buttons.len())).collect();
    assert_eq!(shapes, [(1024, 3), (1025, 0)]);
}

#[tokio::test]
async fn plain_text_is_seen_as_it_was_written() {
    let meta = FakeWhatsApp::start().await;
    let (owner, whatsapp) = (meta.person(OWNER), adapter(meta.config()));
    owner.say("go on");
    let written = "rm *.o *.a ~/x ~y~ _private_ __init__ snake_case_name 2 * 3 * 4 *two words*";
    let rendered = whatsapp.format().render(&Text::Plain(written.into())).concat();
    whatsapp.send(OWNER, &piece(&rendered, Kind::Notice(Default::default()))).await.unwrap();
    assert_eq!(owner.sees("rm").await[0].text, written);
}

#[tokio::test]
async fn a_late_failure_shows_in_status_and_is_not_sent_again() {
    let (meta, _stage) = start().await;
    let owner = meta.person(OWNER);
    owner.say("/usage");
    owner.lose(&owner.sees("no tokens").await[0], 131049);
    owner.say("/status");
    assert_eq!(owner.sees("possible spam").await.len(), 2);
}

#[tokio::test]
async fn a_late_failure_that_says_the_person_is_gone_pauses_the_goal() {
    let (meta, stage) = start().await;
    let owner = meta.person(OWNER);
    owner.say("/goal Work");
    owner.lose(&owner.sees("Goal set").await[0], 131026);
    meta.all_acknowledged().await;
    let session = stage.gateway.session(&ChatKey::new("whatsapp", OWNER)).await.unwrap().unwrap();
    assert!(matches!(session.goal.unwrap().state(), State::Paused(_)));
}
