use std::time::Duration;

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tenax_adapter::{Adapter, SendError};
use tenax_core::ids::PieceId;
use tenax_core::outbound::{Kind, Piece};
use tenax_testkit::soon;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;

use crate::{DECODED_SECRET, SECRET, deliver, mac, start, webhook};

/// A server that hands each request to the test.
struct Receiver {
    callback: Value,
    requests: mpsc::UnboundedReceiver<(HeaderMap, String, oneshot::Sender<Response>)>,
    _server: AbortOnDropHandle<()>,
}

impl Receiver {
    async fn start() -> Self {
        let (sender, requests) = mpsc::unbounded_channel();
        let routes = Router::new().fallback(async move |headers: HeaderMap, body: String| {
            let (answer, answered) = oneshot::channel();
            sender.send((headers, body, answer)).unwrap();
            answered.await.unwrap()
        });
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let callback = callback_at(&listener);
        let server = tokio::spawn(async { axum::serve(listener, routes).await.unwrap() });
        Self { callback, requests, _server: AbortOnDropHandle::new(server) }
    }

    /// Verifies the next request, and gives its id and its body.
    async fn answer(&mut self, response: impl IntoResponse) -> (String, Value) {
        let (headers, body, answer) = soon("a callback", self.requests.recv()).await.unwrap();
        let [id, time, signature] =
            ["id", "timestamp", "signature"].map(|name| headers[format!("webhook-{name}")].to_str().unwrap());
        let expected = BASE64_STANDARD.encode(mac(DECODED_SECRET, &format!("{id}.{time}.{body}")));
        assert_eq!(signature, format!("v1,{expected}"));
        answer.send(response.into_response()).unwrap();
        (id.to_owned(), serde_json::from_str(&body).unwrap())
    }
}

fn callback_at(listener: &TcpListener) -> Value {
    json!({ "url": format!("http://{}/SESAME", listener.local_addr().unwrap()), "secret": SECRET })
}

async fn failure(callback: Value) -> SendError {
    let piece = Piece { id: PieceId(1), text: "Done.".into(), kind: Kind::Reply, silent: false };
    let webhook = webhook(json!({ "prompt": "Go", "callback": callback }));
    let error = webhook.send("hook/1", &piece).await.unwrap_err();
    assert!(!error.to_string().contains("SESAME"), "{error}");
    error
}

#[tokio::test]
async fn a_goals_results_arrive_signed_whole_and_in_order_despite_a_failure() {
    let mut receiver = Receiver::start().await;
    let stage = start(json!({ "prompt": "/goal Go", "callback": receiver.callback })).await;
    let (_, receipt) = deliver(&stage, json!({})).await;
    let reply = "**漢** <b> \"😀\"\n".repeat(1000) + "end";
    stage.play_turn(&reply, true, "it went").await;

    let first = receiver.answer(StatusCode::BAD_GATEWAY).await;
    assert_eq!(first.1, json!({ "type": "reply", "route": "hook", "chat": receipt["chat"], "text": reply }));
    assert_eq!(receiver.answer(StatusCode::NO_CONTENT).await, first);
    let (id, notice) = receiver.answer(StatusCode::OK).await;
    assert!(id != first.0 && notice["type"] == "notice", "{notice}");
    assert!(notice["text"].as_str().unwrap().starts_with("✓ Goal achieved: it went"), "{notice}");
}

#[tokio::test]
async fn a_refusal_tells_the_outbox_what_to_do() {
    let mut receiver = Receiver::start().await;
    let mut refuse = async |status, header| {
        let response = (StatusCode::from_u16(status).unwrap(), [header]);
        tokio::join!(failure(receiver.callback.clone()), receiver.answer(response)).0
    };
    for (asked, seconds) in [("7", 7), ("0", 1), ("soon", 5), ("Tue, 31 Dec 2999 23:59:59 GMT", 3600)] {
        let expected = SendError::RateLimited { wait: Duration::from_secs(seconds), whole_platform: false };
        assert_eq!(refuse(429, ("retry-after", asked)).await, expected);
    }
    let elsewhere = ("location", "/elsewhere");
    assert!(matches!(refuse(307, elsewhere).await, SendError::Transient(why) if why.contains("redirect")));
    assert!(matches!(refuse(401, elsewhere).await, SendError::Transient(why) if why.contains("secret")));
    assert!(matches!(refuse(400, elsewhere).await, SendError::Permanent(_)));
    assert!(matches!(refuse(410, elsewhere).await, SendError::Unreachable(_)));
}

#[tokio::test]
async fn a_broken_connection_may_have_delivered_and_a_refused_one_has_not() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let callback = callback_at(&listener);
    let (broken, ()) = tokio::join!(failure(callback.clone()), async { drop(listener.accept().await) });
    assert!(matches!(broken, SendError::Uncertain(_)), "{broken:?}");

    // Bound and not listening, so that no other test can be given the port.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}/SESAME", closed.local_addr().unwrap());
    let refused = failure(json!({ "url": url, "secret": SECRET })).await;
    assert!(matches!(refused, SendError::Transient(why) if why.contains("routes.hook.callback")));
}

#[tokio::test]
async fn a_date_to_wait_for_is_read_by_the_receivers_clock() {
    let mut receiver = Receiver::start().await;
    let dates = [("date", "Mon, 01 Jan 2001 00:00:00 GMT"), ("retry-after", "Mon, 01 Jan 2001 00:01:30 GMT")];
    let refusal = (StatusCode::TOO_MANY_REQUESTS, dates);
    let (error, _) = tokio::join!(failure(receiver.callback.clone()), receiver.answer(refusal));
    assert_eq!(error, SendError::RateLimited { wait: Duration::from_secs(90), whole_platform: false });
}
