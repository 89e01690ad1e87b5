//! What is kept of a goal: its turns, what each spent, and what people did.

use std::time::Duration;

use serde_json::json;
use tenax_core::goal::{Action, LogEntry};
use tenax_core::ids::{ChatKey, GoalId, PersonId, SessionId};
use tenax_core::outbound::{NoticeKind, Progress};
use tenax_core::transcript::Message;
use tenax_gateway::{Content, Page, Settings};
use tenax_testkit::{Setup, Stage};

use crate::platform::Platform;
use crate::project::{lay, repository};
use crate::{reply, rests, set_goal, start, start_with};

const BLOCKED: &str = r#"{"done": true, "blocked": true, "reason": "No password."}"#;

/// Returns the history of a session, or of one of its goals, oldest first.
async fn history(stage: &Stage, session: SessionId, goal: Option<GoalId>) -> Vec<Content> {
    let entries = stage.gateway.records().history(session, goal, Page::newest(200)).await.unwrap();
    entries.into_iter().rev().map(|entry| entry.content).collect()
}

fn turns(history: Vec<Content>) -> Vec<LogEntry> {
    history
        .into_iter()
        .filter_map(|it| if let Content::Verdict(turn) = it { Some(turn) } else { None })
        .collect()
}

fn has_receipt(history: &[Content]) -> bool {
    history.iter().any(|it| matches!(it, Content::Notice(NoticeKind::GoalAchieved, _)))
}

#[tokio::test]
async fn a_second_goal_leaves_the_first_its_receipt_and_is_not_judged_on_its_evidence() {
    let (stage, mut chat) = start().await;
    set_goal(&stage, &mut chat, "First").await.run("echo evidence of the first");
    reply(&stage, &mut chat, stage.agent.next().await, "Done.").await.verdict(true, "It is.");
    chat.sees("✓").await;
    let (session, first) = (chat.session().await.id, chat.goal().await);

    assert!(!chat.ask("/goal Second", "Goal set").await.contains("replaces"));
    let judge = reply(&stage, &mut chat, stage.agent.next().await, "Also done.").await;
    assert!(!judge.prompt().contains("evidence of the first"));
    let kept = stage.gateway.records().goal(first.id()).await.unwrap().unwrap();
    assert!(kept.goal == first && kept.closed_at.is_some());
    assert!(has_receipt(&history(&stage, session, Some(first.id())).await));
    assert!(!has_receipt(&history(&stage, session, Some(chat.goal().await.id())).await));
}

#[tokio::test]
async fn the_judge_is_told_that_a_long_result_which_was_read_again_is_old() {
    let (stage, mut chat) = start().await;
    lay(&stage, &[("log", &format!("{}\n", "x".repeat(99)).repeat(200))]);
    set_goal(&stage, &mut chat, "Read").await.call_all("", vec![("read_file", json!({"path": "log"})); 20]);
    stage.agent.next().await.run("echo one");
    stage.agent.next().await.run("echo two");
    let call = stage.agent.next().await;
    let id = call.messages.iter().find_map(|message| match message {
        Message::Tool { text, .. } => text.split_once("room. reread ")?.1.split(' ').next(),
        _ => None,
    });
    let arguments = json!({"id": id.unwrap()});
    call.call("reread", arguments);
    let judge = reply(&stage, &mut chat, stage.agent.next().await, "Done.").await;
    assert!(judge.prompt().contains("This is a copy from"));
}

#[tokio::test]
async fn a_goal_that_replaces_an_unfinished_one_says_so_and_goal_stop_replaces_nothing() {
    let (stage, mut chat) = start().await;
    let _call = set_goal(&stage, &mut chat, "Sort the invoices").await;
    chat.ask("/goal stop", "Stopped. The goal is paused").await;
    chat.ask("/goal Sort the letters", "It replaces the unfinished goal: Sort the invoices").await;
}

#[tokio::test]
async fn keep_going_is_a_goal_only_where_there_is_none_to_resume() {
    let (stage, mut chat) = start().await;
    let _call = set_goal(&stage, &mut chat, "keep going").await;
    chat.ask("/stop", "Stopped").await;
    chat.ask("/goal Sort the invoices", "Goal set").await;
    chat.ask("/stop", "Stopped").await;
    chat.ask("/goal Keep going, please!", "Goal resumed, with a fresh budget: Sort the invoices").await;
}

#[tokio::test]
async fn a_resumed_session_shows_none_of_another_sessions_notices() {
    let (stage, mut chat) = start().await;
    chat.say("hello").await;
    stage.agent.next().await.say("Hello.");
    chat.sees("Hello.").await;
    let first = chat.session().await.id;
    chat.ask("/new", "new session").await;
    let call = set_goal(&stage, &mut chat, "Work").await;
    reply(&stage, &mut chat, call, "Done.").await.verdict(true, "It is.");
    chat.sees("✓").await;
    let second = chat.session().await.id;
    chat.ask("/resume", "hello").await;
    assert!(!has_receipt(&history(&stage, first, None).await));
    assert!(has_receipt(&history(&stage, second, None).await));
}

