//! Signing in, the heartbeat, and the refusals that only a person can mend.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use tenax_adapter::ConnectionError::{Fatal, Transient};
use tenax_discord::DiscordConfig;
use tenax_discord::fake::{BOT_ID, Endpoint, Fault, Interruption, TOKEN};
use tenax_testkit::conformance::Log;

use crate::rig::{HEARTBEAT, IDENTIFY, RESUME, Rig};

const CONTENT_INTENT: u64 = 1 << 15;

#[tokio::test]
async fn the_start_logs_an_invite_link_and_names_a_missing_intent() {
    let log = Log::capture();
    let mut rig = Rig::idle().await;
    rig.fake.configure(|settings| settings.message_content = false);
    rig.connect().await;

    let log = log.text();
    let link = format!("client_id={BOT_ID}&scope=bot+applications.commands&permissions=274878008320");
    assert!(log.contains(&link) && log.contains("turn on Message Content Intent"), "{log}");
    assert!(!log.contains(TOKEN));
    assert_eq!(rig.fake.frames(IDENTIFY)[0]["intents"], 1 | 1 << 9 | 1 << 12);
}

#[tokio::test]
async fn turning_the_intent_on_starts_a_session_that_has_it() {
    let mut rig = Rig::idle().await;
    rig.fake.configure(|settings| settings.message_content = false);
    rig.connect().await;
    rig.stop_for_long().await;
    rig.fake.configure(|settings| settings.message_content = true);
    rig.connect().await;
    assert_ne!(rig.fake.frames(IDENTIFY)[1]["intents"].as_u64().unwrap() & CONTENT_INTENT, 0);
    assert!(rig.fake.frames(RESUME).is_empty());
}

#[tokio::test]
async fn a_wrong_token_is_fatal_and_is_not_repeated() {
    let mut rig = Rig::idle().await;
    rig.start(DiscordConfig { token: Some("some.other.hunter2".into()), ..rig.fake.config() });
    let Err(Fatal(cause)) = rig.end().await else { panic!("it must give up") };
    assert!(cause.contains("Reset Token") && !cause.contains("hunter2"), "{cause}");
}

#[tokio::test]
async fn a_refusal_by_the_gateway_is_fatal_and_explained() {
    for (code, cure) in [(4004, "Reset Token"), (4014, "Message Content Intent"), (4012, "update Tenax")] {
        let mut rig = Rig::connected().await;
        rig.fake.interrupt(Interruption::Close(code)).await;
        let end = rig.end().await;
        assert!(matches!(&end, Err(Fatal(cause)) if cause.contains(cure)), "{end:?}");
    }
}

#[tokio::test]
async fn a_hiccup_at_the_start_is_ridden_out() {
    let mut rig = Rig::idle().await;
    rig.fake.fail(Endpoint::Gateway, Fault::Page { status: 502 });
    rig.connect().await;
    assert_eq!(rig.fake.calls(Endpoint::Gateway).len(), 2);
}

#[tokio::test]
async fn heartbeats_go_on_while_an_event_waits_and_do_not_confirm_it() {
    let rig = Rig::connected().await;
    rig.fake.person(7).say("the third event");
    rig.events(1).await;
    rig.store.change(|stored| stored.is_stalled = true);
    rig.fake.person(7).say("the fourth event");

    let so_far = rig.fake.frames(HEARTBEAT).len();
    assert_eq!(rig.fake.framed(HEARTBEAT, so_far + 2).await, 3);
    rig.store.change(|stored| stored.is_stalled = false);
    assert_eq!(rig.fake.framed(HEARTBEAT, so_far + 3).await, 4);
}

#[tokio::test]
async fn a_restart_waits_out_the_gap_between_identifies() {
    let mut rig = Rig::connected().await;
    rig.stop().await;
    rig.store.change(|stored| drop(stored.cursors.remove("session")));
    rig.connect().await;
    // The fake refuses one that comes too soon, which would take a third.
    assert_eq!(rig.fake.frames(IDENTIFY).len(), 2);
}

#[tokio::test]
async fn a_crash_loop_holds_back_the_next_identify() {
    let mut rig = Rig::idle().await;
    let now = Timestamp::now();
    let spent = json!({ "last_spent": now, "full_at": now + SignedDuration::from_mins(20) });
    rig.store.change(|stored| drop(stored.cursors.insert("identify".into(), spent.to_string())));
    rig.start(rig.fake.config());
    let end = rig.end().await;
    assert!(matches!(&end, Err(Transient(cause)) if cause.contains("waits until")), "{end:?}");
    assert!(rig.fake.frames(IDENTIFY).is_empty());
}

#[tokio::test]
async fn the_last_of_the_days_identifies_are_left_alone() {
    let mut rig = Rig::idle().await;
    rig.fake.configure(|settings| settings.identifies_left = 3);
    rig.start(rig.fake.config());
    let end = rig.end().await;
    assert!(matches!(&end, Err(Transient(cause)) if cause.contains("in 4 h at most")), "{end:?}");
    assert!(rig.fake.frames(IDENTIFY).is_empty());
}
