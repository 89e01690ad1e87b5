//! The line of goals: `/next`, `/goals`, the summing-up, and goals that the agent sets.

use serde_json::json;
use tenax_core::inbound::Event;
use tenax_gateway::{Page, Selection};
use tenax_testkit::{Chat, Setup, Stage};
use tenax_tools::{Approvals, ToolsConfig};

use crate::platform::{Platform, unique};
use crate::project::{assert_has, claim, lay, read};
use crate::schedule::{HOUR, schedule};
use crate::{restart, rests, set_goal, start, start_with};

const BLOCKED: &str = r#"{"done": true, "blocked": true, "reason": "It needs the key."}"#;

/// Expects the goal with `words` to start next, and achieves it.
async fn achieve(stage: &Stage, chat: &mut Chat, words: &str) {
    assert_has(&chat.skip_to("⊙ Goal set").await, &[words]);
    stage.play_turn("Done.", true, "It is done.").await;
    chat.skip_to("✓ Goal achieved").await;
}

async fn needing_person(stage: &Stage) -> usize {
    let listed = stage.gateway.records().sessions(Selection::NeedingPerson, Page::newest(50)).await.unwrap();
    assert!(listed.iter().all(|it| it.session.needs_person()));
    assert_eq!(stage.gateway.overview().census().await.unwrap().needing_person, listed.len() as i64);
    listed.len()
}

#[tokio::test]
async fn goals_run_in_order_in_fresh_sessions_and_are_summed_up() {
    let (stage, mut chat) = start().await;
    let first = set_goal(&stage, &mut chat, "Wash up").await;
    chat.ask("/goal Dry", "use /stop first, or put it in line with /next").await;
    chat.ask("/next Dry the plates", "⊕ Goal 2 is next in line (20-turn budget): Dry the plates").await;
    chat.ask(
        "/NEXT Sweep\r\ncheck: false\r\nbudget: 1 turn",
        "behind 1 other (1-turn budget): Sweep\nChecks:",
    )
    .await;
    chat.ask("/goal", "In line: 2 goals").await;
    claim(&stage, &mut chat, first, "echo SUDS > sink").await;
    stage.reviewer.next().await.verdict(true, "Clean.");
    assert!(!chat.sees("✓ Goal achieved").await.contains("/rollback"), "that would undo the next goal");

    chat.sees("Goal set (20-turn budget): Dry the plates").await;
    let second = stage.agent.next().await.about("Wash up — achieved: It is green.");
    assert_eq!(second.messages.len(), 2);
    second.say("I need the key.");
    let judge = stage.judge.next().await;
    assert!(!judge.prompt().contains("SUDS"), "it is judged on the first goal's evidence");
    judge.say(BLOCKED);
    chat.skip_to("⛔ Goal blocked").await;
    chat.sees("/goals resume 2 takes it up again").await;

    stage.play_turn("Swept.", true, "So it says.").await;
    assert!(chat.skip_to("1/1 turns used").await.contains("Use /goal resume"));
    let summary = chat.next_piece("the summing-up").await;
    assert!(!summary.silent);
    assert_has(
        &summary.text,
        &[
            "with 1 of 3 goals achieved",
            "1. ✓ Wash up — achieved. It changed 1 file (+1 −0): sink. Used: 1 turn, 440 tokens, $0.04",
            "2. ⛔ Dry the plates — blocked: It needs the key. It changed no file.",
            "It needs your answer.",
            "3. ⏸ Sweep — paused: 1/1 turns used.",
            "Used in all: 3 turns, 880 tokens, $0.08",
        ],
    );
    rests(&stage, &mut chat).await;
    let list = chat
        .ask("/goals", "Needs you:\n3. Sweep — paused: 1/1 turns used\n2. Dry the plates — blocked")
        .await;
    assert_has(&list, &["Recent:\n1. Wash up — achieved"]);
    assert_eq!(needing_person(&stage).await, 2);

    chat.ask("/goals resume 1", "The chat is in the session of goal 1").await;
    chat.ask("/rollback all", "sink").await;
    assert_eq!(read(&stage, "sink"), None);
    chat.falls_idle().await;
    chat.ask("/goals resume 2", "▶ Goal resumed").await;
    assert!(
        stage.agent.next().await.about("Dry the plates").messages.len() > 2,
        "it has lost its conversation"
    );
    chat.ask("/goals remove 3", "Goal 3 is cleared: Sweep").await;
    chat.ask("/goals remove 3", "no goal 3").await;
    assert_eq!(needing_person(&stage).await, 0);
}

