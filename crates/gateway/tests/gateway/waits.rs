use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tenax_testkit::{Call, Chat, Setup, Stage, soon};
use tokio::net::unix::pipe;

use crate::platform::Platform;
use crate::{CONTINUATION, restart, rests, set_goal, start, start_with};

const HOUR: Duration = Duration::from_secs(3600);

async fn start_with_ci() -> (Stage, Chat, Arc<Platform>) {
    let ci = Platform::new();
    let (stage, chat) = start_with(Setup::with(ci.clone())).await;
    (stage, chat, ci)
}

/// The agent asks for a wait and ends its turn.
async fn sleep(stage: &Stage, chat: &mut Chat, call: Call, mut wait: Value) {
    wait["action"] = "wait".into();
    call.call("goal", wait);
    chat.sees("waiting").await;
    stage.agent.next().await.say("Until then.");
    chat.sees("Until then.").await;
}

#[tokio::test]
async fn a_timer_outlives_a_restart_and_messages_meanwhile_are_only_answered() {
    let (stage, mut chat) = start().await;
    let call = set_goal(&stage, &mut chat, "Work").await;
    sleep(&stage, &mut chat, call, json!({"duration": "1h"})).await;
    let (stage, mut chat) = restart(stage, Setup::default()).await;
    chat.say("still there?").await;
    stage.agent.next().await.about("still there?").say("Yes.");
    chat.sees("Yes.").await;
    rests(&stage, &mut chat).await;
    chat.ask("/goal", "1/20").await;

    stage.clock.skip(HOUR);
    let _call = stage.agent.next().await.about(CONTINUATION);
}

#[tokio::test]
async fn one_webhook_wakes_every_goal_whose_fields_match() {
    let (stage, mut chat, ci) = start_with_ci().await;
    let (mut second, mut picky) = (stage.chat("second").await, stage.chat("picky").await);
    for (chat, fields) in [
        (&mut chat, vec![]),
        (&mut second, vec!["conclusion=success"]),
        (&mut picky, vec!["conclusion=failure"]),
    ] {
        let call = set_goal(&stage, chat, "Ship").await;
        sleep(&stage, chat, call, json!({"webhook": "ci", "fields": fields})).await;
    }
    ci.signal("success").await;
    let _woken = [
        stage.agent.next().await.about("CI says success"),
        stage.agent.next().await.about("CI says success"),
    ];
    picky.ask("/goal", "State: waiting").await;

    stage.clock.skip(24 * HOUR);
    let _call = stage.agent.next().await.about("timed out");
}

#[tokio::test]
async fn an_event_before_the_turn_does_not_count() {
    let (stage, mut chat, ci) = start_with_ci().await;
    ci.signal("stale").await;
    let call = set_goal(&stage, &mut chat, "Ship").await;
    sleep(&stage, &mut chat, call, json!({"webhook": "ci"})).await;
    rests(&stage, &mut chat).await;
    chat.ask("/goal", "State: waiting").await;
}

#[tokio::test]
async fn an_event_during_the_turn_counts() {
    let (stage, mut chat, ci) = start_with_ci().await;
    let call = set_goal(&stage, &mut chat, "Ship").await;
    ci.signal("success").await;
    call.call("goal", json!({"action": "wait", "webhook": "ci"}));
    stage.agent.next().await.say("Pushed.");
    let _call = stage.agent.next().await.about("CI says success");
    assert!(stage.judge.is_left_alone());
}

#[tokio::test]
async fn a_pause_drops_the_wait_and_no_event_resumes_it() {
    let (stage, mut chat, ci) = start_with_ci().await;
    let call = set_goal(&stage, &mut chat, "Ship").await;
    chat.ask("/wait webhook cj", "Those that can: ci").await;
    sleep(&stage, &mut chat, call, json!({"webhook": "ci"})).await;
    chat.ask("/goal pause", "paused").await;
    ci.signal("success").await;
    chat.ask("/wait 1m", "/goal resume first").await;
    rests(&stage, &mut chat).await;
}

#[tokio::test]
async fn a_wait_in_the_budgets_last_turn_is_a_pause() {
    let (stage, mut chat) = start().await;
    let call = set_goal(&stage, &mut chat, "Work\nbudget: 1 turn").await;
    sleep(&stage, &mut chat, call, json!({"duration": "1h"})).await;
    chat.sees("⏸ Goal paused — 1/1 turns used").await;
}

async fn waiting_for_a_process() -> (Stage, Chat) {
    let (stage, mut chat) = start().await;
    set_goal(&stage, &mut chat, "Build").await.run("mkfifo gate");
    stage.agent.next().await.call("shell", json!({"command": "cat gate; exit 4", "background": true}));
    let call = stage.agent.next().await;
    let id = call.prompt().trim_end_matches('.').rsplit(' ').next().unwrap().to_owned();
    sleep(&stage, &mut chat, call, json!({"process": id})).await;
    (stage, chat)
}

#[tokio::test]
async fn the_end_of_a_process_wakes_the_goal_with_its_output() {
    let (stage, _) = waiting_for_a_process().await;
    tokio::fs::write(stage.workspace().join("gate"), "linker error").await.unwrap();
    stage
        .agent
        .next()
        .await
        .about("exit status 4")
        .about("linker error")
        .call("process", json!({"action": "list"}));
    let _call = stage.agent.next().await.about("[exit status 4]");
}

#[tokio::test]
async fn after_a_restart_the_outcome_of_a_process_is_unknown() {
    let (stage, _) = waiting_for_a_process().await;
    let (stage, _) = restart(stage, Setup::default()).await;
    let _call = stage.agent.next().await.about("outcome unknown");
}

#[tokio::test]
async fn stop_ends_a_background_process() {
    let (stage, mut chat) = waiting_for_a_process().await;
    // The opening waits until the process reads the FIFO, and a write fails once nobody does.
    let gate = tokio::fs::File::options().write(true).open(stage.workspace().join("gate")).await.unwrap();
    let mut gate = pipe::Sender::from_file(gate.into_std().await).unwrap();
    chat.ask("/stop", "1 background process was ended").await;
    let ended = soon("the process to die", tokio::io::copy(&mut tokio::io::repeat(b'x'), &mut gate)).await;
    assert_eq!(ended.unwrap_err().kind(), ErrorKind::BrokenPipe);
    rests(&stage, &mut chat).await;
}

#[tokio::test]
async fn a_wake_is_not_lost_to_a_new_wait_in_a_persons_turn() {
    let (stage, mut chat, ci) = start_with_ci().await;
    let call = set_goal(&stage, &mut chat, "Ship").await;
    sleep(&stage, &mut chat, call, json!({"webhook": "ci"})).await;
    chat.say("any news?").await;
    let call = stage.agent.next().await;
    ci.signal("success").await;
    call.call("goal", json!({"action": "wait", "webhook": "ci"}));
    stage.agent.next().await.about("over already").say("Soon.");
    stage.judge.next().await.verdict(false, "Not yet.");
    let _call = stage.agent.next().await.about("CI says success");
}

#[tokio::test]
async fn a_step_that_ends_in_a_wait_is_silent_and_a_client_that_opens_the_chat_keeps_its_session() {
    let (stage, mut chat) = start().await;
    set_goal(&stage, &mut chat, "Ship").await.call("goal", json!({"action": "wait", "duration": "1h"}));
    chat.sees("waiting").await;
    stage.agent.next().await.say("Until then.");
    assert!(chat.next_piece("the reply").await.silent);
    let waiting = chat.session().await.id;
    assert_eq!(stage.gateway.begin_afresh(&chat.key).await.unwrap(), waiting);
}
