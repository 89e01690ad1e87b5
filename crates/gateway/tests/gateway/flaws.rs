//! Replies that can't be used, and calls that go round in a circle.

use serde_json::json;
use tenax_core::tool::ToolCall;
use tenax_core::transcript::Reply;
use tenax_testkit::Call;

use crate::{reply, rests, set_goal, start};

fn call_with_broken_arguments(call: Call, id: usize) {
    let broken =
        ToolCall { id: id.to_string(), name: "shell".into(), arguments: format!("{{\"command\": \"{id}") };
    call.reply(Reply { calls: vec![broken], ..Reply::default() });
}

#[tokio::test]
async fn the_model_is_told_what_was_wrong_and_a_good_reply_begins_the_count_afresh() {
    let (stage, mut chat) = start().await;
    set_goal(&stage, &mut chat, "Work").await.be_empty();
    stage.agent.next().await.about("was empty").say(r#"{"name": "shell", "arguments": {"command": "ls"}}"#);
    call_with_broken_arguments(stage.agent.next().await.about("written as text"), 1);
    stage.agent.next().await.about("Bad arguments").run("true");
    stage.agent.next().await.be_empty();
    let call = stage.agent.next().await.about("was empty");
    reply(&stage, &mut chat, call, "Done.").await.verdict(true, "It is.");
    chat.sees("✓").await;
}

#[tokio::test]
async fn the_fourth_flawed_reply_in_a_row_fails_the_turn() {
    let be_empty: fn(Call, usize) = |call, _| call.be_empty();
    for (flaw, cause) in [(be_empty, "empty"), (call_with_broken_arguments, "not JSON")] {
        let (stage, mut chat) = start().await;
        flaw(set_goal(&stage, &mut chat, "Work").await, 0);
        for number in 1..4 {
            flaw(stage.agent.next().await, number);
        }
        assert!(chat.sees("⏸ Goal paused — 4 replies in a row").await.contains(cause));
        rests(&stage, &mut chat).await;
        chat.ask("/goal resume", "resumed").await;
        stage.agent.next().await.say("The history is sound.");
        chat.sees("sound").await;
    }
}

#[tokio::test]
async fn a_text_that_was_cut_off_is_marked_for_the_chat_and_the_judge() {
    let (stage, mut chat) = start().await;
    let cut = Reply { text: "Back up, and do not".into(), is_cut_off: true, ..Reply::default() };
    set_goal(&stage, &mut chat, "Explain").await.reply(cut);
    chat.sees("do not").await;
    chat.sees("cut off").await;
    let _call = stage.judge.next().await.about("cut off");
}

#[tokio::test]
async fn a_cycle_is_pointed_out_at_its_third_round_and_stalls_the_goal_at_its_sixth() {
    let (stage, mut chat) = start().await;
    let mut call = set_goal(&stage, &mut chat, "Work").await;
    for round in 1..=6 {
        assert_eq!(call.prompt().contains("same results"), round == 4);
        call.call("read_file", json!({"path": "missing.txt"}));
        // So long an output is saved under a new name each time.
        stage.agent.next().await.run("seq 20000");
        if round == 6 {
            break;
        }
        call = stage.agent.next().await;
    }
    chat.sees("⏸ Goal paused — stalled: it made the same calls").await;
    rests(&stage, &mut chat).await;
}

#[tokio::test]
async fn a_loop_without_a_goal_ends_its_turn_and_polling_is_no_loop() {
    let (stage, mut chat) = start().await;
    chat.say("watch it").await;
    stage.agent.next().await.call("shell", json!({"command": "tail -f /dev/null", "background": true}));
    let call = stage.agent.next().await;
    let id = call.prompt().trim_end_matches('.').rsplit(' ').next().unwrap().to_owned();
    call.run("true");
    for _ in 0..7 {
        stage.agent.next().await.run("sleep 0; echo pending");
    }
    for _ in 0..7 {
        stage.agent.next().await.call("process", json!({"action": "read", "id": id}));
    }
    for _ in 0..6 {
        stage.agent.next().await.run("echo pending");
    }
    chat.sees("The turn was ended, because it stalled").await;
    rests(&stage, &mut chat).await;
}
