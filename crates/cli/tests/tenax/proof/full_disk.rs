//! A limit on the size of the daemon's files stands in for a full disk, since it needs no root.

use rustix::process::{Resource, Rlimit, prlimit};
use serde_json::json;
use tenax_llm::fake::Answer;
use tenax_telegram::fake::{FakeTelegram, TOKEN};
use tokio::process::Command;

use super::crowd::Crowd;
use crate::site::{Daemon, Site, get, verdict};

fn limit_files(daemon: &Daemon, bytes: Option<u64>) {
    prlimit(Some(daemon.pid()), Resource::Fsize, Rlimit { current: bytes, maximum: None }).unwrap();
}

#[tokio::test]
async fn nothing_is_acknowledged_and_everybody_concerned_is_told() {
    let (mut site, telegram) = (
        Site::new(async |call| Answer::text(&format!("Re: {}", call.last_text()))).await,
        FakeTelegram::start().await,
    );
    site.config["platforms"]["telegram"] =
        json!({"token": TOKEN, "api_url": telegram.api_url(), "allowed_users": [7]});
    let (mut daemon, owner, stranger) = (site.serve().await, telegram.person(7), telegram.person(8));
    daemon.logs("connected").await;

    limit_files(&daemon, Some(1));
    stranger.say("hi");
    owner.say("Are you there?");
    owner.sees("My disk is full").await;
    assert_eq!((telegram.unconfirmed().len(), stranger.shown().len()), (2, 0));
    daemon.logs("make room").await;
    let (status, readiness) = get(format!("{}/readyz", daemon.url), None).await;
    assert!(status == 503 && readiness.contains("unwritable"), "{readiness}");
    assert!(site.fails(&["status"]).await.contains("Nothing can be stored"));
    assert!(site.fails(&["send", "hello"]).await.contains("disk is full"));

    limit_files(&daemon, None);
    owner.sees("Re: Are you there?").await;
    assert_eq!(owner.shown().len(), 2);
    site.succeeds(&["status"]).await;
}

#[tokio::test]
async fn a_process_that_ends_meanwhile_still_wakes_its_goal() {
    let mut site = Site::new(async |call| match call.last_text() {
        _ if call.model() == "judge" => verdict(true, "It is built."),
        goal if goal.starts_with("Build\n") => {
            Answer::call("shell", json!({"command": "cat gate; exit 4", "background": true}))
        }
        news if news.contains("exit status 4") => Answer::text("It has ended."),
        result if result.contains("waiting") => Answer::text("Until then."),
        started => {
            let id = started.trim_end_matches('.').rsplit(' ').next();
            Answer::call("goal", json!({"action": "wait", "process": id}))
        }
    })
    .await;
    let (telegram, gate) = (FakeTelegram::start().await, site.folder().join("gate"));
    site.config["platforms"]["telegram"] =
        json!({"token": TOKEN, "api_url": telegram.api_url(), "allowed_users": [7]});
    site.config["tools"]["workspace"] = json!(site.folder());
    assert!(Command::new("mkfifo").arg(&gate).status().await.unwrap().success());
    let (mut daemon, owner) = (site.serve().await, telegram.person(7));
    owner.say("/goal Build");
    owner.sees("Until then.").await;

    limit_files(&daemon, Some(1));
    tokio::fs::write(gate, "").await.unwrap();
    daemon.logs("nothing is acknowledged").await;
    limit_files(&daemon, None);
    owner.sees("Goal achieved").await;
}

#[tokio::test]
async fn under_load_nothing_is_lost_or_repeated() {
    let crowd = Crowd::calm(8, None).await;
    let mut daemon = crowd.start("listening on").await;
    crowd.talk();
    for _ in 0..2 {
        crowd.gets_replies(40).await;
        limit_files(&daemon, Some(1));
        daemon.logs("nothing is acknowledged").await;
        limit_files(&daemon, None);
        daemon.logs("has room again").await;
        daemon.log.clear();
    }
    crowd.disperse().await;
    assert_eq!(crowd.tally().failed_turns, 0);
}
