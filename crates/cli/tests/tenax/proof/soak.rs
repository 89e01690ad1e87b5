//! A long calm run, after which the daemon holds what it held early on. `TURNS` says how long.

use std::time::Instant;

use tenax_testkit::{Footprint, Postgres, soon};

use super::crowd::Crowd;
use super::setting;
use crate::site::{Daemon, HTTP_TOKEN, get};

/// The allocator's caches fill during this many turns, so only memory that is taken after them counts as a leak.
const WARM_UP: u64 = 300_000;

/// With the number of its tasks, once the last command has been reaped, of which no event tells.
async fn at_rest(daemon: &Daemon) -> (Footprint, u64) {
    loop {
        let (_, metrics) = get(format!("{}/metrics", daemon.url), Some(HTTP_TOKEN)).await;
        let tasks = metrics.lines().find_map(|line| line.strip_prefix("tenax_tasks ")).unwrap();
        let footprint = daemon.footprint();
        if footprint.children == 0 {
            return (footprint, tasks.parse().unwrap());
        }
    }
}

async fn soak(database: Option<String>) {
    let (turns, people) = (setting("TURNS", 1000), setting("PEOPLE", 8));
    let crowd = Crowd::calm(people as usize, database).await;
    let (daemon, began) = (crowd.start("listening on").await, Instant::now());
    let mut holdings = Vec::new();
    for tenth in 1..=10 {
        crowd.talk();
        crowd.gets_replies((turns * tenth / 10).saturating_sub(crowd.tally().replies)).await;
        crowd.falls_silent().await;
        holdings.push(soon("every child to be reaped", at_rest(&daemon)).await);
        println!(
            "{} turns in {:.1?}: {:?}",
            crowd.tally().replies,
            began.elapsed(),
            holdings.last().unwrap()
        );
    }
    println!("{}", crowd.disperse().await);

    // Each chat may leave an idle connection to the model and one to the platform.
    let ((first, first_tasks), (last, last_tasks), idle_connections) = (holdings[0], holdings[9], 2 * people);
    assert!(last_tasks <= first_tasks + idle_connections);
    assert!(last.descriptors <= first.descriptors + idle_connections);
    if let Some((_, (warm, _))) = (1..).zip(holdings).find(|(tenth, _)| turns * tenth / 10 >= WARM_UP) {
        assert!(last.resident_kb * 10 <= warm.resident_kb * 11);
        assert!(last.private_kb * 10 <= warm.private_kb * 11);
    }
    assert_eq!((crowd.tally().repeats, crowd.tally().failed_turns), (0, 0));
}

#[tokio::test]
async fn nothing_leaks_on_sqlite() {
    soak(None).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn nothing_leaks_on_postgres() {
    let server = Postgres::start().await;
    soak(Some(server.url())).await;
}
