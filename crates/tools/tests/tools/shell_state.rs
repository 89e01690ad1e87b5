use serde_json::json;
use tenax_core::ids::SessionId;
use tenax_core::terms::Workspace;

use crate::site::{Site, assert_fails, printed, run, shell};

#[tokio::test]
async fn the_folder_and_exports_outlast_a_failure_and_a_restart_in_one_session_only() {
    let site = Site::new();
    let tools = site.tools("env: {GIVEN: 1, KEPT: 1}");
    let script = "mkdir 'a b'; cd 'a b'; export ODD=$'it\\'s $(x)\\n='; PLAIN=1; unset GIVEN; set -ex; false";
    assert_fails(&shell(&tools, script).await, "the shell is now in");

    let tools = site.tools("env: {GIVEN: 1, KEPT: 2}");
    let report = r#"echo "${PWD##*/}|$ODD|$PLAIN|$GIVEN|$KEPT|$#""#;
    assert_eq!(printed(&tools, report).await, "a b|it's $(x)\n=|||2|0");
    let other = tools.for_session(SessionId(1), &Default::default(), &Workspace::Shared).unwrap();
    assert_eq!(printed(&other, report).await, "workspace|||1|2|0");
}

#[tokio::test]
async fn the_file_tools_follow_the_shell_and_checks_do_not() {
    let site = Site::new();
    let tools = site.tools("");
    printed(&tools, "mkdir sub; cd sub; export GREEN=1").await;
    run(&tools, "write_file", json!({"path": "note", "content": "here"})).await;
    assert_eq!(site.read("tenax/workspace/sub/note"), "here");
    assert_eq!(run(&tools, "search", json!({})).await.text, "note");
    assert!(tools.run_check(r#"test -d sub && test -z "$GREEN""#).await.passed);
}

#[tokio::test]
async fn a_command_is_not_run_somewhere_else_when_its_folder_has_gone() {
    let site = Site::new();
    let tools = site.tools("");
    printed(&tools, "touch precious; mkdir sub; cd sub; rmdir ../sub").await;
    assert_fails(&shell(&tools, "rm precious").await, "is gone");
    assert_eq!(printed(&tools, "ls").await, "precious");
}

#[tokio::test]
async fn a_shell_that_leaves_no_report_changes_nothing() {
    let site = Site::new();
    let tools = site.tools("");
    printed(&tools, "export A=1; PATH=/nowhere; exec 9>lock").await;
    for command in ["export A=2; kill -9 $$", "export A=3; exec /bin/sh -c :", "printf -v A %0110000d 4"] {
        shell(&tools, command).await;
        assert_eq!(printed(&tools, "echo $A $PATH").await, "1 /nowhere", "{command}");
    }
    assert_eq!(site.read("tenax/workspace/lock"), "");
}

#[tokio::test]
async fn without_bash_commands_run_in_sh_and_keep_their_state() {
    let site = Site::new();
    let tools = site.tools("env: {PATH: /nowhere}");
    printed(&tools, "export KEPT=1").await;
    assert_eq!(printed(&tools, "echo $0 $KEPT").await, "sh 1");
}
