//! `kill -9` at random moments, under load and in foul weather. `KILLS` says how often.

use std::ffi::OsStr;
use std::fs;
use std::time::Duration;

use rand::{random_range, random_ratio};
use tenax_testkit::Postgres;
use tokio::time::{sleep, timeout};

use super::crowd::Crowd;
use super::setting;

/// `also` is called with the number of each run of the daemon, just before that is killed.
async fn kill_again_and_again(crowd: &Crowd, variables: &[(&str, &OsStr)], also: impl AsyncFn(u64)) {
    let (kills, start) =
        (setting("KILLS", 12), || crowd.daemon().envs(variables.iter().copied()).spawn().unwrap());
    crowd.talk();
    for kill in 1..=kills {
        let mut daemon = start();
        if random_ratio(1, 5) {
            // While it starts, and takes up what the last one left.
            sleep(Duration::from_millis(random_range(0..60))).await;
        } else {
            crowd.gets_replies(1).await;
            timeout(Duration::from_secs(1), crowd.gets_replies(random_range(0..60))).await.ok();
            sleep(Duration::from_micros(random_range(0..3000))).await;
        }
        also(kill).await;
        assert_eq!(daemon.try_wait().unwrap(), None, "it ended by itself");
        daemon.kill().await.unwrap();
    }
    let _daemon = start();
    println!("{kills} kills: {}", crowd.disperse().await);
}

#[tokio::test]
async fn nothing_is_lost_on_sqlite() {
    let crowd = Crowd::stormy(None).await;
    kill_again_and_again(&crowd, &[], async |_| {}).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn nothing_is_lost_on_postgres_which_crashes_too() {
    let server = Postgres::start().await;
    let crowd = Crowd::stormy(Some(server.url())).await;
    kill_again_and_again(&crowd, &[], async |kill| {
        if kill % 50 == 5 {
            server.crash();
            crowd.allow_for_sends_in_flight();
            server.resume();
            crowd.gets_replies(20).await;
        }
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Debian's libfaketime"]
async fn nothing_is_lost_when_the_clock_jumps() {
    let crowd = Crowd::stormy(None).await;
    let library = format!("/usr/lib/{}-linux-gnu/faketime/libfaketimeMT.so.1", std::env::consts::ARCH);
    assert!(fs::exists(&library).unwrap(), "{library} is not installed");
    let (offset, draft) = (crowd.site.folder().join("offset"), crowd.site.folder().join("draft"));
    fs::write(&offset, "+0").unwrap();
    let variables = [
        ("LD_PRELOAD", library.as_ref()),
        ("FAKETIME_TIMESTAMP_FILE", offset.as_os_str()),
        ("FAKETIME_NO_CACHE", "1".as_ref()),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1".as_ref()),
        ("FAKETIME_DISABLE_SHM", "1".as_ref()),
    ];
    kill_again_and_again(&crowd, &variables, async |kill| {
        if kill % 4 > 0 {
            return;
        }
        fs::write(&draft, format!("{:+}d", random_range(-400..=400))).unwrap();
        fs::rename(&draft, &offset).unwrap();
        // With no restart to help, which forgets every back-off.
        crowd.gets_replies(20).await;
        crowd.falls_silent().await;
        crowd.talk();
    })
    .await;
}