#[tokio::test]
async fn what_people_did_is_recorded_with_the_goal() {
    let (stage, mut chat) = start().await;
    let _call = set_goal(&stage, &mut chat, "Work").await;
    let (session, goal) = (chat.session().await.id, chat.goal().await.id());
    for command in ["/goal pause", "/budget $3", "/subgoal Be tidy", "/goal resume", "/stop", "/goal clear"] {
        chat.ask(command, "").await;
    }
    let action = |it| match it {
        Content::Action(action, person) => Some((action.name(), person)),
        _ => None,
    };
    let actions: Vec<_> = history(&stage, session, Some(goal)).await.into_iter().filter_map(action).collect();
    let names = ["set", "paused", "budget_changed", "criteria_changed", "resumed", "stopped", "cleared"];
    assert_eq!(actions, names.map(|name| (name, Some(PersonId::owner()))));
}

#[tokio::test]
async fn a_wait_for_the_repository_is_not_credited_to_the_person_who_wrote() {
    let (stage, platform) = Platform::start().await;
    repository(&stage, ".", '1');
    platform.say("dm", "/goal Log in").await;
    stage.agent.next().await.say("I am stuck.");
    stage.judge.next().await.say(BLOCKED);
    platform.reaches("⛔").await;
    let _running = set_goal(&stage, &mut stage.chat("other").await, "Refactor").await;
    platform.say("dm", "hunter2").await;
    let _call = stage.agent.next().await.about("hunter2");
    let session = stage.gateway.session(&ChatKey::new("test", "dm")).await.unwrap().unwrap();
    let history = history(&stage, session.id, None).await;
    assert!(history.iter().any(|it| matches!(it, Content::Action(Action::PutToSleep(_), None))));
}

#[tokio::test]
async fn a_turn_that_was_stopped_or_paused_keeps_its_own_spending() {
    let hour = Duration::from_secs(3600);
    let (stage, mut chat) = start().await;
    set_goal(&stage, &mut chat, "Work").await.run("sleep 600");
    chat.progress(|progress| matches!(progress, Progress::ToolBegan { .. })).await;
    stage.clock.skip(hour);
    chat.ask("/stop", "Stopped").await;
    assert!(chat.goal().await.total().time >= hour, "the stopped command's time is billed");

    chat.ask("/goal resume", "resumed").await;
    let call = stage.agent.next().await;
    chat.ask("/goal pause", "paused").await;
    call.say("Some.");
    chat.sees("Some.").await;
    chat.ask("/goal resume", "resumed").await;
    reply(&stage, &mut chat, stage.agent.next().await, "Done.").await.verdict(true, "It is.");
    chat.sees("✓").await;

    let turns = turns(history(&stage, chat.session().await.id, None).await);
    let spent: Vec<_> = turns.iter().map(|turn| (turn.spent.tokens, turn.spent.time >= hour)).collect();
    assert_eq!(spent, [(110, true), (110, false), (220, false)]);
}

#[tokio::test]
async fn the_turn_that_answers_a_blocked_goal_is_billed_to_it_even_on_a_spent_budget() {
    for (budget, answer) in
        [("5 turns", "hunter2"), ("1 turn", "hunter2"), ("220 tokens", "hunter2"), ("5 turns", "/retry")]
    {
        let (stage, mut chat) = start().await;
        let call = set_goal(&stage, &mut chat, &format!("Log in\nbudget: {budget}")).await;
        reply(&stage, &mut chat, call, "I need the password.").await.say(BLOCKED);
        chat.sees("⛔").await;
        chat.say(answer).await;
        stage.agent.next().await.run("true");
        stage.agent.next().await.say("Logged in.");
        chat.skip_to("Logged in.").await;
        assert_eq!(chat.goal().await.total().tokens, 440, "{budget}, {answer}");
    }
}

#[tokio::test]
async fn a_steer_that_no_step_is_left_to_read_gets_a_turn_of_its_own() {
    let settings = Settings { max_steps: 1, ..Default::default() };
    let (stage, mut chat) = start_with(Setup { settings, ..Default::default() }).await;
    chat.say("work").await;
    let call = stage.agent.next().await;
    chat.say("/steer use tabs").await;
    call.run("true");
    chat.sees("limit of 1 steps").await;
    stage.agent.next().await.about("use tabs").say("Tabs it is.");
    chat.sees("Tabs it is.").await;
    rests(&stage, &mut chat).await;
}
