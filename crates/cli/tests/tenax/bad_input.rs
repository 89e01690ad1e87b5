use serde_json::json;
use tenax_telegram::fake::FakeTelegram;

use crate::site::{Site, get};

#[track_caller]
fn names(said: &str, cause: &str, cure: &str) {
    assert!(said.contains(cause) && said.contains(cure), "{said}");
}

#[tokio::test]
async fn no_model_and_no_terminal() {
    let mut site = Site::polite().await;
    site.config = json!({});
    names(&site.fails(&["goal", "Work"]).await, "model", "OPENROUTER_API_KEY");
}

#[tokio::test]
async fn a_wrong_key_which_is_never_repeated() {
    let mut site = Site::polite().await;
    site.config["model"]["api_key"] = "sk-wrong-0123456789".into();
    let said = site.fails(&["goal", "Work"]).await;
    names(&said, "401", "api_key");
    assert!(!said.contains("sk-wrong-0123456789"));
}

#[tokio::test]
async fn a_mistyped_config() {
    let mut site = Site::polite().await;
    site.config["goals"] = json!({"max_turn": 5});
    names(&site.fails(&["serve"]).await, "unknown key `max_turn`", "did you mean `max_turns`");
    site.config["goals"] = json!({"max_tokens": "lots"});
    names(&site.fails(&["serve"]).await, "goals.max_tokens", "500k");
    site.config["goals"] = json!({"max_cost": 5});
    names(&site.fails(&["serve"]).await, "the price of agent is not known", "`price`");
}

#[tokio::test]
async fn a_second_daemon_on_the_same_home_or_port() {
    let (site, mut other) = (Site::polite().await, Site::polite().await);
    let first = site.serve().await;
    names(&site.fails(&["serve"]).await, "another Tenax is already using", "TENAX_HOME");
    other.config["http"]["listen"] = first.url.trim_start_matches("http://").into();
    names(&other.fails(&["serve"]).await, "in use", "http.listen");
}

#[tokio::test]
async fn a_wrong_token_takes_down_only_its_platform() {
    let (mut site, telegram) = (Site::polite().await, FakeTelegram::start().await);
    site.config["platforms"] = json!({
        "telegram": {"token": "123456:wrong-wrong-wrong", "api_url": telegram.api_url()},
        "webhook": {"routes": {"ci": {"verify": "bearer", "secret": "0123456789abcdef", "prompt": "Hi"}}},
    });
    let mut daemon = site.serve().await;
    names(&daemon.logs("ERROR").await, "token", "BotFather");
    daemon.logs("connected").await;

    let (status, readiness) = get(format!("{}/readyz", daemon.url), None).await;
    let readiness: serde_json::Value = readiness.parse().unwrap();
    let states = ["telegram", "webhook"].map(|name| readiness["platforms"][name]["state"].as_str().unwrap());
    assert_eq!((status, states), (503, ["failed", "connected"]));
    assert!(!daemon.log.concat().contains("wrong-wrong"));
}

#[tokio::test]
async fn a_route_whose_results_would_go_nowhere_or_whose_tool_is_mistyped() {
    for (key, value, cause, cure) in [
        ("deliver", json!("slack:C123"), "slack is not on", "deliver elsewhere"),
        ("tools", json!(["shel"]), "`shel`", "the tools are shell"),
    ] {
        let mut site = Site::polite().await;
        let route = json!({"verify": "bearer", "secret": "0123456789abcdef", "prompt": "Hi", key: value});
        site.config["platforms"] = json!({"webhook": {"routes": {"ci": route}}});
        let mut daemon = site.serve().await;
        names(&daemon.logs("webhook stays off: platforms.webhook.routes.ci").await, cause, cure);
        names(&site.fails(&["status"]).await, "webhook: failed", cure);
        assert_eq!(get(format!("{}/readyz", daemon.url), None).await.0, 503);
    }
}

#[tokio::test]
async fn an_mcp_server_that_is_not_there() {
    let mut site = Site::polite().await;
    // It is bound, so no other test gets it, and does not listen.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    site.config["mcp_servers"]["calc"]["url"] = format!("http://{}", socket.local_addr().unwrap()).into();
    names(&site.serve().await.logs("did not start").await, "start: Connection refused", "mcp_servers.calc");
}
