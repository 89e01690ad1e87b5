use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use futures::{FutureExt, stream};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tenax_http::Routes;
use tenax_testkit::{Setup, Stage, soon};

use crate::server::{Events, Server, TOKEN, expect, refused};

const DAY: Duration = Duration::from_secs(24 * 3600);
const FIREFOX: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";

async fn new_code(server: &Server) -> String {
    let link = expect(201, server.request(Method::POST, "/api/sign-in-links")).await;
    link["path"].as_str().unwrap().strip_prefix("/sign-in#").unwrap().to_owned()
}

fn redeem(server: &Server, code: &str) -> RequestBuilder {
    server
        .without_token(Method::POST, "/sign-in")
        .header("User-Agent", FIREFOX)
        .json(&json!({ "code": code }))
}

async fn sign_in(server: &Server) -> String {
    expect(200, redeem(server, &new_code(server).await)).await["secret"].as_str().unwrap().to_owned()
}

fn as_browser(server: &Server, secret: &str, method: Method, path: &str) -> RequestBuilder {
    server.without_token(method, path).header("X-Tenax-Sign-In", secret)
}

async fn status_of(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

async fn status(server: &Server, path: &str, secret: &str) -> u16 {
    status_of(as_browser(server, secret, Method::GET, path)).await
}

/// Opens both event streams, and returns a future that waits for the server to close them.
async fn open_streams(server: &Server, secret: &str) -> impl Future<Output = ()> + use<> {
    let mut streams = Vec::new();
    for path in ["/api/events", "/api/chats/api:a/events"] {
        let response = as_browser(server, secret, Method::GET, path).send().await.unwrap();
        streams.push(response.error_for_status().unwrap());
    }
    async {
        for stream in streams {
            assert!(soon("a stream to end", stream.text()).await.unwrap().contains("event: ready"));
        }
    }
}

#[tokio::test]
async fn a_link_works_once_and_for_ten_minutes_and_sets_no_cookie() {
    let server = Server::start().await;
    let (used, late) = (new_code(&server).await, new_code(&server).await);
    server.stage.clock.skip(Duration::from_secs(540));
    let response = redeem(&server, &used).send().await.unwrap();
    assert_eq!((response.status().as_u16(), response.headers().get("set-cookie")), (200, None));
    refused(403, "tenax dashboard", redeem(&server, &used)).await;
    server.stage.clock.skip(Duration::from_secs(60));
    refused(403, "tenax dashboard", redeem(&server, &late)).await;
}

#[tokio::test]
async fn a_sign_in_has_room_only_for_a_code() {
    let server = Server::start().await;
    refused(403, "tenax dashboard", redeem(&server, &"a".repeat(1000))).await;
    refused(413, "limit", redeem(&server, &"a".repeat(1024))).await;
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
async fn a_sign_in_outlives_a_restart_but_not_thirty_days() {
    let server = Server::start().await;
    let secret = sign_in(&server).await;
    let server = server.restart().await;
    server.stage.clock.skip(29 * DAY);
    assert_eq!(status(&server, "/", &secret).await, 200);
    assert_eq!(status(&server, "/", &format!("{secret}0")).await, 401);
    let closed = open_streams(&server, &secret).await;
    server.stage.clock.skip(DAY);
    closed.await;
    assert_eq!(status(&server, "/", &secret).await, 401);
    assert_eq!(server.get("/api/sign-ins").await, json!([]));
}

#[tokio::test]
async fn a_sign_in_opens_the_pages_and_the_api_and_nothing_else() {
    let server = Server::start().await;
    let secret = sign_in(&server).await;
    for path in
        ["/", "/goals/new", "/sessions", "/chat/a", "/usage", "/platforms", "/sign-ins", "/api/status"]
    {
        let statuses = [status(&server, path, "").await, status(&server, path, &secret).await];
        assert_eq!(statuses, [401, 200], "{path}");
    }
    for path in ["/metrics", "/v1/models"] {
        assert_eq!(status(&server, path, &secret).await, 401, "{path}");
    }
    refused(401, "token", as_browser(&server, &secret, Method::POST, "/api/sign-in-links")).await;
}

#[tokio::test]
async fn a_navigation_gets_the_same_empty_shell_at_every_address() {
    let server = Server::start().await;
    let id = server.say("api:a", "/goal Keep this private").await["session"]["id"].take();
    let mut shells = Vec::new();
    for path in ["/", &format!("/sessions/{id}"), "/sessions/1", "/sign-ins"] {
        let response = server.without_token(Method::GET, path).header("Accept", "text/html,*/*").send().await;
        shells.push(response.unwrap().error_for_status().unwrap().text().await.unwrap());
    }
    assert!(shells.iter().all(|shell| *shell == shells[0] && !shell.contains("private")), "{shells:?}");
}

#[tokio::test]
async fn signing_out_revokes_one_browser_and_closes_only_its_streams() {
    let server = Server::start().await;
    let (leaving, staying) = (sign_in(&server).await, sign_in(&server).await);
    let closed = open_streams(&server, &leaving).await;
    let mut open = Events::open(as_browser(&server, &staying, Method::GET, "/api/events")).await;
    assert_eq!(status_of(as_browser(&server, &leaving, Method::POST, "/sign-out")).await, 204);
    closed.await;
    server.say("api:a", "/goal Tidy up").await;
    open.skip_to("Tidy up").await;

    let server = server.restart().await;
    assert_eq!([status(&server, "/", &leaving).await, status(&server, "/", &staying).await], [401, 200]);
}

#[tokio::test]
async fn the_owner_lists_sign_ins_and_ends_one_or_all() {
    let server = Server::start().await;
    let older = sign_in(&server).await;
    server.stage.clock.skip(DAY);
    let (newer, unused) = (sign_in(&server).await, new_code(&server).await);
    let listed = expect(200, as_browser(&server, &newer, Method::GET, "/api/sign-ins")).await;
    let column = |name| listed.as_array().unwrap().iter().map(|it| it[name].clone()).collect::<Value>();
    assert_eq!(column("current"), json!([true, false]));
    assert_eq!(column("browser"), json!(["Firefox on Linux", "Firefox on Linux"]));

    let closed = open_streams(&server, &older).await;
    let end =
        || server.request(Method::DELETE, &format!("/api/sign-ins/{}", listed[1]["id"].as_str().unwrap()));
    assert_eq!(status_of(end()).await, 204);
    closed.await;
    refused(404, "no such sign-in", end()).await;
    assert_eq!([status(&server, "/", &older).await, status(&server, "/", &newer).await], [401, 200]);

    let closed = open_streams(&server, &newer).await;
    assert_eq!(status_of(server.request(Method::DELETE, "/api/sign-ins")).await, 204);
    closed.await;
    assert_eq!(status(&server, "/", &newer).await, 401);
    refused(403, "tenax dashboard", redeem(&server, &unused)).await;
}

#[tokio::test]
async fn signing_in_again_replaces_a_browsers_sign_in_but_a_bad_link_leaves_it() {
    let server = Server::start().await;
    let secret = sign_in(&server).await;
    refused(403, "tenax dashboard", redeem(&server, "bad").header("X-Tenax-Sign-In", &secret)).await;
    assert_eq!(status(&server, "/", &secret).await, 200);
    expect(200, redeem(&server, &new_code(&server).await).header("X-Tenax-Sign-In", &secret)).await;
    assert_eq!(status(&server, "/", &secret).await, 401);
    assert_eq!(server.get("/api/sign-ins").await.as_array().unwrap().len(), 1);
}
