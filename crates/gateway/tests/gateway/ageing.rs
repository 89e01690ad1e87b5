//! Time that passes, and a clock that only says so.

use std::time::Duration;

use jiff::SignedDuration;
use tenax_adapter::SendError;
use tenax_gateway::{ActError, Refusal};
use tenax_store::{bookmarks, pruning};
use tenax_testkit::soon;

use crate::platform::{DAY, Platform};
use crate::{reply, set_goal, start};

const YEAR: SignedDuration = SignedDuration::from_hours(365 * 24);

#[tokio::test]
async fn a_jump_of_the_clock_neither_prolongs_a_back_off_nor_gives_a_send_up() {
    let (stage, platform) = Platform::start().await;
    platform.say("dm", "/help").await;
    let mut attempt = platform.attempt("/subgoal").await;
    for jump in [-YEAR, 2 * YEAR, -YEAR] {
        attempt.end(Err(SendError::Transient("502 Bad Gateway".into())));
        platform.say("other", "/usage").await;
        platform.takes("no tokens").await;
        stage.clock.set_by(jump);
        stage.clock.skip(Duration::from_secs(10));
        attempt = platform.attempt("/subgoal").await;
    }
}

#[tokio::test]
async fn a_jump_of_the_clock_spends_no_working_time() {
    let (stage, mut chat) = start().await;
    let call = set_goal(&stage, &mut chat, "Work\nbudget: 1h").await;
    stage.clock.set_by(YEAR);
    reply(&stage, &mut chat, call, "Done.").await.verdict(true, "Yes.");
    chat.sees("✓").await;
}

#[tokio::test]
async fn retention_takes_an_idle_session_and_leaves_a_goal() {
    let (stage, mut idle) = start().await;
    idle.say("hello").await;
    stage.agent.next().await.say("Hello.");
    idle.sees("Hello.").await;
    let mut paused = stage.chat("paused").await;
    let _call = set_goal(&stage, &mut paused, "Work").await;
    let at_work = stage.gateway.delete_session(paused.session().await.id).await;
    assert!(matches!(at_work, Err(ActError::Refused(Refusal::SessionAtWork))));
    paused.ask("/stop", "Stopped").await;

    let mut changes = stage.gateway.session_changes();
    stage.gateway.keep_tidy(Some(7 * DAY));
    stage.clock.skip(8 * DAY);
    soon("the pruning", changes.changed()).await.unwrap();
    assert_eq!(stage.gateway.session(&idle.key).await.unwrap(), None);
    paused.ask("/goal status", "Work").await;
    idle.say("hello again").await;
    assert_eq!(stage.agent.next().await.prompt(), "hello again");
}

#[tokio::test]
async fn a_bookmark_is_pruned_once_its_session_is_gone() {
    let (stage, mut kept) = start().await;
    let mut gone = stage.chat("gone").await;
    for (mark, chat) in [("kept", &mut kept), ("gone", &mut gone)] {
        chat.ask("/help", "/goal").await;
        stage.gateway.set_bookmark(mark.into(), &chat.key).await.unwrap();
    }
    stage.gateway.delete_session(gone.session().await.id).await.unwrap();

    bookmarks::prune(&stage.store).await.unwrap();
    // With a session in that chat again, a bookmark that had stayed would be found.
    gone.ask("/help", "/goal").await;
    assert_eq!(stage.gateway.take_bookmark("gone".into()).await.unwrap(), None);
    assert_eq!(stage.gateway.take_bookmark("kept".into()).await.unwrap(), Some(kept.key));
}

#[tokio::test]
async fn a_clock_that_is_far_ahead_takes_only_what_is_really_old() {
    let (stage, mut old) = start().await;
    let mut recent = stage.chat("recent").await;
    old.ask("/help", "/goal").await;
    stage.clock.skip(100 * DAY);
    recent.ask("/help", "/goal").await;
    let mut changes = stage.gateway.session_changes();
    stage.gateway.keep_tidy(Some(90 * DAY));
    soon("the time to be noted", async {
        while pruning::trusted_time(&stage.store).await.unwrap().is_none() {}
    })
    .await;

    stage.clock.set_by(YEAR);
    stage.clock.skip(DAY);
    soon("the pruning", changes.changed()).await.unwrap();
    assert_eq!(stage.gateway.session(&old.key).await.unwrap(), None);
    assert!(stage.gateway.session(&recent.key).await.unwrap().is_some());
}
