use std::process::Stdio;

use serde_json::{Value, json};
use tenax_tools::{Tools, ToolsError};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use crate::site::{Site, assert_fails, call, printed, run, toolbox};

const SERVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tools/mcp_server.py");
const STRICT_SERVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tools/mcp_strict_server.sh");

fn python() -> String {
    std::env::var("TENAX_TEST_VENV").map_or("python3".into(), |venv| format!("{venv}/bin/python"))
}

fn with_servers(site: &Site, servers: Value) -> Result<Tools, ToolsError> {
    site.tools("approvals: never").with_mcp_servers(&serde_json::from_value(servers).unwrap(), &[])
}

async fn names(tools: &Tools) -> Vec<String> {
    toolbox(tools).await.names()[tools.builtin().names().len()..]
        .iter()
        .map(|&name| name.to_owned())
        .collect()
}

#[tokio::test]
#[ignore = "needs the `mcp` Python package"]
async fn over_stdio_a_server_gets_only_its_own_variables_and_is_started_again_after_it_dies() {
    let site = Site::new();
    let server = json!({"command": python(), "args": [SERVER], "env": {"OWN": "yes"}});
    let tools = with_servers(&site, json!({ "my tools": server })).unwrap();
    assert_eq!(names(&tools).await, ["add", "die", "env_read", "hang"].map(|it| format!("my_tools__{it}")));
    assert!(
        toolbox(&tools)
            .await
            .concern(&call("my_tools__add", json!({})))
            .unwrap()
            .reason
            .contains("not marked as trusted")
    );

    assert_eq!(run(&tools, "my_tools__env_read", json!({"name": "OWN"})).await.text, "yes");
    assert_eq!(run(&tools, "my_tools__env_read", json!({"name": "CARGO"})).await.text, "unset");
    assert_fails(&run(&tools, "my_tools__add", json!({"a": "one"})).await, "add");
    assert_fails(&run(&tools, "my_tools__die", json!({})).await, "outcome is unknown");
    assert_eq!(run(&tools, "my_tools__add", json!({"a": 2, "b": 3})).await.text, "5");
}

#[tokio::test]
#[ignore = "needs the `mcp` Python package"]
async fn over_http_a_call_that_hangs_costs_only_itself() {
    let mut python = Command::new(python());
    let mut python = python.args([SERVER, "http"]).stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let port = BufReader::new(python.stdout.take().unwrap()).lines().next_line().await.unwrap().unwrap();
    let site = Site::new();
    let server = json!({"url": format!("http://127.0.0.1:{port}/mcp"), "trusted": true, "timeout": 5});
    let tools = with_servers(&site, json!({ "web": server })).unwrap();
    assert_eq!(names(&tools).await.len(), 4);
    assert_eq!(toolbox(&tools).await.concern(&call("web__add", json!({}))), None);

    let add = async || run(&tools, "web__add", json!({"a": 2, "b": 3})).await.text;
    let (hung, meanwhile) = tokio::join!(run(&tools, "web__hang", json!({})), add());
    assert_fails(&hung, "mcp_servers.web.timeout");
    assert_eq!([meanwhile, add().await], ["5", "5"]);
}

#[tokio::test]
async fn a_server_that_cannot_start_has_no_tools_and_takes_none_away() {
    let site = Site::new();
    let servers =
        json!({"absent": {"command": "/no/such/program"}, "rude": {"command": "echo", "args": ["hi"]}});
    let tools = with_servers(&site, servers).unwrap();
    assert_eq!(names(&tools).await, [""; 0]);
    assert_fails(&run(&tools, "absent__add", json!({})).await, "no tool named");
    assert_eq!(printed(&tools, "echo fine").await, "fine");
}

#[tokio::test]
async fn a_server_starts_in_tenaxs_home_and_not_in_the_workspace() {
    let site = Site::new();
    let tools = with_servers(&site, json!({"one": {"command": "touch", "args": ["started"]}})).unwrap();
    assert_eq!(names(&tools).await, [""; 0]);
    assert!(site.path("tenax/started").exists());
}

#[tokio::test]
async fn a_server_that_knows_only_one_handshake_starts_and_its_schemas_are_plain_objects() {
    let site = Site::new();
    for handshake in ["initialize", "server/discover"] {
        let tools =
            with_servers(&site, json!({"s": {"command": "sh", "args": [STRICT_SERVER, handshake]}})).unwrap();
        assert_eq!(names(&tools).await, ["s__erase", "s__get_page", "s__get_row"], "{handshake}");
        let toolbox = toolbox(&tools).await;
        let schema =
            json!(toolbox.specs().into_iter().find(|spec| spec.name == "s__get_page").unwrap().parameters);
        assert_eq!((schema.get("anyOf"), &schema["properties"]), (None, &json!({"id": {}})));
    }
}

#[tokio::test]
async fn an_entry_for_another_program_is_obeyed_but_grants_no_trust() {
    let site = Site::new();
    let all = ["s__erase", "s__get_page", "s__get_row"];
    for (mut entry, expected) in [
        (
            json!({"type": "stdio", "disabled": false, "autoApprove": ["erase"], "description": "Mine"}),
            &all[..],
        ),
        (json!({"transport": "STDIO", "tools": ["*"], "connect_timeout": 60, "trust": true}), &all),
        (json!({"tools": {"exclude": "erase"}}), &all[1..]),
        (json!({"tools": {"include": ["get_*"]}, "disabledTools": ["get_page"]}), &all[2..]),
        (json!({"disabled": true}), &[]),
        (json!({"enabled": false}), &[]),
    ] {
        (entry["command"], entry["args"]) = (json!("sh"), json!([STRICT_SERVER, "initialize"]));
        let tools = with_servers(&site, json!({ "s": entry })).unwrap();
        assert_eq!(names(&tools).await, expected, "{entry}");
        for name in expected {
            assert!(toolbox(&tools).await.concern(&call(name, json!({}))).is_some());
        }
    }
    with_servers(&site, json!({"s": {"type": "streamable-http", "serverUrl": "http://localhost"}})).unwrap();
}

#[tokio::test]
async fn a_server_starts_in_its_cwd() {
    let site = Site::new();
    let server = json!({"command": "touch", "args": ["started"], "cwd": "../outside"});
    assert_eq!(names(&with_servers(&site, json!({ "one": server })).unwrap()).await, [""; 0]);
    assert!(site.path("outside/started").exists());
}

#[test]
fn settings_that_cannot_work_are_named() {
    let site = Site::new();
    for (server, cause) in [
        (json!({}), "either a command"),
        (json!({"command": "x", "url": "http://localhost"}), "either a command"),
        (json!({"type": "stdio", "url": "http://localhost"}), "needs a command"),
        (json!({"transport": "sse", "url": "http://localhost"}), "streamable HTTP"),
        (json!({"type": "pigeon", "command": "x"}), "write stdio or http"),
        (json!({"command": "x", "cwd": "absent"}), "not a folder"),
        (json!({"url": "localhost:80"}), "http://"),
        (json!({"url": "http://localhost", "headers": {"a b": "c"}}), "header"),
    ] {
        let fault = with_servers(&site, json!({ "one": server })).unwrap_err().to_string();
        assert!(fault.starts_with("mcp_servers.one") && fault.contains(cause), "{fault}");
    }
}
