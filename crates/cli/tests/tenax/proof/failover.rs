//! A pair on one PostgreSQL, under load. Each test prints how long the chats went without a reply.

use std::net::Ipv4Addr;
use std::time::Instant;

use rustix::process::Signal;
use serde_json::Value;
use tenax_testkit::Postgres;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

use super::crowd::Crowd;
use crate::site::{Daemon, HTTP_TOKEN, get};

struct Pair {
    crowd: Crowd,
    active: Daemon,
    standby: Daemon,
}

impl Pair {
    async fn start(actives_url: String, standbys_url: String) -> Self {
        let mut crowd = Crowd::calm(8, Some(actives_url)).await;
        let active = crowd.start("listening on").await;
        crowd.site.config["database"]["url"] = standbys_url.into();
        let standby = crowd.start("standing by").await;
        assert_eq!([role(&active).await, role(&standby).await], ["active", "standby"]);
        assert_eq!(get(format!("{}/healthz", standby.url), None).await.0, 200);
        assert!(get(format!("{}/api/status", standby.url), Some(HTTP_TOKEN)).await.1.contains("standing by"));
        crowd.talk();
        crowd.gets_replies(50).await;
        Self { crowd, active, standby }
    }

    async fn standby_takes_over(&mut self, after: &str) {
        let began = Instant::now();
        self.standby.logs("listening on").await;
        self.crowd.gets_replies(1).await;
        println!("after {after}, the standby's first reply came in {:.1?}", began.elapsed());
        self.crowd.gets_replies(50).await;
        assert_eq!(role(&self.standby).await, "active");
    }

    async fn old_one_stands_by(&mut self) {
        self.active.logs("standing by").await;
        assert_eq!(role(&self.active).await, "standby");
        self.crowd.gets_replies(50).await;
        self.crowd.disperse().await;
    }
}

async fn role(daemon: &Daemon) -> String {
    let (status, readiness) = get(format!("{}/readyz", daemon.url), None).await;
    let role = readiness.parse::<Value>().unwrap()["role"].as_str().unwrap().to_owned();
    assert!(role == "active" || status == 503);
    assert_eq!(get(format!("{}/readyz/active", daemon.url), None).await.0 == 200, role == "active");
    role
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_standby_carries_on_after_a_kill() {
    let server = Postgres::start().await;
    let mut pair = Pair::start(server.url(), server.url()).await;
    pair.active.signal(Signal::KILL);
    pair.standby_takes_over("a kill").await;
    pair.crowd.disperse().await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_standby_carries_on_after_a_freeze_and_the_old_one_wakes_harmless() {
    let server = Postgres::start().await;
    let mut pair = Pair::start(server.url(), server.url()).await;
    pair.active.signal(Signal::STOP);
    pair.standby_takes_over("a freeze").await;
    pair.active.signal(Signal::CONT);
    pair.old_one_stands_by().await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_standby_carries_on_after_the_active_one_is_cut_off() {
    let (server, cut) = (Postgres::start().await, CancellationToken::new());
    let relayed =
        server.url().replace(&server.port.to_string(), &relay(server.port, cut.clone()).await.to_string());
    let mut pair = Pair::start(relayed, server.url()).await;
    cut.cancel();
    pair.standby_takes_over("a lost connection").await;
    pair.old_one_stands_by().await;
}

/// Passes connections on until `cut`. From then on they stay open and carry nothing.
async fn relay(to_port: u16, cut: CancellationToken) -> u16 {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let (mut far, cut) =
                (TcpStream::connect((Ipv4Addr::LOCALHOST, to_port)).await.unwrap(), cut.clone());
            [&near, &far].into_iter().for_each(|socket| socket.set_nodelay(true).unwrap());
            tokio::spawn(async move {
                if cut.run_until_cancelled(tokio::io::copy_bidirectional(&mut near, &mut far)).await.is_none()
                {
                    std::future::pending().await
                }
            });
        }
    });
    port
}
