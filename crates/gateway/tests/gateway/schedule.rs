//! Reminders and recurring jobs.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tenax_adapter::SendError;
use tenax_core::inbound::Event;
use tenax_testkit::{Chat, Setup, Stage};
use tenax_tools::{Approvals, ToolsConfig};

use crate::platform::{Platform, unique};
use crate::{rests, set_goal, start, start_with};

pub const HOUR: Duration = Duration::from_secs(3600);

pub async fn schedule(stage: &Stage, chat: &mut Chat, when: &str, kind: &str, text: &str) {
    chat.say("please schedule it").await;
    stage
        .agent
        .next()
        .await
        .call("schedule", json!({"action": "add", "when": when, "kind": kind, "text": text}));
    chat.sees(text).await;
    stage.agent.next().await.about("It is now").say("Set.");
    chat.sees("Set.").await;
}

#[tokio::test]
async fn a_reminder_rings_once_on_time_even_during_a_turn() {
    let (stage, mut chat) = start().await;
    schedule(&stage, &mut chat, "in 1h", "reminder", "Tea").await;
    chat.say("a long job").await;
    let _working = stage.agent.next().await;
    stage.clock.skip(HOUR - Duration::from_secs(60));
    chat.ask("/schedule", "1. Reminder for").await;
    stage.clock.skip(Duration::from_secs(60));
    let reminder = chat.next_piece("the reminder").await;
    assert_eq!((&*reminder.text, reminder.silent), ("⏰ Tea", false));
    chat.ask("/schedule", "Nothing is scheduled").await;
}

#[tokio::test]
async fn a_recurring_job_runs_once_after_downtime_and_goes_on_until_it_is_removed() {
    let (stage, mut chat) = start().await;
    schedule(&stage, &mut chat, "every 1h", "message", "/stop the presses").await;
    stage.gateway.stop(Duration::ZERO).await;
    stage.clock.skip(HOUR * 10 + HOUR / 2);
    let stage = stage.restart(Setup::default()).await;
    let call = stage.agent.next().await.about("is due").about("/stop the presses");
    let mut chat = stage.chat("main").await;
    call.say("Pressed.");
    chat.sees("⏰ Scheduled (due").await;
    chat.sees("Pressed.").await;
    rests(&stage, &mut chat).await;

    stage.clock.skip(HOUR / 2);
    stage.agent.next().await.say("Again.");
    chat.sees("⏰ Scheduled: /stop").await;
    chat.sees("Again.").await;
    chat.ask("/schedule remove 2", "No job").await;
    chat.ask("/schedule remove 1", "Removed").await;
    assert_eq!(stage.gateway.jobs().await.unwrap(), []);
}

#[tokio::test]
async fn a_scheduled_goal_waits_for_a_running_one_and_never_replaces_it() {
    let (stage, mut chat) = start().await;
    schedule(&stage, &mut chat, "in 1h", "goal", "Tidy up").await;
    set_goal(&stage, &mut chat, "Ship")
        .await
        .call("schedule", json!({"action": "add", "when": "in 1m", "kind": "goal", "text": "More"}));
    let _working = stage.agent.next().await.about("outside its own budget");
    stage.clock.skip(HOUR);
    chat.sees("⏰ Scheduled: Tidy up").await;
    chat.sees("Goal 2 is next in line").await;
    chat.ask("/stop", "Stopped").await;
    chat.sees("Goal 1 is set aside").await;
    chat.sees("Goal set (20-turn budget): Tidy up").await;
    stage.play_turn("Tidy.", true, "It is.").await;
    chat.skip_to("The line is finished").await;
    chat.ask("/resume", "Ship").await;
}

async fn with_a_reminder() -> (Stage, Arc<Platform>) {
    let (stage, platform) = Platform::start().await;
    platform.say("dm", "every other day").await;
    stage
        .agent
        .next()
        .await
        .call("schedule", json!({"action": "add", "when": "every 48h", "text": "Stretch"}));
    stage.agent.next().await.say("Set.");
    platform.takes("Stretch").await;
    platform.takes("Set.").await;
    (stage, platform)
}

#[tokio::test]
async fn the_jobs_of_a_chat_that_is_gone_stop_and_come_back_when_the_person_writes() {
    let (stage, platform) = with_a_reminder().await;
    let jobs = stage.gateway.jobs().await.unwrap();
    platform.deliver("dm", &unique(), Event::Removed).await;
    assert_eq!(stage.gateway.jobs().await.unwrap()[0].due_at, None);

    let platform = Platform::new();
    let stage = stage.restart(Setup::with(platform.clone())).await;
    platform.say("dm", "/usage").await;
    assert_eq!(stage.gateway.jobs().await.unwrap(), jobs);
    while !platform.takes("").await.text.contains("It runs again, with 1 job") {}
    platform.takes("tokens").await;
    stage.clock.skip(48 * HOUR);
    platform.takes("⏰ Stretch").await;
}

