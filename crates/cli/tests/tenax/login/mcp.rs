use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Stdio;

use futures::future::join_all;
use rustix::process::Signal;
use serde_json::{Value, json};
use tenax_llm::fake::Answer;
use tenax_testkit::soon;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::{SignIn, edit_login};
use crate::site::{Site, get};

const CURE: &str = "needs a login; run `tenax login notes`";
const NOTE: &str = "Buy milk.";

/// Returns a site whose agent reads the note, the server that has it, and that server's address.
async fn with_server() -> (Site, Child, String) {
    let environment = std::env::var_os("TENAX_TEST_VENV").expect("TENAX_TEST_VENV is set, as .ci/run does");
    let mut python = Command::new(PathBuf::from(environment).join("bin/python"));
    python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tenax/login/oauth_server.py"));
    let mut server = python.stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let url = format!("http://127.0.0.1:{}", soon("its port", lines.next_line()).await.unwrap().unwrap());
    let mut site = Site::new(async |call| match call.after_tool() {
        true => Answer::text(call.last_text()),
        false if call.body["tools"].to_string().contains("notes__read") => {
            Answer::call("notes__read", json!({}))
        }
        false => Answer::text("I have no such tool."),
    })
    .await;
    site.config["mcp_servers"] = json!({"notes": {"url": format!("{url}/mcp"), "trusted": true}});
    (site, server, url)
}

/// Registers a client with a secret at the server, and puts it in the config.
async fn register_by_hand(site: &mut Site, url: &str) {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let registration = json!({
        "redirect_uris": [format!("http://127.0.0.1:{port}/callback")],
        "token_endpoint_auth_method": "client_secret_basic",
        "scope": "notes",
    });
    let request = tenax_net::client(&url.parse().unwrap()).await.unwrap().post(format!("{url}/register"));
    let client: Value = request.json(&registration).send().await.unwrap().json().await.unwrap();
    site.config["mcp_servers"]["notes"]["oauth"] = json!({"client_id": client["client_id"], "client_secret": client["client_secret"], "redirect_port": port});
}

async fn doctor(site: &Site) -> String {
    String::from_utf8(site.run(&["doctor"]).await.stdout).unwrap()
}

async fn ask(site: &Site) -> String {
    site.succeeds(&["send", "What is on my list?"]).await
}

fn expire(site: &Site) {
    edit_login(site, "mcp-notes", "/credentials/token_received_at", 0);
}

#[tokio::test]
#[ignore = "needs Python with the mcp package"]
async fn a_login_reaches_a_running_daemon_is_renewed_and_ends() {
    let (site, _server, url) = with_server().await;
    let mut daemon = site.serve().await;
    daemon.logs(CURE).await;
    assert!(doctor(&site).await.contains(CURE));

    SignIn::begin(&site, &["notes"]).await.by_pasting().await.unwrap();
    let file = site.home().join("logins/mcp-notes.json");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    daemon.logs("the MCP server notes has started").await;
    assert!(ask(&site).await.contains(NOTE));

    // The server ends the login if any of these processes sends a refresh token that another has used.
    expire(&site);
    let mut commands =
        [&["doctor"][..], &["doctor"], &["send", "Again"]].map(|arguments| site.command(arguments));
    for output in join_all(commands.iter_mut().map(|command| command.output())).await {
        let said = String::from_utf8(output.unwrap().stdout).unwrap();
        assert!(said.contains("notes has 1 tool") || said.contains(NOTE), "{said}");
    }
    get(format!("{url}/void?access"), None).await;
    assert!(ask(&site).await.contains(NOTE));
    daemon.end(Signal::KILL).await;
    expire(&site);
    let _daemon = site.serve().await;
    assert!(ask(&site).await.contains(NOTE));

    get(format!("{url}/void?access&refresh"), None).await;
    let said = ask(&site).await;
    assert!(said.contains("needs a login") && !file.exists(), "{said}");
    let again = SignIn::begin(&site, &["notes"]).await;
    assert_eq!(get(again.allow().await, None).await.0, 200);
    again.end().await.unwrap();
    assert!(ask(&site).await.contains(NOTE));

    assert_eq!(get(format!("{url}/void"), None).await.1, "1");
    assert!(site.succeeds(&["logout", "notes"]).await.contains("are revoked"));
    assert_eq!(get(format!("{url}/void"), None).await.1, "0");
    assert!(ask(&site).await.contains("needs a login") && !file.exists());
}

#[tokio::test]
#[ignore = "needs Python with the mcp package"]
async fn a_client_that_was_registered_by_hand_signs_in_for_one_address() {
    let (mut site, _server, url) = with_server().await;
    register_by_hand(&mut site, &url).await;
    SignIn::begin(&site, &["notes"]).await.by_pasting().await.unwrap();
    expire(&site);
    let said = doctor(&site).await;
    assert!(said.contains("notes has 1 tool"), "{said}");

    site.config["mcp_servers"]["notes"]["url"] = format!("{url}/mcp?another").into();
    assert!(doctor(&site).await.contains(CURE));
    site.config["mcp_servers"] = json!({});
    let said = site.succeeds(&["logout", "notes"]).await;
    assert!(said.contains("are revoked"), "{said}");
}

#[tokio::test]
#[ignore = "needs Python with the mcp package"]
async fn a_login_is_revoked_with_the_secret_that_the_config_has_now() {
    let (mut site, _server, url) = with_server().await;
    register_by_hand(&mut site, &url).await;
    SignIn::begin(&site, &["notes"]).await.by_pasting().await.unwrap();
    edit_login(&site, "mcp-notes", "/client_secret", "a secret that has been replaced");
    let said = site.succeeds(&["logout", "notes"]).await;
    assert!(said.contains("are revoked"), "{said}");
    assert_eq!(get(format!("{url}/void"), None).await.1, "0");
}
