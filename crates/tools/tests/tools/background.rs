//! Background processes, and what becomes of every kind of process at a shutdown.

use serde_json::json;
use tenax_core::ids::SessionId;
use tenax_core::terms::Workspace;
use tenax_tools::Tools;

use crate::site::{Site, assert_fails, printed, run};

/// Returns a script that makes the file `NAME.up`, and at SIGTERM takes a moment to make `NAME.tidied`.
fn tidy(name: &str) -> String {
    format!(
        "trap 'sleep 0.2; echo bye >&2; touch {name}.tidied; exit' TERM; touch {name}.up; while :; do sleep 0.1; done"
    )
}

async fn wait_for_file(tools: &Tools, name: &str) {
    printed(tools, &format!("until [ -e {name} ]; do sleep 0.01; done")).await;
}

/// Starts a background process, and returns its id.
async fn start(tools: &Tools, command: &str) -> String {
    let started = run(tools, "shell", json!({"command": command, "background": true})).await;
    assert!(!started.failed, "{}", started.text);
    started.text.trim_end_matches('.').rsplit(' ').next().unwrap().to_owned()
}

#[tokio::test]
async fn a_kill_lets_the_process_clean_up_and_shows_its_last_words() {
    let site = Site::new();
    let tools = site.tools("");
    let id = start(&tools, &tidy("job")).await;
    wait_for_file(&tools, "job.up").await;
    let killed = run(&tools, "process", json!({"action": "kill", "id": id})).await.text;
    assert!(killed.ends_with("bye\n[killed on request]"), "{killed}");
    assert!(tools.folder().join("job.tidied").exists());
}

#[tokio::test]
async fn a_stop_counts_at_once_and_ends_a_process_that_ignores_sigterm() {
    let (site, session) = (Site::new(), SessionId(0));
    let tools = site.tools("");
    let id = start(&tools, "trap '' TERM; touch up; sleep 600").await;
    wait_for_file(&tools, "up").await;
    tools.stop_processes(session);
    assert_eq!(tools.running_processes(session), 0);
    assert!(tools.wait_for_process(session, &id).await.cause.contains("killed on request"));
}

#[tokio::test]
async fn a_shutdown_waits_for_processes_checks_and_mcp_servers_to_clean_up() {
    let site = Site::new();
    let server =
        json!({"one": {"command": "sh", "args": ["-c", format!("cd workspace; {}", tidy("server"))]}});
    let tools = site.tools("").with_mcp_servers(&serde_json::from_value(server).unwrap(), &[]).unwrap();
    // These have no server, whose list of tools would be waited for.
    let (bystander, check) = (site.tools(""), tidy("check"));
    tools.start_mcp_servers();
    let job = crate::site::call("shell", json!({"command": tidy("job"), "background": true}));
    assert!(!tools.builtin().run(&job).await.failed);
    tokio::select! {
        result = tools.run_check(&check) => panic!("{result:?}"),
        () = wait_for_file(&bystander, "job.up -a -e check.up -a -e server.up") => {}
    }
    tools.shut_down().await;
    for name in ["job", "check", "server"] {
        assert!(tools.folder().join(format!("{name}.tidied")).exists(), "{name}");
    }
}

#[tokio::test]
async fn a_session_has_sixteen_processes_and_another_its_own() {
    let site = Site::new();
    let tools = site.tools("");
    for _ in 0..16 {
        start(&tools, "sleep 600").await;
    }
    let one_more = json!({"command": "sleep 600", "background": true});
    assert_fails(&run(&tools, "shell", one_more).await, "16 processes are running");
    let other = tools.for_session(SessionId(1), &Default::default(), &Workspace::Shared).unwrap();
    assert_eq!(
        run(&other, "process", json!({"action": "list"})).await.text,
        "This session has no background processes."
    );
}
