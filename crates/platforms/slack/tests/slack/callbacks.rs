use jiff::Timestamp;
use serde_json::json;
use tenax_adapter::ConnectionError;
use tenax_slack::fake::{FakeSlack, signature};

use crate::run::Run;

/// Returns the status and the body of the answer.
async fn post(run: &Run, second: i64, signature: &str, body: &str) -> (u16, String) {
    let url = format!("{}/webhooks/slack", run.base_url).parse().expect("a URL");
    let request = tenax_net::client(&url).await.expect("a client").post(url).body(body.to_owned());
    let signed = request.header("x-slack-request-timestamp", second).header("x-slack-signature", signature);
    let answer = signed.send().await.expect("an answer");
    (answer.status().as_u16(), answer.text().await.expect("a body"))
}

async fn post_signed(run: &Run, second: i64, body: &str) -> (u16, String) {
    post(run, second, &signature(second, body), body).await
}

fn now() -> i64 {
    Timestamp::now().as_second()
}

fn event() -> String {
    let ts = format!("{}.000100", now());
    json!({ "event": { "type": "message", "channel": "D1", "user": "U1", "text": "hello", "ts": ts } })
        .to_string()
}

#[tokio::test]
async fn the_challenge_is_echoed() {
    let fake = FakeSlack::start().await;
    let run = Run::by_http(&fake).await;
    let answer = post_signed(&run, now(), r#"{"type":"url_verification","challenge":"<c>"}"#).await;
    assert_eq!(answer, (200, r#"{"challenge":"<c>"}"#.to_owned()));
}

#[tokio::test]
async fn only_a_fresh_signature_of_the_very_body_is_taken() {
    let fake = FakeSlack::start().await;
    let (run, event, now) = (Run::by_http(&fake).await, event(), now());
    for wrong in ["", "v0=", &signature(now, "another body"), &signature(now - 1, &event)] {
        assert_eq!(post(&run, now, wrong, &event).await.0, 401, "{wrong}");
    }
    for second in [now - 400, now + 400, i64::MIN, i64::MAX] {
        assert_eq!(post_signed(&run, second, &event).await.0, 401, "{second}");
    }
    assert_eq!(run.inbox.record().events, []);
    assert_eq!(post_signed(&run, now, &event).await.0, 200);
    assert_eq!(run.inbox.texts(), ["hello"]);
}

#[tokio::test]
async fn a_body_that_is_malformed_or_too_large_is_refused() {
    let fake = FakeSlack::start().await;
    let run = Run::by_http(&fake).await;
    for (body, status) in
        [("{", 400), ("payload=%7B", 400), (&" ".repeat((2 << 20) + 1), 413), ("ssl_check=1", 200)]
    {
        assert_eq!(post_signed(&run, now(), body).await.0, status);
    }
}

#[tokio::test]
async fn what_is_not_stored_is_turned_away_and_the_gateway_is_told() {
    let fake = FakeSlack::start().await;
    let run = Run::by_http(&fake).await;
    run.inbox.change(|record| record.is_full = true);
    assert_eq!(post_signed(&run, now(), &event()).await.0, 503);
    assert!(
        matches!(run.failure().await, ConnectionError::Transient(why) if why.contains("could not store"))
    );
}

#[tokio::test]
async fn socket_mode_serves_no_route() {
    let fake = FakeSlack::start().await;
    assert_eq!(post_signed(&Run::by_socket(&fake).await, now(), &event()).await.0, 404);
}
