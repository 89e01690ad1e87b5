//! The cap on a listener's connections.

use std::net::{Ipv4Addr, SocketAddr};

use axum::Router;
use axum::body::Body;
use axum::routing::{get, post};
use futures::{StreamExt, stream};
use tenax_http::Listener;
use tenax_testkit::soon;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_util::sync::CancellationToken;

const MOST: usize = 4;
const HELLO: &str = "GET /hello HTTP/1.1\r\nHost: a\r\n\r\n";
const STREAM: &str = "GET /stream HTTP/1.1\r\nHost: a\r\n\r\n";

async fn serve() -> SocketAddr {
    let endless = || stream::iter([std::io::Result::Ok("begun")]).chain(stream::pending());
    let routes = Router::new()
        .route("/hello", get(async || "hello"))
        .route("/echo", post(async |body: String| body))
        .route("/stream", get(async move || Body::from_stream(endless())));
    let listener = Listener::bind((Ipv4Addr::LOCALHOST, 0).into(), "the test").await.unwrap();
    let address = listener.address();
    tokio::spawn(listener.with_most_connections(MOST).serve(routes, CancellationToken::new()));
    address
}

async fn send(address: SocketAddr, request: &str) -> TcpStream {
    let mut client = TcpStream::connect(address).await.unwrap();
    client.write_all(request.as_bytes()).await.unwrap();
    client
}

/// Reads until `words` have come, and returns all that was read.
async fn read_until(client: &mut TcpStream, words: &str) -> String {
    let mut read = String::new();
    while !read.contains(words) {
        read.push(
            soon(words, client.read_u8()).await.unwrap_or_else(|_| panic!("it ended after {read:?}")).into(),
        );
    }
    read
}

#[tokio::test]
async fn connections_that_wait_for_their_client_give_way_to_a_request() {
    let slow_body = "POST /echo HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf";
    for sent in ["", "GET /hello HT", HELLO, slow_body] {
        let address = serve().await;
        let mut busy = send(address, STREAM).await;
        read_until(&mut busy, "begun\r\n").await;
        let mut idle = Vec::new();
        for _ in 0..3 * MOST {
            idle.push(send(address, sent).await);
        }
        read_until(&mut send(address, HELLO).await, "\r\n\r\nhello").await;
        soon("the oldest to be closed", idle[0].read_to_end(&mut Vec::new())).await.ok();
        assert!(busy.try_read(&mut [0]).is_err(), "the stream was closed for {sent:?}");
    }
}

#[tokio::test]
async fn when_all_are_busy_the_next_is_told_so_until_there_is_room() {
    let address = serve().await;
    let mut busy = Vec::new();
    for _ in 0..MOST {
        let mut client = send(address, STREAM).await;
        read_until(&mut client, "begun").await;
        busy.push(client);
    }
    let refusal = read_until(&mut send(address, HELLO).await, "ulimit").await;
    assert!(refusal.starts_with("HTTP/1.1 503") && refusal.contains("All 4 connections"), "{refusal}");

    busy.pop();
    let is_served = async || read_until(&mut send(address, HELLO).await, "\r\n").await.contains("200");
    soon("room", async { while !is_served().await {} }).await;
}
