use tenax_core::outbound::Progress;

use crate::{reply, rests, set_goal, start};

#[tokio::test]
async fn a_failing_check_overrules_the_judge_until_it_passes() {
    let (stage, mut chat) = start().await;
    let call = set_goal(&stage, &mut chat, "Build\ncheck: true\ncheck: cat artifact").await;
    assert!(call.prompt().starts_with("Build\n\n[That is your standing goal."));
    reply(&stage, &mut chat, call, "Built.").await.verdict(true, "It says so.");
    chat.sees("↻ Continuing toward goal (1/20): The check `cat artifact` failed (exit status 1).").await;

    stage.agent.next().await.about("No such file").run("touch artifact");
    reply(&stage, &mut chat, stage.agent.next().await, "Really built.").await.verdict(true, "Built.");
    stage.reviewer.next().await.verdict(true, "It is there.");
    let receipt = chat.sees("✓ Goal achieved: Built.\nCheck passed: true").await;
    assert!(receipt.contains("Check passed: cat artifact"), "{receipt}");
}

#[tokio::test]
async fn checks_run_only_when_the_judge_says_done() {
    let (stage, mut chat) = start().await;
    let call = set_goal(&stage, &mut chat, "Build\ncheck: touch ran").await;
    reply(&stage, &mut chat, call, "One.").await.verdict(false, "No.");
    chat.sees("↻").await;
    let judge = reply(&stage, &mut chat, stage.agent.next().await, "Two.").await;
    judge.say(r#"{"done": true, "blocked": true, "reason": "No compiler."}"#);
    chat.sees("⛔").await;
    assert!(!stage.workspace().join("ran").exists());
}

#[tokio::test]
async fn a_running_check_yields_to_an_edit_and_to_a_pause() {
    let (stage, mut chat) = start().await;
    let call = set_goal(&stage, &mut chat, "Build\ncheck: sleep 600").await;
    let checking = |progress: &Progress| matches!(progress, Progress::ToolBegan { .. });
    reply(&stage, &mut chat, call, "Built.").await.verdict(true, "Yes.");
    chat.progress(checking).await;
    chat.ask("/check true", "Check 2 added").await;
    stage.judge.next().await.verdict(true, "Yes again.");
    chat.progress(checking).await;
    chat.ask("/goal pause", "paused").await;
    rests(&stage, &mut chat).await;
}