#[tokio::test]
async fn with_nothing_running_it_starts_at_once_in_the_same_conversation_and_is_not_summed_up() {
    let (stage, mut chat) = start().await;
    chat.ask("/next", "This chat has no goals").await;
    let before = chat.session().await.id;
    chat.ask("/next Cook\nfolder: kitchn", "No goal was set. There is no folder").await;
    chat.ask("/next pause", "No goal was put in line").await;
    chat.say("/next Cook").await;
    achieve(&stage, &mut chat, "Cook").await;
    rests(&stage, &mut chat).await;
    assert_eq!(chat.session().await.id, before);
}

#[tokio::test]
async fn a_stop_a_pause_and_a_fault_hold_the_line_through_a_restart() {
    for (hold, release) in [
        ("/stop", "/goal clear"),
        ("/stop", "/goals resume 1"),
        ("/goal pause", "/goal clear"),
        ("a fault", "/goal resume"),
    ] {
        let (stage, mut chat) = start().await;
        let call = set_goal(&stage, &mut chat, "First").await;
        chat.ask("/next Second", "⊕").await;
        if hold == "a fault" {
            call.fail("The key is wrong.");
            chat.sees("The line, with 1 goal, is held").await;
        } else {
            chat.ask(hold, "The line, with 1 goal, is held").await;
            call.say("Half.");
        }
        if hold == "/goal pause" {
            chat.sees("Half.").await;
        }
        rests(&stage, &mut chat).await;
        let (stage, mut chat) = restart(stage, Setup::default()).await;
        chat.ask("/next Third", "The line is held").await;
        rests(&stage, &mut chat).await;
        chat.say(release).await;
        if release.contains("resume") {
            stage.play_turn("Done.", true, "It is done.").await;
        }
        achieve(&stage, &mut chat, "Second").await;
        achieve(&stage, &mut chat, "Third").await;
    }
}

#[tokio::test]
async fn a_stop_outside_any_goal_holds_the_line_too() {
    let (stage, mut chat) = start().await;
    chat.say("Think hard").await;
    let _thinking = stage.agent.next().await;
    chat.ask("/next Cook", "⊕ Goal 1 is next in line").await;
    chat.ask("/stop", "is held until /goal resume").await;
    rests(&stage, &mut chat).await;
    chat.ask("/new", "Started").await;
    chat.ask("/goals", "In line:\n1. Cook\n\nThe line is held").await;
    chat.ask("/goal resume", "The line goes on").await;
    achieve(&stage, &mut chat, "Cook").await;
}

#[tokio::test]
async fn a_scheduled_goal_passes_a_held_line_which_then_goes_on_in_its_order() {
    let (stage, mut chat) = start().await;
    schedule(&stage, &mut chat, "in 1h", "goal", "Chore").await;
    let _working = set_goal(&stage, &mut chat, "First").await;
    chat.ask("/next Second", "⊕").await;
    chat.ask("/stop", "Stopped").await;
    stage.clock.skip(HOUR);
    achieve(&stage, &mut chat, "Chore").await;
    rests(&stage, &mut chat).await;
    chat.ask("/goal resume", "The line goes on").await;
    chat.sees("▶ Goal resumed, with a fresh budget: First").await;
    stage.play_turn("Done.", true, "It is done.").await;
    achieve(&stage, &mut chat, "Second").await;
    chat.sees("3 of 3 goals achieved").await;
}

