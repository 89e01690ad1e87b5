//! What chats that send photos do to the memory, and to the other chats.

use std::cell::Cell;
use std::net::Ipv4Addr;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::routing::post;
use futures::StreamExt;
use futures::future::{join, join_all};
use serde_json::json;
use tokio::net::TcpListener;

use crate::megabytes;
use crate::rig::{PEOPLE, Rig};

const CHATS: usize = 8;
const PHOTOS_EACH: usize = 15;

pub async fn measure() {
    println!("Photos: {CHATS} chats send {PHOTOS_EACH} of 3 MB each, while others ask for /goal status");
    let mut rig = Rig::new().await;
    rig.config["model"]["base_url"] = start_provider().await.into();
    let daemon = rig.start().await;
    rig.turn(PEOPLE).await;

    let is_over = Cell::new(false);
    let photos = async {
        join_all((1..=CHATS).map(async |person| {
            for _ in 0..PHOTOS_EACH {
                rig.time(person, "Reply", || rig.telegram.people.send_photo(person)).await;
            }
        }))
        .await;
        is_over.set(true);
    };
    let others = async {
        let mut waits = Vec::new();
        // Each is asked by another person, since the bot paces its messages to one.
        for person in (CHATS + 1..PEOPLE).cycle().take_while(|_| !is_over.get()) {
            waits.push(rig.ask(person, "/goal status", "goal").await);
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        waits
    };
    let ((), mut waits) = join(photos, others).await;
    waits.sort();
    println!("  {:32} {}", "memory, at its peak", megabytes(daemon.footprint().peak_kb));
    for (name, percent) in [("median", 50), ("99th percentile", 99), ("longest", 100)] {
        println!("  {:32} {:.1?}", format!("/goal status, {name}"), waits[(waits.len() - 1) * percent / 100]);
    }
}

/// Starts a provider that reads each request to its end without parsing it, which would hold up the measuring.
async fn start_provider() -> String {
    let answer = async |request: Body| {
        request.into_data_stream().count().await;
        let reply =
            json!({"choices": [{"index": 0, "delta": {"content": "Reply."}, "finish_reason": "stop"}]});
        ([("content-type", "text/event-stream")], format!("data: {reply}\n\ndata: [DONE]\n\n"))
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(listener, Router::new().route("/v1/chat/completions", post(answer))).into_future(),
    );
    url
}
