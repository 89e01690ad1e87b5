//! Signing in to the dashboard and out of it, in a real browser and on the command line.

use serde_json::{Value, json};
use tenax_testkit::soon;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;
use tokio::sync::mpsc;

use crate::dashboard::{send, signed_in, site};
use crate::dashboard_browser::Browser;
use crate::site::{Daemon, HTTP_TOKEN, Site, get};

type Headers = Vec<(String, String)>;

/// Serves an empty page on another port of the host, and reports the headers of each request.
async fn neighbour() -> (String, mpsc::UnboundedReceiver<Headers>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, (sender, requests)) =
        (format!("http://{}", listener.local_addr().unwrap()), mpsc::unbounded_channel());
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let sender = sender.clone();
            tokio::spawn(async move {
                let (mut lines, mut headers) = (BufReader::new(&mut stream).lines(), Headers::new());
                while let Some(line) = lines.next_line().await.ok()?.filter(|line| !line.is_empty()) {
                    headers.extend(line.split_once(": ").map(|(name, value)| (name.into(), value.into())));
                }
                if !headers.is_empty() {
                    sender.send(headers).ok();
                }
                let page =
                    "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close\r\n\r\n<p>Next door";
                stream.write_all(page.as_bytes()).await.ok()
            });
        }
    });
    (url, requests)
}

async fn client(daemon: &Daemon) -> &'static reqwest::Client {
    tenax_net::client(&daemon.url.parse().unwrap()).await.unwrap()
}

/// Signs in as the page's script does, and returns the secret.
async fn sign_in(site: &Site, daemon: &Daemon) -> String {
    let link = site.succeeds(&["dashboard"]).await;
    let (url, code) = link.trim().split_once('#').unwrap();
    let request = client(daemon).await.post(url).header("connection", "close").json(&json!({ "code": code }));
    let grant: Value = request.send().await.unwrap().json().await.unwrap();
    grant["secret"].as_str().unwrap().to_owned()
}

async fn opens(daemon: &Daemon, secret: &str) -> bool {
    let request =
        client(daemon).await.get(format!("{}/api/status", daemon.url)).header("connection", "close");
    request.header("X-Tenax-Sign-In", secret).send().await.unwrap().status().is_success()
}

async fn stop(daemon: Daemon) {
    daemon.end(rustix::process::Signal::TERM).await;
}

#[tokio::test]
async fn the_link_is_all_that_is_printed_and_needs_a_daemon() {
    let site = Site::polite().await;
    assert!(site.fails(&["dashboard"]).await.contains("tenax serve"));
    let daemon = site.serve().await;
    let link = site.succeeds(&["dashboard"]).await;
    assert!(link.starts_with(&format!("{}/sign-in#", daemon.url)) && link.lines().count() == 1, "{link}");
}

#[tokio::test]
async fn sign_ins_are_listed_and_ended_with_or_without_a_daemon() {
    let site = Site::polite().await;
    let daemon = site.serve().await;
    let (older, newer) = (sign_in(&site, &daemon).await, sign_in(&site, &daemon).await);
    let listed = site.succeeds(&["dashboard", "sign-ins"]).await;
    let ids: Vec<_> = listed.lines().map(|line| line.split_once('\t').unwrap().0).collect();
    for wrong in ["", ".", "0"] {
        assert!(site.fails(&["dashboard", "sign-out", wrong]).await.contains("tenax dashboard sign-ins"));
    }
    site.succeeds(&["dashboard", "sign-out", &ids[1].to_uppercase()]).await;
    assert_eq!([opens(&daemon, &older).await, opens(&daemon, &newer).await], [false, true]);

    stop(daemon).await;
    assert!(site.succeeds(&["dashboard", "sign-ins"]).await.starts_with(ids[0]));
    site.succeeds(&["dashboard", "sign-out", "--all"]).await;
    assert!(!opens(&site.serve().await, &newer).await);
}

