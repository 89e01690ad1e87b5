//! Jobs that send nothing, and jobs with a gate.

use serde_json::json;
use tenax_core::outbound::{Progress, Update};
use tenax_testkit::{Chat, Setup, Stage, soon};
use tenax_tools::{Approvals, ToolsConfig};

use crate::project::lay;
use crate::schedule::{HOUR, schedule};
use crate::{restart, rests, set_goal, start, start_with};

async fn watch(stage: &Stage, chat: &mut Chat, kind: &str, gate: &str) {
    chat.say("Watch it").await;
    let job =
        json!({"action": "add", "when": "every 1h", "kind": kind, "text": "Keep it right", "gate": gate});
    stage.agent.next().await.call("schedule", job);
    chat.sees("It acts only if this fails or has a new output").await;
    stage.agent.next().await.about("The gate has run once (exit status 0)").say("Watching.");
    chat.sees("Watching.").await;
}

/// Lets an hour pass, and waits until the job has had its run.
async fn an_hour_passes(stage: &Stage) {
    stage.clock.skip(HOUR);
    soon("the job's run", async {
        while stage.gateway.jobs().await.unwrap()[0].due_at <= Some(stage.clock.now()) {}
    })
    .await;
}

#[tokio::test]
async fn a_silent_job_shows_nothing_at_all_and_any_other_reply_is_sent() {
    let (stage, mut chat) = start().await;
    schedule(&stage, &mut chat, "every 1h", "message", "Tell me if it changed").await;
    chat.progress(|progress| *progress == Progress::Idle).await;
    stage.clock.skip(HOUR);
    stage.agent.next().await.about("[SILENT]").say_and_call(
        "Let me look.",
        "shell",
        json!({"command": "true"}),
    );
    stage.agent.next().await.say(" `[silent]`\n");
    for expected in [Progress::Ended, Progress::Idle] {
        assert_eq!(chat.next("the job's end").await, Update::Progress(expected));
    }
    stage.clock.skip(HOUR);
    stage.agent.next().await.say("It changed, so I am not [SILENT]");
    chat.sees("⏰ Scheduled: Tell me if it changed").await;
    chat.sees("It changed").await;

    chat.say("Say [SILENT]").await;
    stage.agent.next().await.say("[SILENT]");
    chat.sees("[SILENT]").await;
}

#[tokio::test]
async fn a_silent_job_costs_a_running_goal_no_turn() {
    let (stage, mut chat) = start().await;
    schedule(&stage, &mut chat, "every 1h", "message", "Look").await;
    let call = set_goal(&stage, &mut chat, "Ship").await;
    an_hour_passes(&stage).await;
    call.say("Half.");
    stage.judge.next().await.verdict(false, "Not yet.");
    stage.agent.next().await.about("is due").say("[SILENT]");
    let _continued = stage.agent.next().await.about("Continuing");
    assert_eq!(chat.goal().await.spent().turns, 1);
}

#[tokio::test]
async fn a_gate_lets_the_model_run_only_for_a_new_output_or_a_failure() {
    let (stage, mut chat) = start().await;
    let page = |middle: &str| format!("{0}{middle}{0}end", "same\n".repeat(20_000));
    lay(&stage, &[("page", &page("old"))]);
    watch(&stage, &mut chat, "", "cat page").await;
    an_hour_passes(&stage).await;
    let (stage, mut chat) = restart(stage, Setup::default()).await;
    an_hour_passes(&stage).await;
    rests(&stage, &mut chat).await;

    lay(&stage, &[("page", &page("new"))]);
    an_hour_passes(&stage).await;
    stage.agent.next().await.about("gate has a new output: cat page").say("It is new.");
    chat.skip_to("It is new.").await;
    an_hour_passes(&stage).await;
    rests(&stage, &mut chat).await;

    std::fs::remove_file(stage.workspace().join("page")).unwrap();
    for _ in 0..2 {
        an_hour_passes(&stage).await;
        stage
            .agent
            .next()
            .await
            .about("gate failed (exit status 1)")
            .about("No such file")
            .say("It is gone.");
        chat.skip_to("It is gone.").await;
    }
}

#[tokio::test]
async fn a_gated_goal_keeps_something_true_and_costs_nothing_while_it_is() {
    let (stage, mut chat) = start().await;
    lay(&stage, &[("right", "")]);
    watch(&stage, &mut chat, "goal", "test -e right").await;
    an_hour_passes(&stage).await;
    rests(&stage, &mut chat).await;
    std::fs::remove_file(stage.workspace().join("right")).unwrap();
    an_hour_passes(&stage).await;
    let call = stage.agent.next().await.about("gate failed");
    an_hour_passes(&stage).await;
    assert!(chat.session().await.line.waiting().is_empty(), "the goal that is at work will do");
    lay(&stage, &[("right", "")]);
    call.say("Mended.");
    stage.judge.next().await.verdict(true, "It is.");
    chat.skip_to("✓ Goal achieved").await;
    an_hour_passes(&stage).await;
    rests(&stage, &mut chat).await;
}

#[tokio::test]
async fn a_gate_needs_the_approval_of_a_command_before_its_first_run() {
    let tools = ToolsConfig { approvals: Approvals::Always, ..ToolsConfig::default() };
    let (stage, mut chat) = start_with(Setup { tools, ..Setup::default() }).await;
    chat.say("Watch it").await;
    let job = json!({"action": "add", "when": "every 1h", "text": "Look", "gate": "touch ran"});
    stage.agent.next().await.call("schedule", job);
    chat.sees("touch ran").await;
    chat.ask("no", "✗ Denied").await;
    let _told = stage.agent.next().await.about("denied");
    assert!(stage.gateway.jobs().await.unwrap().is_empty() && !stage.workspace().join("ran").exists());
}

#[tokio::test]
async fn a_gated_goal_works_in_its_gates_folder_misses_no_change_and_is_not_repeated_while_blocked() {
    let (stage, mut chat) = start().await;
    lay(&stage, &[("a/page", "v0"), ("b/page", "")]);
    chat.ask("/cd a", "now works").await;
    watch(&stage, &mut chat, "goal", "cat page").await;
    chat.falls_idle().await;
    chat.ask("/cd b", "now works").await;
    lay(&stage, &[("a/page", "v1")]);
    an_hour_passes(&stage).await;
    let call = stage.agent.next().await.about("v1");
    assert_eq!(chat.goal().await.folder().unwrap().name, "a");
    lay(&stage, &[("a/page", "v2")]);
    an_hour_passes(&stage).await;
    call.say("Done.");
    stage.judge.next().await.verdict(true, "It is.");
    chat.skip_to("✓ Goal achieved").await;
    an_hour_passes(&stage).await;
    stage.agent.next().await.about("v2").say("I need the key.");
    stage.judge.next().await.say(r#"{"done": true, "blocked": true, "reason": "No key."}"#);
    chat.skip_to("⛔").await;
    std::fs::remove_file(stage.workspace().join("a/page")).unwrap();
    an_hour_passes(&stage).await;
    rests(&stage, &mut chat).await;
}

#[tokio::test]
async fn a_job_can_schedule_no_goal() {
    let (stage, mut chat) = start().await;
    schedule(&stage, &mut chat, "in 1h", "message", "Look").await;
    stage.clock.skip(HOUR);
    let goal = json!({"action": "add", "when": "in 1s", "kind": "goal", "text": "Go on for ever"});
    stage.agent.next().await.call("schedule", goal);
    let _refused = stage.agent.next().await.about("only in a turn that a person's message began");
}
