//! `tenax login` and `tenax logout`, with the test in the part of the user and the browser.

mod chatgpt;
mod fake_openai;
mod mcp;

use std::process::Stdio;

use tenax_testkit::soon;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};
use url::Url;

use crate::site::Site;

/// A `tenax login` that has printed its address.
struct SignIn {
    process: Child,
    lines: Lines<BufReader<ChildStdout>>,
    address: Url,
}

impl SignIn {
    async fn begin(site: &Site, arguments: &[&str]) -> Self {
        let mut command = site.command(&[&["login"], arguments].concat());
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        while let Some(line) = soon("the address", lines.next_line()).await.unwrap() {
            if line.starts_with("http://127.0.0.1:") {
                return Self { process, lines, address: line.parse().unwrap() };
            }
        }
        panic!("it printed no address: {:?}", process.wait_with_output().await);
    }

    /// Opens the address, and returns where the service sends the browser.
    async fn allow(&self) -> String {
        let browser = tenax_net::client(&self.address).await.unwrap();
        let page = browser.get(self.address.clone()).header("connection", "close").send().await.unwrap();
        assert!(page.status().is_redirection(), "{:?}", page.text().await);
        page.headers()["location"].to_str().unwrap().to_owned()
    }

    async fn paste(&mut self, text: &str) {
        self.process.stdin.as_mut().unwrap().write_all(format!("{text}\r\n").as_bytes()).await.unwrap();
    }

    /// Returns all that it has said since the address, as an error if it failed.
    async fn end(mut self) -> Result<String, String> {
        let mut said = String::new();
        while let Some(line) = soon("the sign-in to end", self.lines.next_line()).await.unwrap() {
            said.extend([line.as_str(), "\n"]);
        }
        let output = self.process.wait_with_output().await.unwrap();
        said.push_str(&String::from_utf8(output.stderr).unwrap());
        if output.status.success() { Ok(said) } else { Err(said) }
    }

    /// Goes through it with a browser on another machine.
    async fn by_pasting(mut self) -> Result<String, String> {
        self.paste(&self.allow().await).await;
        self.end().await
    }
}

/// Changes a stored login, as time would.
fn edit_login(site: &Site, name: &str, pointer: &str, value: impl Into<serde_json::Value>) {
    let path = site.home().join(format!("logins/{name}.json"));
    let mut login: serde_json::Value = std::fs::read_to_string(&path).unwrap().parse().unwrap();
    *login.pointer_mut(pointer).unwrap() = value.into();
    std::fs::write(path, login.to_string()).unwrap();
}

#[tokio::test]
async fn what_has_no_login_is_refused_with_the_reason() {
    let mut site = Site::polite().await;
    site.config["mcp_servers"] = serde_json::json!({
        "local": {"command": "true"},
        "keyed": {"url": site.provider.base_url(), "headers": {"authorization": "Bearer key"}},
        "plain": {"url": site.provider.base_url()},
    });
    for (arguments, reason) in [
        (["login", "../nowhere"], "has none of that name"),
        (["login", "local"], "only a server with a `url`"),
        (["login", "keyed"], "no Authorization"),
        (["login", "plain"], "does not offer OAuth"),
        (["logout", "plain"], "there is no login"),
        (["logout", "chatgpt"], "there is no login"),
    ] {
        let said = site.fails(&arguments).await;
        assert!(said.contains(reason), "{said}");
    }
    assert_eq!(site.succeeds(&["login"]).await, "chatgpt: not signed in\nplain: not signed in\n");
}