#[tokio::test]
async fn a_new_token_ends_every_sign_in_for_good() {
    let mut site = Site::polite().await;
    let mut daemon = site.serve().await;
    let secret = sign_in(&site, &daemon).await;
    for (token, is_valid) in [(HTTP_TOKEN, true), ("another-token-for-tests", false), (HTTP_TOKEN, false)] {
        stop(daemon).await;
        site.config["http"]["token"] = token.into();
        daemon = site.serve().await;
        assert_eq!(opens(&daemon, &secret).await, is_valid, "{token}");
    }
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_link_signs_in_once_and_signing_out_revokes_it_in_every_tab() {
    let site = Site::polite().await;
    let (daemon, browser) = tokio::join!(site.serve(), Browser::start());
    browser.open(&daemon.url).await;
    browser.sees("tenax dashboard").await;
    let link = site.succeeds(&["dashboard"]).await;
    browser.open(link.trim()).await;
    browser.sees("No goals yet").await;
    let secret = browser.evaluate("localStorage['tenax-sign-in']").await;
    assert!(opens(&daemon, secret.as_str().unwrap()).await);

    let first = browser.open_tab(&format!("{}/schedules", daemon.url)).await;
    browser.sees("Nothing is scheduled").await;
    browser.press("Sessions").await;
    browser.sees("No sessions here yet").await;
    browser.press("Sign out").await;
    browser.sees("Sign in to Tenax").await;
    assert!(!opens(&daemon, secret.as_str().unwrap()).await);
    browser.go("back").await;
    browser.sees("Sign in to Tenax").await;
    browser.switch_to(&first).await;
    browser.sees("Sign in to Tenax").await;
    browser.open(link.trim()).await;
    browser.sees("This link has been used").await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn another_port_of_the_host_is_sent_nothing_that_opens_tenax_and_its_page_cannot_act() {
    let ((site, _calls), (next_door, mut requests)) = tokio::join!(site(), neighbour());
    let (daemon, browser) = signed_in(&site).await;
    send(&site, "/goal Keep this private").await;
    browser.sees("Keep this private").await;
    browser.evaluate(&format!("location.assign('{next_door}/api/events')")).await;
    browser.sees("Next door").await;

    let headers = soon("a request next door", requests.recv()).await.unwrap();
    assert!(!headers.iter().any(|(name, _)| ["Cookie", "Referer"].contains(&name.as_str())), "{headers:?}");
    for (path, status) in [("/", 200), ("/api/sessions", 401), ("/api/events", 401), ("/api/files/1", 401)] {
        let copy = client(&daemon).await.get(format!("{}{path}", daemon.url));
        let copy = headers.iter().fold(copy, |copy, (name, value)| copy.header(name, value));
        let response = copy.send().await.unwrap();
        assert_eq!(response.status(), status, "{path}");
        assert!(!response.text().await.unwrap().contains("private"), "{path}");
    }

    assert_eq!(browser.evaluate("[localStorage.length, document.cookie]").await, json!([0, ""]));
    for (mode, outcome) in [("no-cors", "opaque"), ("cors", "blocked")] {
        for path in ["/api/chats/api:cli/messages", "/sign-out"] {
            let options = json!({"method": "POST", "mode": mode, "credentials": "include",
                "headers": {"Content-Type": "application/json"}, "body": r#"{"text": "/stop"}"#});
            let attempt =
                format!("fetch('{}{path}', {options}).then((it) => it.type, () => 'blocked')", daemon.url);
            assert_eq!(browser.evaluate(&attempt).await, outcome, "{path}");
        }
    }
    let (_, session) = get(format!("{}/api/chats/api:cli", daemon.url), Some(HTTP_TOKEN)).await;
    assert_eq!(session.parse::<Value>().unwrap()["goal"]["state"], "active");
    browser.go("back").await;
    browser.sees("Keep this private").await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_reload_and_the_back_button_keep_the_page_its_place_and_what_was_typed() {
    let (site, _calls) = site().await;
    let (daemon, browser) = signed_in(&site).await;
    browser.press("New goal").await;
    browser.type_into("textarea:focus", "half a thought").await;
    browser.press("Schedules").await;
    browser.sees("Nothing is scheduled").await;
    browser.go("back").await;
    browser.sees("What should be true").await;
    assert_eq!(browser.evaluate("document.querySelector('textarea').value").await, "half a thought");

    send(&site, &format!("/goal {}", "Write a line.\n".repeat(200))).await;
    let (_, session) = get(format!("{}/api/chats/api:cli", daemon.url), Some(HTTP_TOKEN)).await;
    browser.open(&format!("{}/sessions/{}#text", daemon.url, session.parse::<Value>().unwrap()["id"])).await;
    browser.has("#text:focus").await;
    browser.evaluate("scrollTo(0, 300)").await;
    browser.go("refresh").await;
    browser.sees("Live").await;
    assert_eq!(browser.evaluate("scrollY").await, 300);
    assert_eq!(browser.errors().await, json!([]));
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn the_dashboard_ends_another_sign_in_and_closes_when_its_own_is_ended() {
    let site = Site::polite().await;
    let (daemon, browser) = signed_in(&site).await;
    let other = sign_in(&site, &daemon).await;
    browser.press("Sign-ins").await;
    browser.sees("This browser").await;
    browser.press("End").await;
    browser.sees("Signed out: Unknown browser").await;
    assert!(!opens(&daemon, &other).await);

    site.succeeds(&["dashboard", "sign-out", "--all"]).await;
    browser.sees("Sign in to Tenax").await;
}
