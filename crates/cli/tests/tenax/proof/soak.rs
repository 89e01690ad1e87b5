//! A long calm run, after which the daemon holds what it held early on. `TURNS` says how long.

use std::fs;
use std::time::Instant;

use tenax_testkit::{Postgres, soon};

use super::crowd::{Crowd, Weather};
use super::setting;
use crate::site::{Daemon, HTTP_TOKEN, get};

/// Caches are still filling before this, so memory is not compared in a shorter run.
const LONG_RUN: u64 = 100_000;

#[derive(Debug)]
struct Holdings {
    resident_kb: u64,
    tasks: u64,
    descriptors: u64,
    /// Zombies too.
    children: usize,
}

impl Holdings {
    async fn of(daemon: &Daemon) -> Self {
        let number = |text: &str, label: &str| -> u64 {
            let line = text.lines().find_map(|line| line.strip_prefix(label)).unwrap();
            line.split_whitespace().next().unwrap().parse().unwrap()
        };
        let (_, metrics) = get(format!("{}/metrics", daemon.url), Some(HTTP_TOKEN)).await;
        let process = format!("/proc/{}", daemon.pid().as_raw_nonzero());
        let parent = format!("PPid:\t{}\n", daemon.pid().as_raw_nonzero());
        let everyone =
            fs::read_dir("/proc").unwrap().flat_map(|it| fs::read_to_string(it?.path().join("status")));
        Self {
            resident_kb: number(&fs::read_to_string(format!("{process}/status")).unwrap(), "VmRSS:"),
            tasks: number(&metrics, "tenax_tasks "),
            descriptors: fs::read_dir(format!("{process}/fd")).unwrap().count() as u64,
            children: everyone.filter(|status| status.contains(&parent)).count(),
        }
    }

    /// Once the last command has been reaped, of which no event tells.
    async fn at_rest(daemon: &Daemon) -> Self {
        soon("every child to be reaped", async {
            loop {
                let holdings = Self::of(daemon).await;
                if holdings.children == 0 {
                    return holdings;
                }
            }
        })
        .await
    }
}

async fn soak(database: Option<String>) {
    let (turns, people) = (setting("TURNS", 1000), setting("PEOPLE", 8));
    let crowd = Crowd::gather(people as usize, Weather::calm(), database).await;
    let (daemon, began) = (crowd.site.serve().await, Instant::now());
    let mut holdings = Vec::new();
    for tenth in 1..=10 {
        crowd.talk();
        crowd.gets_replies((turns * tenth / 10).saturating_sub(crowd.tally().replies)).await;
        crowd.falls_silent().await;
        holdings.push(Holdings::at_rest(&daemon).await);
        println!(
            "{} turns in {:.1?}: {:?}",
            crowd.tally().replies,
            began.elapsed(),
            holdings.last().unwrap()
        );
    }
    println!("{}", crowd.disperse().await);

    // Each chat may leave an idle connection to the model and one to the platform.
    let (first, last, idle_connections) = (&holdings[0], &holdings[9], 2 * people);
    assert!(
        last.tasks <= first.tasks + idle_connections
            && last.descriptors <= first.descriptors + idle_connections
    );
    assert!(turns < LONG_RUN || last.resident_kb * 10 <= first.resident_kb * 11);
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
