use tenax_core::outbound::Progress;
use tenax_testkit::Setup;

use crate::{CONTINUATION, reply, restart, rests, set_goal, start};

#[tokio::test]
async fn the_turn_the_queue_and_the_goal_all_go_on() {
    let (stage, mut chat) = start().await;
    set_goal(&stage, &mut chat, "Work").await.run("echo step one");
    let cut_off = stage.agent.next().await;
    chat.say("a question").await;

    let (stage, mut chat) = restart(stage, Setup::default()).await;
    let again = stage.agent.next().await;
    assert_eq!(again.messages, cut_off.messages);
    reply(&stage, &mut chat, again, "Some.").await.verdict(false, "More.");
    stage.agent.next().await.about("a question").say("An answer.");
    stage.judge.next().await.verdict(false, "More.");
    chat.skip_to("(2/20)").await;
    let _call = stage.agent.next().await.about(CONTINUATION);
}

#[tokio::test]
async fn a_command_that_had_begun_is_not_run_again() {
    let (stage, mut chat) = start().await;
    set_goal(&stage, &mut chat, "Pay").await.run("sleep 600");
    chat.progress(|progress| matches!(progress, Progress::ToolBegan { .. })).await;
    let (stage, _) = restart(stage, Setup::default()).await;
    let _call = stage.agent.next().await.about("unknown");
}

#[tokio::test]
async fn a_verdict_that_was_cut_off_is_asked_for_again_and_the_turn_counts_once() {
    let (stage, mut chat) = start().await;
    let call = set_goal(&stage, &mut chat, "Work").await;
    let _cut_off = reply(&stage, &mut chat, call, "Some.").await;
    let (stage, mut chat) = restart(stage, Setup::default()).await;
    stage.judge.next().await.about("Some.").verdict(false, "More.");
    assert!(chat.skip_to("↻").await.contains("(1/20)"));
}

#[tokio::test]
async fn a_step_that_ten_starts_find_unfinished_fails() {
    let (mut stage, mut chat) = start().await;
    let _first = set_goal(&stage, &mut chat, "Work").await;
    for _ in 1..10 {
        (stage, _) = restart(stage, Setup::default()).await;
        stage.agent.next().await;
    }
    let (stage, mut chat) = restart(stage, Setup::default()).await;
    chat.ask("/goal status", "restarted 10 times").await;
    rests(&stage, &mut chat).await;
}
