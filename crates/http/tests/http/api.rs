use reqwest::Method;
use serde_json::{Value, json};
use tenax_testkit::Stage;

use crate::server::{Events, Server, expect, refused, wary};

async fn new_session(server: &Server) -> String {
    let session = expect(201, server.request(Method::POST, "/api/sessions").json(&json!({}))).await;
    format!("/api/sessions/{}", session["id"])
}

fn each(page: &Value, field: &str) -> Vec<Value> {
    page["items"].as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

#[tokio::test]
async fn every_documented_route_wants_the_token() {
    let server = Server::start().await;
    let document = server.get("/api/openapi.json").await;
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.len() > 10);
    for (path, methods) in paths {
        for method in methods.as_object().unwrap().keys() {
            let request = server.without_token(method.to_uppercase().parse().unwrap(), path);
            refused(401, "http-token", request.bearer_auth("wrong")).await;
        }
    }
}

#[tokio::test]
async fn a_goal_is_set_controlled_and_read_back() {
    let server = Server::start().await;
    let (stage, session) = (&server.stage, new_session(&server).await);
    let mut changes = Events::open(server.request(Method::GET, "/api/events")).await;
    let goal = json!({"text": "/goal Write a list\ncheck: ls\nbudget: $1", "checks": ["`true`"], "budget": "5 turns"});
    let set = || server.request(Method::PUT, &format!("{session}/goal")).json(&goal);
    let shown = expect(200, set()).await["session"]["goal"].take();
    assert_eq!((&shown["text"], &shown["checks"]), (&json!("Write a list"), &json!(["ls", "true"])));
    assert_eq!(shown["budget"], json!({"turns": 5, "tokens": null, "dollars": 1.0, "seconds": null}));
    refused(409, "/stop", set()).await;

    let call = stage.agent.next().await;
    let paused = server.post(&format!("{session}/goal/pause"), json!({})).await;
    assert_eq!(paused["session"]["goal"]["cause"], "on request");
    server.post(&format!("{session}/goal/resume"), json!({})).await;
    call.run("echo hi");
    stage.play_turn("Listed.", true, "It is there.").await;
    changes.skip_to("achieved").await;

    let mut kinds = each(&server.get(&format!("{session}/messages")).await, "type");
    kinds.reverse();
    let expected =
        "system action notice user action notice action notice assistant tool assistant verdict notice";
    assert_eq!(kinds, expected.split(' ').collect::<Vec<_>>());
    let log = server.get(&format!("{session}/goal/log")).await;
    assert_eq!(
        (each(&log, "outcome"), &log["items"][0]["checks"][0]["passed"]),
        (vec!["done".into()], &true.into())
    );
    assert_eq!(each(&server.get("/api/sessions?state=achieved").await, "busy"), [false]);
    let usage = server.get("/api/usage?days=2").await;
    let judge = usage.as_array().unwrap().iter().find(|row| row["purpose"] == "judge").unwrap();
    assert_eq!(
        (&judge["platform"], &judge["input_tokens"], &judge["dollars"]),
        (&json!("api"), &json!(100), &json!(0.01))
    );

    expect(200, server.request(Method::DELETE, &format!("{session}/goal"))).await;
    refused(409, "No active goal", server.request(Method::POST, &format!("{session}/goal/resume"))).await;

    let kept = server.get(&format!("{session}/goals")).await["items"][0].take();
    assert_eq!((&kept["state"], kept["closed_at"].is_string()), (&json!("achieved"), true));
    assert_eq!(server.get(&format!("/api/goals/{}", kept["id"])).await, kept);
    let history = server.get(&format!("/api/goals/{}/history", kept["id"])).await;
    let actions: Vec<_> = each(&history, "action").into_iter().rev().filter(Value::is_string).collect();
    assert_eq!(actions, ["set", "paused", "resumed"]);
    refused(404, "no goal 7", server.request(Method::GET, "/api/goals/7")).await;
}

