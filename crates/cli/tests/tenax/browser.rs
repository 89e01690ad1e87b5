//! The recipe in `docs/browser.md`, with Playwright's MCP server and a real Chromium.

use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustix::process::{Signal, geteuid};
use serde_json::{Value, json};
use tenax_core::file::image_size;
use tenax_llm::fake::{Answer, Call};

use crate::site::{Site, shell};

const RECIPE: &str = include_str!("../../../../docs/browser.md");
const PAGE: &str = r#"<button onclick="this.textContent = 'Pressed ' + 6 * 7">Press</button>"#;
const SERVE: &str = "python3 -u -m http.server 0 --bind 127.0.0.1 >server.log 2>&1";
const AWAIT_ADDRESS: &str = "until grep -so 'http://127[0-9.:]*/' server.log; do sleep 0.1; done";

/// Returns the text from `start` on, up to the first of the characters in `end`.
fn part<'a>(text: &'a str, start: &str, end: &[char]) -> &'a str {
    let found = &text[text.find(start).unwrap_or_else(|| panic!("no {start:?} in {text}"))..];
    found.split(end).next().unwrap()
}

fn results(call: &Call) -> Vec<&str> {
    let results = call.messages().iter().filter(|message| message["role"] == "tool");
    results.map(|result| result["content"].as_str().unwrap()).collect()
}

fn agent(call: &Call) -> Answer {
    let browser = |tool: &str, arguments| Answer::call(&format!("playwright__browser_{tool}"), arguments);
    let results = results(call);
    let last = results.last().copied().unwrap_or_default();
    match results.len() {
        0 => Answer::call("write_file", json!({"path": "index.html", "content": PAGE})),
        1 => Answer::call("shell", json!({"command": SERVE, "background": true})),
        2 => shell(AWAIT_ADDRESS),
        3 => browser("navigate", json!({"url": part(last, "http://", &['\n'])})),
        4 | 6 => browser("snapshot", json!({})),
        5 => browser("click", json!({"target": part(last, "ref=", &[']'])["ref=".len()..]})),
        7 => browser("take_screenshot", json!({"scale": "css"})),
        8 => Answer::call("read_file", json!({"path": part(last, "(/", &[')'])[1..]})),
        _ => Answer::text("It works."),
    }
}

#[tokio::test]
#[ignore = "needs Chromium and @playwright/mcp"]
async fn the_agent_opens_a_page_that_it_built_clicks_and_sees_the_screenshot() {
    let mut site = Site::new(async |call| agent(&call)).await;
    let recipe: Value = serde_saphyr::from_str(&part(RECIPE, "yaml\n", &['`'])["yaml".len()..]).unwrap();
    site.config["tools"]["read_paths"] = recipe["tools"]["read_paths"].clone();
    site.config["mcp_servers"] = recipe["mcp_servers"].clone();
    fs::create_dir(site.home().with_file_name("tenax-browser")).unwrap();

    let loopback_only = site.folder().join("playwright.json");
    let flags = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
    fs::write(&loopback_only, json!({"browser": {"launchOptions": {"args": flags}}}).to_string()).unwrap();
    let server = &mut site.config["mcp_servers"]["playwright"];
    server["trusted"] = true.into();
    if let Ok(venv) = env::var("TENAX_TEST_VENV") {
        server["command"] = format!("{venv}/bin/{}", server["command"].as_str().unwrap()).into();
    }
    let arguments = server["args"].as_array_mut().unwrap();
    arguments.extend([json!("--config"), json!(loopback_only)]);
    arguments.extend(geteuid().is_root().then(|| json!("--no-sandbox")));

    let daemon = site.serve().await;
    site.succeeds(&["send", "Build a page with a button, and try it."]).await;
    let last = site.provider.calls().pop().unwrap();
    assert!(results(&last)[6].contains("Pressed 42"), "{:#?}", results(&last));
    let parts = last.messages().iter().filter_map(|message| message["content"].as_array()).flatten();
    let images =
        parts.filter_map(|part| part["image_url"]["url"].as_str()?.strip_prefix("data:image/png;base64,"));
    let sizes: Vec<_> = images.map(|image| image_size(&BASE64_STANDARD.decode(image).unwrap())).collect();
    assert_eq!(sizes, [Some((1280, 720)); 2], "the screenshot comes with its call, and again from its file");
    assert!(!last.raw.contains("run_code"));
    assert!(daemon.end(Signal::TERM).await.success());
    assert!(RECIPE.contains(part(include_str!("../../../../.ci/run"), "@playwright/mcp@", &['\n'])));
}