#[tokio::test]
async fn a_goal_that_cannot_start_is_kept_and_holds_up_no_other() {
    let (stage, mut chat) = start().await;
    let first = set_goal(&stage, &mut chat, "Clone").await;
    chat.ask("/next Build\nfolder: shop", "⊕").await;
    chat.sees("Goal 2 can start only if its folder is there by then").await;
    chat.ask("/next Leave\nfolder: /etc", "No goal was set").await;
    chat.ask("/next Rest", "⊕ Goal 3").await;
    first.say("Done.");
    stage.judge.next().await.verdict(true, "It is done.");
    chat.skip_to("Goal 2 could not start").await;
    achieve(&stage, &mut chat, "Rest").await;
    chat.sees("2. ⚠ Build — it could not start, and needs you. There is no folder \"shop\"").await;
    assert_eq!(needing_person(&stage).await, 1);
    lay(&stage, &[("shop/README", "")]);
    chat.say("/goals resume 2").await;
    achieve(&stage, &mut chat, "Build").await;
    assert_eq!(needing_person(&stage).await, 0);
}

#[tokio::test]
async fn the_line_is_limited_reordered_and_trimmed() {
    let (stage, mut chat) = start().await;
    let _working = set_goal(&stage, &mut chat, "First").await;
    for number in 2..=51 {
        chat.ask(&format!("/next Work {number}"), &format!("⊕ Goal {number} ")).await;
    }
    chat.ask("/next One more", "The line is full, at 50 goals").await;
    chat.ask("/goals remove 2", "Goal 2 is out of the line: Work 2").await;
    chat.ask("/goals resume 7", "Goal 7 is next in line").await;
    chat.ask("/goals", "Now:\n1. First — active\n\nIn line:\n7. Work 7\n3. Work 3\n").await;
    chat.ask("/stop", "The line, with 49 goals, is held").await;
    rests(&stage, &mut chat).await;
    chat.ask("/goals remove", "used like this").await;
    chat.ask("/goals clear", "It had 49 goals").await;
}

#[tokio::test]
async fn a_replaced_goal_is_listed_and_set_again_with_all_its_criteria() {
    let (stage, mut chat) = start().await;
    let _stopped = set_goal(&stage, &mut chat, "First\ncheck: true\nbudget: 3 turns").await;
    chat.ask("/subgoal Be tidy", "added").await;
    chat.ask("/stop", "Stopped").await;
    let second = set_goal(&stage, &mut chat, "Second").await;
    chat.ask("/goals", "Recent:\n1. First — replaced").await;
    for _double_click in 0..2 {
        chat.ask("/goals resume 1", "Goal 1 is next in line").await;
    }
    second.say("Done.");
    stage.judge.next().await.verdict(true, "It is done.");
    chat.skip_to("Goal set (3-turn budget): First\nChecks:\n1. true").await;
    let _again = stage.agent.next().await.about("1. Be tidy");
    assert!(chat.session().await.line.waiting().is_empty());
}

#[tokio::test]
async fn the_agent_sets_goals_only_for_a_person_with_the_default_budget_and_approved_checks() {
    let tools = ToolsConfig { approvals: Approvals::Always, ..ToolsConfig::default() };
    let (stage, mut chat) = start_with(Setup { tools, ..Setup::default() }).await;
    let set = |text| json!({"action": "set", "text": text});
    chat.say("Keep at it until it builds, and then tidy up").await;
    stage.agent.next().await.call("goal", set("Make it build\ncheck: true\nbudget: 900 turns"));
    chat.sees("needs your approval").await;
    chat.ask("yes", "✓ Approved: true").await;
    chat.sees("⊕ Goal 1 is next in line (20-turn budget)").await;
    stage.agent.next().await.about("It is goal 1").call("goal", set("Tidy up"));
    stage.agent.next().await.about("It is goal 2").say("Both are set.");
    chat.skip_to("⊙ Goal set (20-turn budget): Make it build\nChecks:\n1. true").await;
    stage.agent.next().await.call("goal", set("Go on for ever"));
    stage.agent.next().await.about("only in a turn that a person's message began").say("Built.");
    stage.judge.next().await.verdict(true, "It builds.");
    achieve(&stage, &mut chat, "Tidy up").await;
    chat.sees("2 of 2 goals achieved").await;
}