#[tokio::test]
async fn a_key_makes_a_send_happen_once_unless_it_was_refused() {
    let server = Server::start().await;
    let send = |chat: &str, text: &str| {
        let request = server.request(Method::POST, &format!("/api/chats/{chat}/messages"));
        request.header("Idempotency-Key", "k1").json(&json!({ "text": text }))
    };
    refused(409, "2M tokens", send("api:a", "/goal Work\nbudget: lots")).await;
    assert_eq!(expect(200, send("api:a", "hello")).await["repeat"], false);
    let _call = server.stage.agent.next().await;
    let again = expect(200, send("api:a", "hello")).await;
    assert_eq!((&again["repeat"], &again["session"]["queued"]), (&json!(true), &json!(0)));
    assert_eq!(expect(200, send("api:b", "hello")).await["repeat"], false);
}

#[tokio::test]
async fn every_command_that_does_nothing_is_a_conflict() {
    let server = Server::start().await;
    let send =
        |text: &str| server.request(Method::POST, "/api/chats/api:a/messages").json(&json!({ "text": text }));
    for (text, cure) in [
        ("/subgoal Test it", "No active goal"),
        ("/check true", "No active goal"),
        ("/budget 5 turns", "No active goal"),
        ("/resume nothing", "/sessions"),
    ] {
        refused(409, cure, send(text)).await;
    }
    expect(200, send("/goal Work")).await;
    let _call = server.stage.agent.next().await;
    for (text, cure) in [("/new", "/stop"), ("/resume", "/stop"), ("/check remove 4", "nothing to remove")] {
        refused(409, cure, send(text)).await;
    }
}

#[tokio::test]
async fn an_approval_is_answered_by_its_own_id() {
    let server = Server::on(Stage::start(wary()).await).await;
    let mut changes = Events::open(server.request(Method::GET, "/api/events")).await;
    server.say("api:a", "make it").await;
    server.stage.agent.next().await.run("touch made");
    let (_, session) = changes.skip_to("touch made").await;
    assert_eq!(each(&server.get("/api/sessions?state=approval").await, "id"), [session["id"].clone()]);

    let path = format!("/api/sessions/{}/approval", session["id"]);
    refused(
        409,
        "no longer open",
        server.request(Method::POST, &path).json(&json!({"id": 1.0, "choice": "deny"})),
    )
    .await;
    server.post(&path, json!({"id": session["approval"]["id"], "choice": "approve"})).await;
    server.stage.agent.next().await;
    assert!(server.stage.workspace().join("made").exists());
}

#[tokio::test]
async fn pages_leave_nothing_out_and_repeat_nothing() {
    let server = Server::start().await;
    for name in ["a", "b", "c", "d"] {
        server.say(&format!("api:{name}"), "/status").await;
    }
    let first = server.get("/api/sessions?limit=2&platform=api").await;
    let last = server.get(&format!("/api/sessions?limit=2&before={}", first["next"])).await;
    assert_eq!([each(&first, "chat"), each(&last, "chat")].concat(), ["api:d", "api:c", "api:b", "api:a"]);
    assert_eq!(last["next"], Value::Null);
}

#[tokio::test]
async fn what_cannot_be_done_is_explained() {
    let server = Server::start().await;
    let left = server.say("api:a", "hello").await["session"]["id"].take();
    server.say("api:a", "/stop").await;
    server.say("api:a", "/new").await;
    let send =
        |path: &str, body: Value| server.request(Method::POST, &format!("/api/{path}/messages")).json(&body);
    refused(409, "/resume", send(&format!("sessions/{left}"), json!({"text": "hi"}))).await;
    refused(404, "no session 1", send("sessions/1", json!({"text": "hi"}))).await;
    refused(404, "`telegram`", send("chats/telegram:1", json!({"text": "hi"}))).await;
    refused(404, "telegram:12345", send("chats/nameless", json!({"text": "hi"}))).await;
    refused(422, "`text`", send("chats/api:a", json!({"txet": "hi"}))).await;
    refused(413, "1 MB", send("chats/api:a", json!({"text": "x".repeat((1 << 20) + 1)}))).await;
    refused(400, "1 to 200", server.request(Method::GET, "/api/sessions?limit=201")).await;
    refused(405, "Allow", server.request(Method::PATCH, "/api/sessions")).await;
}
