//! A platform that lets the bot write only for a day after a person has.

use jiff::Timestamp;
use tenax_adapter::SendError;
use tenax_core::inbound::{Event, Obstacle, Post};
use tenax_store::Page;
use tenax_testkit::{Setup, Stage, soon};

use crate::platform::{DAY, KNOCK, OWNER, Platform, Variant, post, unique};

async fn write(platform: &Platform, text: &str, written_at: Timestamp) {
    platform.deliver("dm", &unique(), Event::Message(Post { written_at, ..post(OWNER, text) })).await;
}

/// Until the rows say that `count` pieces are kept back.
async fn kept_back(stage: &Stage, count: usize) {
    let page = Page::newest(10);
    let rows = async { while stage.gateway.overview().failed_sends(page).await.unwrap().len() != count {} };
    soon("a piece to be held", rows).await;
}

#[tokio::test]
async fn late_replies_are_held_in_order_across_a_restart_after_one_knock() {
    let (stage, platform) = Platform::start_with(Variant::Windowed).await;
    platform.say("dm", "first").await;
    platform.say("dm", "second").await;
    let slow = stage.agent.next().await;
    stage.clock.skip(DAY);
    slow.say("One.");
    stage.agent.next().await.say("Two.");
    platform.takes(KNOCK).await;
    kept_back(&stage, 2).await;
    // It is stored behind both replies, and is too old to open the window.
    write(&platform, "third", Timestamp::now() - DAY).await;
    let _cut_off = stage.agent.next().await.about("third");

    let platform = Platform::with(Variant::Windowed);
    let stage = stage.restart(Setup::with(platform.clone())).await;
    write(&platform, "/status", stage.clock.now()).await;
    let shown = [platform.takes("").await, platform.takes("").await, platform.takes("").await];
    let (status, replies): (Vec<_>, Vec<_>) =
        shown.into_iter().map(|piece| piece.text).partition(|text| text.contains("Session"));
    assert!(status[0].contains("Held: 2 messages, because the bot may write only for"), "{status:?}");
    assert_eq!(replies, ["One.", "Two."]);

    let slow = stage.agent.next().await;
    stage.clock.skip(DAY);
    slow.say("Three.");
    platform.takes(KNOCK).await;
}

#[tokio::test]
async fn pieces_that_bounce_off_a_closed_window_are_sent_again_in_their_order() {
    let (stage, platform) = Platform::start_with(Variant::Windowed).await;
    for command in ["/usage", "/help", "/nonsense"] {
        platform.say("dm", command).await;
    }
    let (first, second) = (platform.takes("no tokens").await, platform.takes("/subgoal").await);
    let third = platform.attempt("/nonsense").await;
    platform.bounce("dm", &second, Obstacle::Window).await;
    platform.bounce("dm", &first, Obstacle::Window).await;
    third.end(Err(SendError::Held("the window is closed".into())));
    platform.takes(KNOCK).await;

    platform.say("dm", "/sessions").await;
    for shown in ["no tokens", "/subgoal", "/nonsense", "no sessions"] {
        platform.takes(shown).await;
    }
    kept_back(&stage, 0).await;
}

#[tokio::test]
async fn a_knock_that_fails_for_now_is_tried_again_and_one_that_is_refused_shows_in_status() {
    let (stage, platform) = Platform::start_with(Variant::Windowed).await;
    write(&platform, "/usage", Timestamp::now() - DAY).await;
    platform.attempt(KNOCK).await.end(Err(SendError::Transient("502 Bad Gateway".into())));
    kept_back(&stage, 1).await;
    stage.clock.skip(DAY);
    platform.attempt(KNOCK).await.end(Err(SendError::Permanent("no such template".into())));

    let page = Page::newest(1);
    let noted = async {
        while !stage.gateway.overview().failed_sends(page).await.unwrap()[0].error.contains("template") {}
    };
    soon("the refusal to be noted", noted).await;
    write(&platform, "/status", stage.clock.now()).await;
    let shown = [platform.takes("").await.text, platform.takes("").await.text].concat();
    assert!(
        shown.contains("could not be asked to write: no such template") && shown.contains("no tokens"),
        "{shown}"
    );
}

#[tokio::test]
async fn a_stranger_opens_the_window_for_their_pairing_code() {
    let (_stage, platform) = Platform::start_with(Variant::Windowed).await;
    platform.deliver("dm", &unique(), Event::Message(post("stranger", "hello"))).await;
    platform.takes("tenax pair").await;
}
