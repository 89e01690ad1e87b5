//! A daemon that loses PostgreSQL while it starts.

use std::net::Ipv4Addr;
use std::sync::Arc;

use tenax_testkit::Postgres;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

use super::crowd::Crowd;

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn it_stands_by_at_whichever_step_the_server_is_lost() {
    let (server, mut crowd) = (Postgres::start().await, Crowd::calm(1, None).await);
    for database in ["a new database", "an existing one"] {
        for requests in 0.. {
            let port = relay(server.port, requests).await;
            let url = server.url().replace(&server.port.to_string(), &port.to_string());
            crowd.site.config["database"]["url"] = url.into();
            let daemon = crowd.start(" on http://").await;
            if daemon.log.last().unwrap().contains("listening on") {
                println!("a start on {database} takes {requests} requests");
                break;
            }
            assert!(daemon.log.last().unwrap().contains("standing by"));
        }
    }
}

/// Passes on this many requests in all. From then on it closes each connection that brings another.
async fn relay(to_port: u16, requests: usize) -> u16 {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
    let (port, allowed) = (listener.local_addr().unwrap().port(), Arc::new(Semaphore::new(requests)));
    tokio::spawn(async move {
        while let Ok((near, _)) = listener.accept().await {
            let far = TcpStream::connect((Ipv4Addr::LOCALHOST, to_port)).await.unwrap();
            tokio::spawn(pass_on(near, far, allowed.clone()));
        }
    });
    port
}

async fn pass_on(mut near: TcpStream, mut far: TcpStream, allowed: Arc<Semaphore>) {
    [&near, &far].into_iter().for_each(|socket| socket.set_nodelay(true).unwrap());
    let ((mut from_daemon, mut to_daemon), (mut from_server, mut to_server)) = (near.split(), far.split());
    let requests = async {
        let mut request = vec![0; 1 << 16];
        loop {
            let length = from_daemon.read(&mut request).await.ok().filter(|length| *length > 0)?;
            allowed.try_acquire().ok()?.forget();
            to_server.write_all(&request[..length]).await.ok()?;
        }
    };
    tokio::select! {
        None::<()> = requests => {}
        _ = tokio::io::copy(&mut from_server, &mut to_daemon) => {}
    }
}
