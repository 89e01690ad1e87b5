use axum::Router;
use serde_json::json;
use tenax_core::tool::{ToolCall, ToolSpec};
use tenax_tools::Tools;
use tokio::net::TcpListener;

use crate::site::{Site, assert_fails, call, run};

#[tokio::test]
async fn a_call_that_makes_no_sense_gets_a_short_answer() {
    let site = Site::new();
    let tools = site.tools("approvals: always");
    assert_fails(&run(&tools, "bash", json!({})).await, "no tool named `bash`");
    let huge = format!("\"{}\"", "x".repeat(100_000));
    for (arguments, cause) in [
        ("", "missing field `command`"),
        (r#"{"command": "ls"#, "EOF"),
        (r#"{"command": 1}"#, "expected a string"),
        (r#"{"command": "ls", "cwd": "/"}"#, "unknown field `cwd`"),
        (&huge, "invalid type"),
    ] {
        let call = ToolCall { arguments: arguments.into(), ..call("shell", json!({})) };
        let output = tools.builtin().run(&call).await;
        assert_fails(&output, cause);
        assert!(output.text.len() < 500);
        assert_eq!(
            (tools.builtin().label(&call).as_str(), tools.builtin().concern(&call)),
            ("🔧 shell", None)
        );
    }
}

/// Returns the tools with all of them switched on. The test itself serves the search engine.
async fn with_every_tool(site: &Site, yaml: &str) -> Tools {
    let engine = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", engine.local_addr().unwrap());
    tokio::spawn(async { axum::serve(engine, Router::new()).await });
    site.tools(&format!("web: {{searxng_url: '{url}'}}, {yaml}"))
}

/// Returns a call that gives every argument in the tool's schema.
fn full_call(spec: &ToolSpec) -> ToolCall {
    let parameters = json!(spec.parameters);
    let properties = parameters["properties"].as_object().unwrap().iter();
    let arguments = properties.map(|(name, schema)| match schema["type"].as_str().unwrap() {
        // An address that is refused before anything is looked up.
        "string" if name == "url" => (name.clone(), json!("file:///")),
        "string" => (name.clone(), schema["enum"].get(0).cloned().unwrap_or(json!("true"))),
        "integer" => (name.clone(), json!(0)),
        _ => (name.clone(), json!(true)),
    });
    call(&spec.name, arguments.collect())
}

#[tokio::test]
async fn every_tool_accepts_all_that_its_schema_offers() {
    let site = Site::new();
    let tools = with_every_tool(&site, "").await;
    let toolbox = tools.builtin();
    for spec in toolbox.specs() {
        site.write("tenax/workspace/true", "true");
        let output = toolbox.run(&full_call(spec)).await;
        assert!(!output.text.starts_with("Bad arguments"), "{}: {output:?}", spec.name);
    }
}

#[test]
fn a_label_is_one_line() {
    let tools = Site::new().tools("");
    assert_eq!(
        tools.builtin().label(&call("shell", json!({"command": "cd a &&\n  make"}))),
        "💻 cd a && make"
    );
    assert_eq!(tools.builtin().label(&call("read_file", json!({"path": "a.txt"}))), "📖 a.txt");
}

#[tokio::test]
async fn always_asks_for_everything_but_the_process_tool_and_never_for_nothing() {
    let site = Site::new();
    let (always, never) =
        (with_every_tool(&site, "approvals: always").await, with_every_tool(&site, "approvals: never").await);
    for spec in always.builtin().specs() {
        let asks = [&always, &never].map(|tools| tools.builtin().concern(&full_call(spec)).is_some());
        assert_eq!(asks, [spec.name != "process", false], "{}", spec.name);
    }
    let write = call("write_file", json!({"path": "a", "content": "b"}));
    assert_eq!(site.tools("approvals: always").builtin().concern(&write).unwrap().action, "Write a:\nb");
    assert_eq!(
        site.tools("approvals: never").builtin().concern(&call("shell", json!({"command": "rm -r a"}))),
        None
    );
}

#[test]
fn auto_asks_only_about_harm_unless_there_is_no_sandbox() {
    let tools = Site::new().tools("");
    let command = format!("echo {}\ngit push --force", "long ".repeat(100));
    assert_eq!(tools.builtin().concern(&call("shell", json!({"command": command}))).unwrap().action, command);
    let harmless = tools.builtin().concern(&call("shell", json!({"command": "git push"})));
    assert_eq!(harmless.is_some(), tools.sandbox_summary().starts_with("none"));
}
