use serde_json::json;

use crate::site::{Site, assert_fails, printed, run, shell};

#[tokio::test]
async fn both_streams_come_in_order_and_then_the_status() {
    let site = Site::new();
    let tools = site.tools("");
    let output = shell(&tools, "echo 1; echo 2 >&2; echo 3 >/dev/stdout; exit 7").await;
    assert_eq!((output.text.as_str(), output.failed), ("1\n2\n3\n[exit status 7]", true));
    assert_eq!(shell(&tools, "true").await.text, "[exit status 0]");
    assert_fails(&shell(&tools, "kill -9 $$").await, "killed by signal 9");
}

#[tokio::test]
async fn a_command_starts_in_the_workspace_with_no_input() {
    let site = Site::new();
    let tools = site.tools("");
    assert_eq!(printed(&tools, "cat; pwd").await, tools.folder().to_str().unwrap());
}

#[tokio::test]
async fn a_flood_keeps_its_start_and_end() {
    let site = Site::new();
    let text = printed(&site.tools(""), r"echo first; yes | head -c 20000000; printf '\377last'").await;
    assert!(text.starts_with("first\n") && text.ends_with("\u{fffd}last") && text.contains("bytes left out"));
    assert!(text.len() < 25_000);
}

#[tokio::test]
async fn the_whole_of_a_long_output_can_be_paged_through_by_its_own_session() {
    let site = Site::new();
    let tools = site.tools("");
    let text = printed(&tools, "seq 20000").await;
    let path = text.split_once("all of it is in ").unwrap().1.split_once(" …]").unwrap().0;
    let page = run(&tools, "read_file", json!({"path": path, "start_line": 10_000, "max_lines": 2})).await;
    assert_eq!(page.text, "10000\n10001\n[more from start_line 10002]");
    assert_eq!(printed(&tools, &format!("seq 20000 | cmp - {path}")).await, "");
    for _ in 0..20 {
        printed(&tools, "seq 10000").await;
    }
    assert_eq!(site.path("tenax/sessions/0").read_dir().unwrap().count(), 16);
}

#[tokio::test]
async fn the_time_limit_ends_a_command_that_is_silent_or_never_is() {
    let site = Site::new();
    let tools = site.tools("timeout: 0.1s");
    for command in ["sleep 600", "yes", "exec >&- 2>&-; sleep 600"] {
        assert_fails(&shell(&tools, command).await, "timed out after 0.1s");
    }
}

#[tokio::test]
async fn a_call_can_set_a_longer_or_a_shorter_limit() {
    let site = Site::new();
    for limit in [json!(600), json!("600"), json!(1e300)] {
        let arguments = json!({"command": "sleep 0.05", "timeout_seconds": limit});
        assert!(!run(&site.tools("timeout: 0.001s"), "shell", arguments).await.failed);
    }
    let arguments = json!({"command": "sleep 600", "timeout_seconds": 0.1});
    assert_fails(&run(&site.tools(""), "shell", arguments).await, "timed out");
}

#[tokio::test]
async fn a_command_that_cannot_be_started_says_why() {
    let site = Site::new();
    let tools = site.tools("");
    assert_fails(&shell(&tools, " ").await, "empty");
    assert_fails(&shell(&tools, "echo \0").await, "nul byte");
    assert_fails(&shell(&tools, &"x".repeat(120_001)).await, "put it in a file");
    assert_eq!(printed(&tools, &format!("echo ok #{}", "x".repeat(119_000))).await, "ok");
}

#[tokio::test]
async fn the_model_is_told_of_processes_that_a_command_left_behind() {
    let site = Site::new();
    let text = printed(&site.tools(""), "sleep 600 & echo done").await;
    assert_eq!(text, "done\n[processes left in the background were ended]");
}

#[tokio::test]
async fn a_deleted_workspace_comes_back() {
    let site = Site::new();
    let tools = site.tools("");
    std::fs::remove_dir(tools.folder()).unwrap();
    assert_eq!(printed(&tools, "touch a; ls").await, "a");
}
