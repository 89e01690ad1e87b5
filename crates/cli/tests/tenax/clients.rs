//! The commands that are clients of a running daemon.

use std::fs::{self, File};
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::Signal;
use tenax_llm::fake::Answer;
use tenax_testkit::soon;
use tokio::sync::Notify;

use crate::site::{Site, shell, verdict};

#[tokio::test]
async fn a_goal_runs_in_the_daemon_in_the_callers_folder_and_outlasts_its_crash() {
    static CRASHED: AtomicBool = AtomicBool::new(false);
    static THINKING: Notify = Notify::const_new();
    let site = Site::new(async |call| match call.model() {
        _ if !CRASHED.swap(true, Ordering::Relaxed) => {
            THINKING.notify_one();
            std::future::pending().await
        }
        "judge" => verdict(true, "It is there."),
        _ if call.after_tool() => Answer::text("Made."),
        _ => shell("touch made"),
    })
    .await;
    let daemon = site.serve().await;
    let client = site.command(&["goal", "Make a file"]).stdout(Stdio::piped()).spawn().unwrap();
    soon("the first call", THINKING.notified()).await;
    assert!(site.succeeds(&["status"]).await.contains("project  1. Make a file (0/20)"));
    daemon.end(Signal::KILL).await;
    assert!(site.fails(&["status"]).await.contains("tenax serve"));

    let _daemon = site.serve().await;
    let ended = soon("the goal to end", client.wait_with_output()).await.unwrap();
    let printed = String::from_utf8(ended.stdout).unwrap();
    assert!(ended.status.success() && printed.matches("⊙ Goal set").count() == 1, "{printed}");
    assert!(printed.contains("✓ Goal achieved") && site.folder().join("made").exists());
}

#[tokio::test]
async fn send_prints_the_reply_or_the_answer_and_fails_on_a_refusal() {
    let site = Site::polite().await;
    let _daemon = site.serve().await;
    assert_eq!(site.succeeds(&["send", "hi", "there"]).await, "Hello.\n");
    assert!(site.succeeds(&["send", "/sessions"]).await.contains("1. hi there"));
    assert!(site.fails(&["send", "/goal resume"]).await.contains("No active goal"));
    assert!(site.fails(&["send", "--chat", "slack:C1", "hi"]).await.contains("`slack`"));
}

#[tokio::test]
async fn send_fails_if_its_turn_does() {
    let site = Site::new(async |call| match call.last_text().contains("riddle") {
        true => Answer::error(400, "No riddles"),
        false => Answer::text("Hello."),
    })
    .await;
    let _daemon = site.serve().await;
    assert_eq!(site.succeeds(&["send", "hi"]).await, "Hello.\n");
    assert!(site.fails(&["send", "Solve this riddle"]).await.contains("The turn failed"));
}

/// Returns a site whose agent asks for approval when it is told to work, which keeps its turn open.
async fn with_approvals() -> Site {
    let mut site = Site::new(async |call| match call.after_tool() {
        true => Answer::text("Made."),
        false if call.last_text().contains("Work") => shell("touch made"),
        false => Answer::text("Hello."),
    })
    .await;
    site.config["tools"]["approvals"] = "always".into();
    site
}

#[tokio::test]
async fn send_prints_nothing_that_was_said_earlier_in_the_open_turn() {
    let site = with_approvals().await;
    let _daemon = site.serve().await;
    site.succeeds(&["send", "I like apples"]).await;
    assert!(site.succeeds(&["send", "Work"]).await.contains("needs your approval"));
    assert!(site.succeeds(&["send", "/search apples"]).await.contains("I like apples"));
    assert!(site.succeeds(&["send", "/search pears"]).await.starts_with("No message"));

    let printed = site.succeeds(&["send", "yes"]).await;
    assert!(printed.contains("Made."), "{printed}");
    assert!(!printed.contains("apples") && !printed.contains("needs your approval"), "{printed}");

    assert!(site.succeeds(&["send", "Work again"]).await.contains("needs your approval"));
    assert!(site.succeeds(&["send", "/search apples"]).await.contains("I like apples"));
    let printed = site.succeeds(&["send", "/diff"]).await;
    assert!(printed.contains("made (new") && !printed.contains("I like apples"), "{printed}");
}

#[tokio::test]
async fn send_fails_on_a_refusal_that_comes_after_the_receipt() {
    let site = with_approvals().await;
    let _daemon = site.serve().await;
    for command in ["/rollback 9", "/diff 9"] {
        assert!(site.fails(&["send", command]).await.starts_with("tenax: "));
    }
    site.succeeds(&["send", "Work"]).await;
    assert!(site.fails(&["send", "/diff 9"]).await.starts_with("tenax: "));
    site.succeeds(&["send", "yes"]).await;
    site.succeeds(&["send", "/rollback last"]).await;
}

#[tokio::test]
async fn send_reads_no_more_of_its_input_than_a_message_may_have() {
    let site = Site::polite().await;
    let _daemon = site.serve().await;
    let send = async |input: &Path| {
        let ended = site.command(&["send"]).stdin(File::open(input).unwrap()).output();
        let ended = soon("the program to end", ended).await.unwrap();
        (ended.status.success(), String::from_utf8([ended.stdout, ended.stderr].concat()).unwrap())
    };
    let file = site.folder().join("input");
    fs::write(&file, "hi").unwrap();
    assert_eq!(send(&file).await, (true, "Hello.\n".to_owned()));
    fs::write(&file, b"caf\xe9").unwrap();
    for (input, cause) in [(&*file, "not UTF-8"), (Path::new("/dev/zero"), "over 1 MB")] {
        let (succeeded, said) = send(input).await;
        assert!(!succeeded && said.contains(cause), "{said}");
    }
}