#[tokio::test]
async fn a_members_goal_keeps_their_rights_and_does_not_start_once_they_are_gone() {
    let platform = Platform::listing("ada, bob", "ada");
    let stage = Stage::start(Setup::with(platform.clone())).await;
    platform.in_group("ada", "/goal First").await;
    platform.in_group("ada", "/next The owner's").await;
    platform.in_group("bob", "/next Bob's").await;
    for command in ["/goals remove 2", "/goals resume 2", "/goals clear"] {
        platform.in_group("bob", command).await;
        platform.reaches("That is somebody else's").await;
    }
    platform.in_group("ada", "/goals remove 2").await;
    platform.reaches("out of the line").await;

    let platform = Platform::listing("ada", "ada");
    let stage = stage.restart(Setup::with(platform.clone())).await;
    stage.play_turn("Done.", true, "It is done.").await;
    assert_has(&platform.reaches("could not start").await.1, &["test:bob, no longer has the rights"]);
    assert!(stage.agent.is_left_alone());
}

#[tokio::test]
async fn the_line_follows_its_chat_to_a_new_address() {
    let (stage, platform) = Platform::start().await;
    platform.say("old", "/goal First").await;
    platform.say("old", "/next Second").await;
    let to = tenax_core::ids::ChatKey::new("test", "new");
    platform.deliver("old", &unique(), Event::Moved { to }).await;
    stage.play_turn("Done.", true, "It is done.").await;
    assert_eq!(platform.reaches("Goal set (20-turn budget): Second").await.0, "new");
    platform.say("new", "/goals").await;
    platform.reaches("Recent:\n1. First").await;
}

#[tokio::test]
async fn clearing_a_scheduled_goal_does_not_restart_the_stopped_one_that_it_passed() {
    let (stage, mut chat) = start().await;
    schedule(&stage, &mut chat, "in 1h", "goal", "Chore").await;
    let _stopped = set_goal(&stage, &mut chat, "Risky").await;
    chat.ask("/next Second", "⊕").await;
    chat.ask("/stop", "Stopped").await;
    stage.clock.skip(HOUR);
    let chore = stage.agent.next().await.about("Chore");
    chat.say("/goal clear").await;
    assert_has(&chat.skip_to("Goal cleared").await, &["The line is held"]);
    chore.say("Half.");
    chat.skip_to("Half.").await;
    rests(&stage, &mut chat).await;
}

#[tokio::test]
async fn a_member_does_not_let_an_owners_held_goal_go_on() {
    let platform = Platform::listing("ada, bob", "ada");
    let _stage = Stage::start(Setup::with(platform.clone())).await;
    platform.in_group("bob", "/goal Bob's").await;
    platform.in_group("ada", "/next The owner's").await;
    platform.in_group("ada", "/stop").await;
    platform.in_group("bob", "/goal clear").await;
    platform.reaches("Goal cleared.\nThe line is held").await;
}

#[tokio::test]
async fn a_private_line_shows_nothing_once_others_have_joined_its_chat() {
    let (_stage, platform) = Platform::start().await;
    platform.say("group", "/goal Secret one").await;
    platform.say("group", "/next Secret two").await;
    platform.in_group("ada", "/goals").await;
    assert!(
        !platform.reaches("In line:\n2. A goal that was asked for in private").await.1.contains("Secret")
    );
}
