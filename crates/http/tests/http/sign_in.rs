use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use futures::{FutureExt, stream};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use reqwest::{Method, RequestBuilder};
use serde_json::json;
use tenax_http::Routes;
use tenax_testkit::{Setup, Stage};

use crate::server::{Server, TOKEN, expect, refused};

const DAY: Duration = Duration::from_secs(24 * 3600);

async fn new_code(server: &Server) -> String {
    let link = expect(201, server.request(Method::POST, "/api/sign-in-links")).await;
    link["path"].as_str().unwrap().strip_prefix("/sign-in#").unwrap().to_owned()
}

fn redeem(server: &Server, code: &str, origin: &str) -> RequestBuilder {
    server.without_token(Method::POST, "/sign-in").header("Origin", origin).json(&json!({ "code": code }))
}

async fn set_cookie(request: RequestBuilder) -> String {
    let response = request.send().await.unwrap().error_for_status().unwrap();
    response.headers()["set-cookie"].to_str().unwrap().to_owned()
}

async fn sign_in(server: &Server) -> String {
    let line = set_cookie(redeem(server, &new_code(server).await, &server.url)).await;
    line.split_once(';').unwrap().0.to_owned()
}

async fn status(server: &Server, path: &str, cookie: &str) -> u16 {
    server.without_token(Method::GET, path).header("Cookie", cookie).send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn a_link_works_once_and_for_ten_minutes() {
    let server = Server::start().await;
    let (used, late) = (new_code(&server).await, new_code(&server).await);
    server.stage.clock.skip(Duration::from_secs(540));
    let cookie = set_cookie(redeem(&server, &used, &server.url)).await;
    assert!(cookie.ends_with("; HttpOnly; SameSite=Strict"), "{cookie}");
    refused(403, "tenax dashboard", redeem(&server, &used, &server.url)).await;
    server.stage.clock.skip(Duration::from_secs(60));
    refused(403, "tenax dashboard", redeem(&server, &late, &server.url)).await;
}

#[tokio::test]
async fn a_sign_in_has_room_only_for_a_code() {
    let server = Server::start().await;
    refused(403, "tenax dashboard", redeem(&server, &"a".repeat(1000), &server.url)).await;
    refused(413, "limit", redeem(&server, &"a".repeat(1024), &server.url)).await;
}

/// Without sockets, of which this would take more than some systems allow.
#[tokio::test]
async fn only_so_many_sign_ins_can_stall_at_once() {
    let stage = Stage::start(Setup::default()).await;
    let routes = TowerToHyperService::new(Routes::new(&stage.gateway, TOKEN.into()).all);
    let begin = || {
        let endless = Body::from_stream(stream::pending::<std::io::Result<String>>());
        let request = Request::post("/sign-in").header("Content-Type", "application/json");
        let mut answer = Box::pin(tokio::task::unconstrained(routes.call(request.body(endless).unwrap())));
        (answer.as_mut().now_or_never().map(|response| response.unwrap().status().as_u16()), answer)
    };
    let mut stalled: Vec<_> = (0..256).map(|_| begin()).collect();
    assert!(stalled.iter().all(|(status, _)| status.is_none()));
    assert_eq!(begin().0, Some(503));
    stalled.pop();
    assert_eq!(begin().0, None);
}

#[tokio::test]
async fn a_cookie_that_came_over_https_goes_back_only_that_way() {
    let server = Server::start().await;
    let request = redeem(&server, &new_code(&server).await, &server.url.replace("http:", "https:"));
    assert!(set_cookie(request).await.ends_with("; Secure"));
}

#[tokio::test]
async fn a_cookie_outlives_a_restart_but_not_thirty_days_or_a_change() {
    let server = Server::start().await;
    let cookie = sign_in(&server).await;
    let server = server.restart().await;
    server.stage.clock.skip(29 * DAY);
    assert_eq!(status(&server, "/", &format!("other=1; {cookie}")).await, 200);
    assert_eq!(status(&server, "/", &cookie.replace('=', "=9")).await, 401);
    server.stage.clock.skip(DAY);
    assert_eq!(status(&server, "/", &cookie).await, 401);
}

#[tokio::test]
async fn a_cookie_opens_the_pages_and_the_api_and_nothing_else() {
    let server = Server::start().await;
    let cookie = sign_in(&server).await;
    for path in
        ["/", "/goals/new", "/goals/active", "/sessions", "/chat/a", "/usage", "/platforms", "/api/status"]
    {
        assert_eq!(
            [status(&server, path, "").await, status(&server, path, &cookie).await],
            [401, 200],
            "{path}"
        );
    }
    for path in ["/metrics", "/v1/models"] {
        assert_eq!(status(&server, path, &cookie).await, 401, "{path}");
    }
    let renewal = server.without_token(Method::POST, "/api/sign-in-links");
    refused(401, "token", renewal.header("Cookie", cookie).header("Origin", &server.url)).await;
}

#[tokio::test]
async fn a_browser_writes_only_from_the_dashboards_own_origin() {
    let server = Server::start().await;
    let (cookie, neighbour) = (sign_in(&server).await, "http://127.0.0.1:1");
    let write =
        || server.without_token(Method::POST, "/api/sessions").header("Cookie", &cookie).json(&json!({}));
    for request in [
        write(),
        write().header("Origin", neighbour),
        write().header("Origin", "null"),
        write().header("Origin", &server.url).header("Sec-Fetch-Site", "same-site"),
        redeem(&server, &new_code(&server).await, neighbour),
        server.without_token(Method::POST, "/sign-out").header("Origin", neighbour),
    ] {
        refused(403, "own origin", request).await;
    }
    expect(201, write().header("Origin", &server.url)).await;
    expect(201, write().header("Sec-Fetch-Site", "same-origin")).await;
}
