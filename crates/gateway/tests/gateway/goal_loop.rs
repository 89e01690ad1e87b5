use serde_json::json;
use tenax_gateway::{CHAT_TOOLS, Settings};
use tenax_testkit::Setup;

use crate::{CONTINUATION, reply, rests, set_goal, start, start_with};

#[tokio::test]
async fn a_goal_goes_on_until_the_judge_says_done() {
    let (stage, mut chat) = start().await;
    chat.ask("/goal Make a note", "⊙ Goal set (20-turn budget): Make a note").await;
    let first = stage.agent.next().await;
    assert!(first.prompt().starts_with("Make a note\n\n[That is your standing goal."));
    reply(&stage, &mut chat, first, "Soon.").await.about("Soon.").verdict(false, "No note yet.");
    chat.sees("↻ Continuing toward goal (1/20): No note yet.").await;

    let second = stage.agent.next().await.about("Make a note").about("No note yet.");
    assert!(second.prompt().starts_with(CONTINUATION));
    second.run("echo 1 > note");
    stage.play_turn("There.", true, "The note exists.").await;
    stage.reviewer.next().await.verdict(true, "So it does.");
    chat.sees("There.").await;
    let receipt = chat.sees("✓ Goal achieved: The note exists.\nNo check was set.").await;
    assert!(receipt.contains("2 turns, 660 tokens, $0.06"), "{receipt}");
    assert_eq!(std::fs::read_to_string(stage.workspace().join("note")).unwrap(), "1\n");
    rests(&stage, &mut chat).await;
    chat.ask("/goal", "State: achieved").await;
}

#[tokio::test]
async fn the_model_is_told_of_the_built_in_tools_and_then_of_the_chats() {
    let (stage, mut chat) = start().await;
    chat.ask("/goal Make a note", "Goal set").await;
    let builtin = ["shell", "process", "read_file", "write_file", "edit_file", "search", "web_fetch"];
    assert_eq!(stage.agent.next().await.tools, [&builtin[..], &CHAT_TOOLS].concat());
}

#[tokio::test]
async fn each_request_extends_the_one_before() {
    let (stage, mut chat) = start().await;
    let mut call = set_goal(&stage, &mut chat, "Count").await;
    for number in 1..=3 {
        let (messages, tools) = (call.messages.clone(), call.tools.clone());
        chat.say(&format!("/subgoal Reach {number}")).await;
        call.say(&number.to_string());
        stage.judge.next().await.verdict(false, "More.");
        call = stage.agent.next().await;
        assert!(call.messages.starts_with(&messages) && call.tools == tools);
    }
}

#[tokio::test]
async fn the_turn_budget_pauses_and_resume_renews_it() {
    let (stage, mut chat) = start().await;
    let call = set_goal(&stage, &mut chat, "Try\nbudget: 1 turn").await;
    reply(&stage, &mut chat, call, "Tried.").await.verdict(false, "Not yet.");
    chat.sees("⏸ Goal paused — 1/1 turns used. Use /goal resume to keep going, or /goal clear to stop.")
        .await;
    rests(&stage, &mut chat).await;

    chat.ask("/goal resume", "resumed").await;
    let _call = stage.agent.next().await.about(CONTINUATION);
    chat.ask("/goal status", "0/1").await;
}

#[tokio::test]
async fn a_judge_that_fails_or_rambles_means_continue() {
    let (stage, mut chat) = start().await;
    let call = set_goal(&stage, &mut chat, "Try").await;
    reply(&stage, &mut chat, call, "One.").await.fail("503 from the provider");
    let notice = chat.sees("↻ Continuing toward goal (1/20)").await;
    assert!(notice.contains("judge") && notice.contains("503"), "{notice}");

    reply(&stage, &mut chat, stage.agent.next().await, "Two.").await.say("Looks done to me!");
    assert!(chat.sees("↻ Continuing toward goal (2/20)").await.contains("judge"));
}

#[tokio::test]
async fn the_judge_gets_the_end_of_the_reply_and_what_the_tools_returned() {
    let (stage, mut chat) = start().await;
    set_goal(&stage, &mut chat, "Test").await.run("echo $((6 * 7)) failed; exit 3");
    let long = format!("BEGINNING {} All green.", "é".repeat(5000));
    let judge = reply(&stage, &mut chat, stage.agent.next().await, &long).await;
    let judge = judge.about("All green.").about("42 failed").about("exit status 3");
    assert!(!judge.prompt().contains("BEGINNING") && judge.tools.is_empty());
}

#[tokio::test]
async fn a_blocked_goal_goes_on_when_the_user_answers() {
    let (stage, mut chat) = start().await;
    let call = set_goal(&stage, &mut chat, "Deploy").await;
    let verdict = json!({"done": true, "blocked": true, "reason": "Which host?"});
    reply(&stage, &mut chat, call, "I need a host.").await.say(&verdict.to_string());
    chat.sees("⛔ Goal blocked: Which host?").await;
    rests(&stage, &mut chat).await;

    chat.say("staging").await;
    reply(&stage, &mut chat, stage.agent.next().await.about("staging"), "On it.")
        .await
        .verdict(false, "Begun.");
    chat.sees("(2/20)").await;
}

#[tokio::test]
async fn a_failed_turn_is_not_counted_and_names_its_cause() {
    let (stage, mut chat) = start().await;
    set_goal(&stage, &mut chat, "Try").await.fail("The key was refused.");
    chat.sees("⏸ Goal paused — The key was refused.").await;
    rests(&stage, &mut chat).await;
    chat.ask("/goal status", "0/20").await;

    chat.say("hello").await;
    stage.agent.next().await.fail("Still refused.");
    chat.sees("Still refused.").await;
}

#[tokio::test]
async fn a_turn_ends_at_its_last_step_and_is_judged() {
    let settings = Settings { max_steps: 2, ..Settings::default() };
    let (stage, mut chat) = start_with(Setup { settings, ..Setup::default() }).await;
    set_goal(&stage, &mut chat, "Loop").await.run("true");
    stage.agent.next().await.run("true");
    chat.sees("limit of 2 steps").await;
    stage.judge.next().await.verdict(false, "Unfinished.");
    chat.sees("(1/20)").await;
}

#[tokio::test]
async fn three_like_turns_are_a_stall() {
    let (stage, mut chat) = start().await;
    chat.say("/goal Spin").await;
    for _ in 0..3 {
        stage.agent.next().await.run("echo same");
        stage.play_turn("Still on it.", false, "Not yet.").await;
    }
    assert!(chat.skip_to("⏸").await.contains("repeated the same turn"));
    rests(&stage, &mut chat).await;
}

#[tokio::test]
async fn three_verdicts_of_no_progress_are_a_stall() {
    let (stage, mut chat) = start().await;
    chat.say("/goal Spin").await;
    for excuse in ["One moment.", "Nearly.", "Any time now."] {
        stage.agent.next().await.say(excuse);
        stage.judge.next().await.say(r#"{"done": false, "progress": false, "reason": "Nothing new."}"#);
    }
    assert!(chat.skip_to("⏸").await.contains("no progress"));
    rests(&stage, &mut chat).await;
}

#[tokio::test]
async fn a_judge_that_never_answers_is_not_waited_for() {
    let settings = Settings { judge_timeout: std::time::Duration::from_millis(1), ..Settings::default() };
    let (stage, mut chat) = start_with(Setup { settings, ..Setup::default() }).await;
    set_goal(&stage, &mut chat, "Try").await.say("Tried.");
    assert!(chat.skip_to("↻ Continuing toward goal (1/20)").await.contains("goals.judge_timeout"));
}
