use std::process::Stdio;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::json;
use tenax_llm::fake::Answer;
use tenax_testkit::soon;
use tokio::io::AsyncWriteExt;

use crate::site::{Site, shell, verdict};

async fn makes_a_file() -> Site {
    Site::new(async |call| match call.model() {
        "judge" => verdict(true, "It is there."),
        _ if call.after_tool() => Answer::text("Made."),
        _ => shell("touch made"),
    })
    .await
}

async fn pipe(site: &Site, input: &str) -> String {
    let mut chat =
        site.command(&[]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    chat.stdin.take().unwrap().write_all(input.as_bytes()).await.unwrap();
    String::from_utf8(soon("the chat to end", chat.wait_with_output()).await.unwrap().stdout).unwrap()
}

#[tokio::test]
async fn an_achieved_goal_exits_with_0_and_works_in_the_current_folder() {
    let site = makes_a_file().await;
    let printed = site.succeeds(&["goal", "Make a file\ncheck: test -f made"]).await;
    assert!(
        printed.contains("💻 touch made") && printed.contains("✓ Goal achieved: It is there."),
        "{printed}"
    );
    assert!(site.folder().join("made").exists());
}

#[tokio::test]
async fn a_goal_that_only_the_judge_believes_in_exits_with_1() {
    let mut site = makes_a_file().await;
    site.config["goals"] = json!({"max_tokens": "3k"});
    let said = site.fails(&["goal", "Make a file\ncheck: false"]).await;
    assert!(said.contains("⏸ Goal paused — token budget spent (3,000 of 3,000 tokens)"), "{said}");
}

#[tokio::test]
async fn a_folder_that_holds_the_home_is_left_for_the_workspace() {
    let site = makes_a_file().await;
    let ended = site.command(&["goal", "Make a file"]).current_dir(site.home()).output().await.unwrap();
    assert!(String::from_utf8_lossy(&ended.stderr).contains("the agent works in"));
    assert!(site.home().join("workspace/made").exists());
}

#[tokio::test]
async fn the_next_chat_starts_afresh_and_can_resume() {
    let site = Site::polite().await;
    assert!(pipe(&site, "remember the milk\n").await.contains("Hello."));
    assert!(pipe(&site, "/resume\nwhat was it?\n").await.contains("Resumed \"remember the milk\""));
    assert!(site.provider.calls()[1].raw.contains("remember the milk"));
}

#[tokio::test]
async fn a_goal_that_waits_is_followed_to_its_end() {
    let site = Site::new(async |call| match call.last_text() {
        _ if call.model() == "judge" => verdict(true, "It has run."),
        text if text.contains("You were waiting") => Answer::text("It has run."),
        text if text.contains("is waiting") => Answer::text("Until then."),
        _ => Answer::call("goal", json!({"action": "wait", "duration": "1s"})),
    })
    .await;
    assert!(site.succeeds(&["goal", "Watch the build"]).await.contains("✓ Goal achieved"));
}

#[tokio::test]
async fn a_goal_that_is_refused_exits_with_1() {
    let site = makes_a_file().await;
    assert!(site.fails(&["goal", "Make a file\nbudget: plenty"]).await.contains("The goal was not set"));
}

#[tokio::test]
async fn a_wait_for_the_provider_is_sat_out() {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    let site = Site::new(async |call| match (call.model(), CALLS.fetch_add(1, Ordering::Relaxed)) {
        ("judge", _) => verdict(true, "It is there."),
        (_, 0) => Answer::error(503, "Overloaded").header("x-should-retry", "false"),
        _ => Answer::text("Made."),
    })
    .await;
    let printed = site.succeeds(&["goal", "Make a file"]).await;
    assert!(printed.contains("waits for the model") && printed.contains("Overloaded"), "{printed}");
}