#[tokio::test]
async fn a_day_of_failed_sends_stops_neither_the_jobs_nor_the_goal() {
    let (stage, platform) = with_a_reminder().await;
    platform.say("dm", "/goal Work").await;
    platform.say("dm", "/usage").await;
    let outage = || Err(SendError::Transient("502 Bad Gateway".into()));
    platform.attempt("⊙").await.end(outage());
    let retry = platform.attempt("⊙").await;
    stage.clock.skip(25 * HOUR);
    retry.end(outage());
    platform.takes("tokens").await;
    platform.say("dm", "/goal status").await;
    platform.takes("State: active").await;
    stage.clock.skip(23 * HOUR);
    platform.takes("⏰ Stretch").await;
}

#[tokio::test]
async fn a_job_is_not_the_answer_that_a_blocked_goal_needs() {
    let (stage, mut chat) = start().await;
    schedule(&stage, &mut chat, "in 1h", "message", "Read the news").await;
    set_goal(&stage, &mut chat, "Ship").await.say("I need the password.");
    stage.judge.next().await.say(r#"{"done": true, "blocked": true, "reason": "No password."}"#);
    chat.skip_to("⛔").await;
    stage.clock.skip(HOUR);
    stage.agent.next().await.about("Read the news").say("No news.");
    chat.skip_to("No news.").await;
    chat.ask("/goal", "State: blocked").await;
}

#[tokio::test]
async fn a_scheduled_goal_keeps_its_check_and_can_only_lower_the_budget() {
    let (stage, mut chat) = start().await;
    schedule(&stage, &mut chat, "in 1h", "goal", "Tidy up. check: test -f tidy budget: 900 turns, $2").await;
    stage.clock.skip(HOUR);
    let set = chat.skip_to("Goal set (20-turn budget): Tidy up.\nChecks:\n1. test -f tidy\n").await;
    assert!(set.ends_with("Budget: 20 turns, $2.00"), "{set}");
    stage.play_turn("Tidy.", true, "It is.").await;
    chat.skip_to("The check `test -f tidy` failed").await;
}

#[tokio::test]
async fn a_scheduled_goal_is_listed_with_its_labels_on_their_own_lines() {
    let (stage, mut chat) = start().await;
    chat.say("please schedule it").await;
    let text = "Tidy up\n\ncheck: test -f tidy\nbudget: 5 turns";
    let job = json!({"action": "add", "when": "in 1h", "kind": "goal", "text": text});
    stage.agent.next().await.call("schedule", job);
    stage.agent.next().await.say("Set.");
    chat.skip_to("Set.").await;
    chat.ask("/schedule", ": Tidy up\n   check: test -f tidy\n   budget: 5 turns").await;
    let removed = chat.ask("/schedule remove 1", "Removed").await;
    assert!(removed.ends_with(": Tidy up"), "{removed}");
}

#[tokio::test]
async fn a_scheduled_check_needs_the_approval_of_a_command_and_must_be_readable() {
    let tools = ToolsConfig { approvals: Approvals::Always, ..ToolsConfig::default() };
    let (stage, mut chat) = start_with(Setup { tools, ..Setup::default() }).await;
    let add = |text| json!({"action": "add", "when": "in 1h", "kind": "goal", "text": text});
    chat.say("please schedule it").await;
    stage.agent.next().await.call("schedule", add("Tidy up\ncheck: grep “a” b"));
    stage.agent.next().await.about("curly quotes").call("schedule", add("Tidy up\ncheck: rm -r old"));
    chat.sees("rm -r old").await;
    chat.ask("no", "✗ Denied: rm -r old").await;
    stage.agent.next().await.about("denied").call("schedule", add("Tidy up\ncheck: test -f tidy"));
    chat.sees("needs your approval").await;
    assert_eq!(stage.gateway.jobs().await.unwrap(), []);
    chat.ask("yes", "✓ Approved: test -f tidy").await;
    stage.agent.next().await.say("Set.");
    chat.skip_to("Set.").await;
    stage.clock.skip(HOUR);
    chat.skip_to("Checks:\n1. test -f tidy").await;
}
