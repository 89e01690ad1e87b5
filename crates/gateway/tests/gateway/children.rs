//! Child agents, and the plan.

use std::time::Duration;

use serde_json::json;
use tenax_core::outbound::Progress;
use tenax_core::transcript::Message;
use tenax_gateway::Settings;
use tenax_testkit::{Call, Setup, Stage};
use tenax_tools::{Approvals, ToolsConfig};

use crate::project::{assert_has, read};
use crate::{reply, restart, rests, set_goal, start, start_with};

pub fn delegate(call: Call, tasks: &[&str]) {
    call.call_all("", tasks.iter().map(|task| ("delegate", json!({ "task": task }))));
}

/// Returns the first call of each of `N` children, in the order of their tasks' texts.
async fn children<const N: usize>(stage: &Stage) -> [Call; N] {
    let mut calls = Vec::new();
    for _ in 0..N {
        calls.push(stage.child.next().await);
    }
    calls.sort_by_key(|call| call.prompt().to_owned());
    calls.try_into().ok().unwrap()
}

fn results(call: &Call) -> Vec<&str> {
    call.messages
        .iter()
        .filter_map(
            |message| if let Message::Tool { text, .. } = message { Some(text.as_str()) } else { None },
        )
        .collect()
}

#[tokio::test]
async fn four_run_side_by_side_and_each_call_gets_its_own_result() {
    let (stage, mut chat) = start().await;
    chat.say("SECRET: seat the guests").await;
    delegate(stage.agent.next().await, &["a", "b", "c", " ", "d", "e"]);
    let [a, b, c, d] = children(&stage).await;
    assert!(a.messages.len() == 2 && !format!("{:?}", a.messages).contains("SECRET"));
    assert!(
        a.tools.contains(&"shell".into())
            && a.tools.iter().filter(|it| tenax_gateway::CHAT_TOOLS.contains(&it.as_str())).eq(["reread"])
    );
    chat.ask("/status", "waiting for its child agents").await;
    chat.say("/steer By age").await;
    d.say(&format!("{}END", "long ".repeat(20_000)));
    c.fail("No credit.");
    b.say("Bee.");
    a.say("Ay.");

    let parent = stage.agent.next().await.about("By age");
    let [a, b, c, blank, d, e] = results(&parent)[..] else { panic!("{:?}", parent.messages) };
    assert_eq!([a, b, c], ["Ay.", "Bee.", "The task was not finished: No credit."]);
    assert!(blank.contains("its text is empty") && e.contains("4 child agents at most run at once"));
    assert!(d.len() < 30_000 && d.ends_with("END"));
    let file = d.split("all of it is in ").nth(1).unwrap().split(" …]").next().unwrap().to_owned();
    parent.run(&format!("wc -c < {file}"));
    stage.agent.next().await.about("100003").say("Seated.");
    chat.sees("Seated.").await;
    chat.ask("/usage", "delegate (puppet): 3 calls").await;
}

#[tokio::test]
async fn one_worker_is_enough_and_a_turn_starts_twenty_at_most() {
    let settings = Settings { max_concurrent_turns: 1, ..Settings::default() };
    let (stage, chat) = start_with(Setup { settings, ..Setup::default() }).await;
    chat.say("Count").await;
    for _ in 0..5 {
        delegate(stage.agent.next().await, &["count"; 4]);
        for _ in 0..4 {
            stage.child.next().await.say("41");
        }
    }
    delegate(stage.agent.next().await.about("41"), &["count"]);
    let _told = stage.agent.next().await.about("a turn starts 20 child agents at most");
}

#[tokio::test]
async fn what_children_change_at_the_same_time_is_the_goals_to_judge_review_and_undo() {
    let (stage, mut chat) = start().await;
    delegate(set_goal(&stage, &mut chat, "Write both\nprotect: *.lock").await, &["a", "b"]);
    let [a, b] = children(&stage).await;
    // Each waits for the other, so they must run side by side.
    a.about("must end as they began")
        .run("echo A > a; until test -e b; do sleep 0.01; done; echo PROOF; cd /");
    b.run("echo B > b; until test -e a; do sleep 0.01; done");
    children::<2>(&stage).await.into_iter().for_each(|call| call.say("Written."));
    stage.agent.next().await.run("cat a b");
    let parent = stage.agent.next().await.about("A\nB");
    parent.say("Both are there.");
    stage.judge.next().await.about("PROOF").about("Changed 2 files").verdict(true, "They are.");
    stage.reviewer.next().await.about("echo B > b").verdict(true, "Fine.");
    assert_has(&chat.skip_to("✓ Goal achieved").await, &["• a (new, +1)\n• b (new, +1)\n", "990 tokens"]);
    chat.falls_idle().await;
    chat.ask("/rollback all", "").await;
    assert_eq!((read(&stage, "a"), read(&stage, "b")), (None, None));
}

