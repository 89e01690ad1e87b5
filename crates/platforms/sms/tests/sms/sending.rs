//! Refusals, at once and by status callback.

use tenax_adapter::{Adapter, SendError};
use tenax_core::goal::State;
use tenax_core::ids::{ChatKey, PieceId};
use tenax_core::outbound::{Kind, Piece};
use tenax_sms::SmsConfig;
use tenax_sms::fake::{FakeTwilio, Fault};

use crate::{OWNER, owner_sees, start};

async fn refusal(config: SmsConfig, chat: &str) -> SendError {
    let piece = Piece { id: PieceId(1), text: "Hello.".into(), kind: Kind::Reply, silent: false };
    FakeTwilio::adapter(config).send(chat, &piece).await.unwrap_err()
}

#[tokio::test]
async fn each_refusal_tells_the_outbox_what_to_do() {
    let twilio = FakeTwilio::start().await;
    for (fault, class, words) in [
        (Fault::RateLimit { seconds: 7 }, "RateLimited", "7s"),
        (Fault::Status(503), "Transient", "503"),
        (Fault::Status(504), "Uncertain", "504"),
        (Fault::Status(201), "Uncertain", "not that of Twilio"),
        (Fault::Code(20003), "Transient", "TWILIO_AUTH_TOKEN"),
        (Fault::Code(21608), "Permanent", "trial account"),
        (Fault::Code(21614), "Unreachable", "can't receive texts"),
        (Fault::Code(30005), "Permanent", "the phone is off"),
        (Fault::Code(29999), "Permanent", "docs/api/errors/29999"),
    ] {
        twilio.fail(fault);
        let error = refusal(twilio.config(), OWNER).await;
        assert!(format!("{error:?}").starts_with(class) && error.to_string().contains(words), "{error:?}");
    }
}

#[tokio::test]
async fn a_person_who_opted_out_and_a_chat_that_is_no_number_are_unreachable() {
    let twilio = FakeTwilio::start().await;
    twilio.text(OWNER, "STOP").await;
    for (chat, cure) in [(OWNER, "text START"), ("somebody", "sms:+15550100001")] {
        let error = refusal(twilio.config(), chat).await;
        assert!(matches!(&error, SendError::Unreachable(why) if why.contains(cure)), "{error:?}");
    }
}

#[tokio::test]
async fn a_text_that_the_carrier_drops_shows_in_status_and_is_not_sent_again() {
    let (twilio, _stage) = start().await;
    twilio.text(OWNER, "/usage").await;
    let sent = owner_sees(&twilio, "no tokens").await.remove(0);
    twilio.report(&sent, "sent", None).await;
    twilio.report(&sent, "undelivered", Some("30007")).await;

    twilio.text(OWNER, "/status").await;
    assert_eq!(owner_sees(&twilio, "filtered it as spam (error 30007)").await.len(), 2);
}

#[tokio::test]
async fn only_a_status_that_says_the_number_is_dead_pauses_the_goal() {
    let (twilio, stage) = start().await;
    twilio.text(OWNER, "/goal Work").await;
    let sent = owner_sees(&twilio, "Goal set").await.remove(0);
    for (status, code, pauses) in [("delivered", None, false), ("failed", Some("30006"), true)] {
        twilio.report(&sent, status, code).await;
        let session = stage.gateway.session(&ChatKey::new("sms", OWNER)).await.unwrap().unwrap();
        assert_eq!(matches!(session.goal.unwrap().state(), State::Paused(_)), pauses, "{status}");
    }
}