#[tokio::test]
async fn children_survive_a_restart_and_an_outage() {
    let (stage, chat) = start().await;
    chat.say("Count").await;
    delegate(stage.agent.next().await, &["a", "b"]);
    let [a, _b] = children(&stage).await;
    let mut chat = chat;
    a.say("Ay.");
    chat.progress(|it| matches!(it, Progress::ToolEnded { label, .. } if label == "🤝 a")).await;
    let (stage, mut chat) = restart(stage, Setup::default()).await;
    stage.child.next().await.about("b").be_down(None);
    chat.skip_to("waits for the model").await;
    stage.clock.skip(Duration::from_secs(60));
    stage.child.next().await.say("Bee.");
    assert_eq!(results(&stage.agent.next().await), ["Ay.", "Bee."]);
}

#[tokio::test]
async fn no_child_outlives_a_stop_or_the_budget() {
    let (stage, mut chat) = start().await;
    delegate(set_goal(&stage, &mut chat, "Count\nbudget: 200 tokens").await, &["a", "b"]);
    let [a, b] = children(&stage).await;
    a.run("touch late");
    b.abandoned().await;
    chat.sees("token budget spent").await;
    rests(&stage, &mut chat).await;
    assert_eq!(read(&stage, "late"), None);

    chat.ask("/goal resume", "resumed").await;
    delegate(stage.agent.next().await, &["a"]);
    let child = stage.child.next().await;
    chat.ask("/stop", "Stopped").await;
    child.abandoned().await;
    assert_eq!(stage.gateway.overview().census().await.unwrap().open_turns, 0);
    chat.say("What happened?").await;
    assert!(results(&stage.agent.next().await).last().unwrap().contains("unknown"));
}

#[tokio::test]
async fn their_requests_reach_the_chat_one_at_a_time() {
    let tools = ToolsConfig { approvals: Approvals::Always, ..ToolsConfig::default() };
    let wary = Setup { tools, ..Setup::default() };
    let (stage, mut chat) = start_with(wary.clone()).await;
    chat.say("Write").await;
    delegate(stage.agent.next().await, &["a", "b", "c"]);
    let [a, b, c] = children(&stage).await;
    a.run("touch a");
    chat.sees("touch a").await;
    b.run("touch b");
    chat.ask("no", "✗ Denied: touch a").await;
    chat.sees("touch b").await;
    stage.child.next().await.about("denied").say("I may not.");
    drop(c);
    chat.progress(|it| matches!(it, Progress::ToolEnded { label, .. } if label == "🤝 a")).await;

    let (stage, mut chat) = restart(stage, wary).await;
    let c = stage.child.next().await;
    chat.say("/approve always").await;
    stage.child.next().await.about("exit status 0").say("Made b.");
    c.run("touch c");
    stage.child.next().await.about("exit status 0").say("Made c.");
    assert_eq!(results(&stage.agent.next().await), ["I may not.", "Made b.", "Made c."]);
    assert_eq!(["a", "b", "c"].map(|name| read(&stage, name).is_some()), [false, true, true]);
    chat.skip_to("✓ Approved: touch b").await;
}

#[tokio::test]
async fn the_plan_shows_outlasts_a_compaction_and_is_no_criterion() {
    let (stage, mut chat) = start().await;
    chat.say("Hello").await;
    stage.agent.next().await.call("plan", json!({"items": ["Greet"]}));
    stage.agent.next().await.about("there is none").say("Hi.");
    chat.sees("Hi.").await;
    set_goal(&stage, &mut chat, "Ship").await.call("plan", json!({"items": vec!["Step"; 31]}));
    stage.agent.next().await.about("30 items at most").call("plan", json!({"items": ["[x] Read", "Polish"]}));
    stage.agent.next().await.about("1 of 2 done").overflow();
    stage.agent.next().await.say("Notes.");
    chat.sees("summarised").await;
    let call = stage.agent.next().await;
    assert_has(&format!("{:?}", call.messages), &["[x] Read\\n[ ] Polish"]);
    chat.ask("/goal status", "Plan (1 of 2 done):\n[x] Read\n[ ] Polish").await;
    let judge = reply(&stage, &mut chat, call, "Shipped.").await;
    assert!(!judge.prompt().contains("Polish"));
    judge.verdict(true, "It is.");
    chat.sees("✓ Goal achieved").await;
}
