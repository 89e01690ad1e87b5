//! `kill -9` at random moments, under load and in foul weather. `KILLS` says how often.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use rand::{random_range, random_ratio};
use tenax_testkit::Postgres;
use tokio::time::{sleep, timeout};

use super::crowd::Crowd;
use super::setting;

const DAY: i64 = 24 * 3600;

/// Kills the daemon under load. `also` is called with the number of each run, just before that is killed.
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
    kill_again_and_again(&crowd, &[], async |kill| {
        if kill % 50 == 10 {
            crowd.loses_its_provider(|| {}, Duration::from_secs(1)).await;
        }
    })
    .await;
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
        if kill % 50 == 10 {
            crowd.loses_its_provider(|| {}, Duration::from_secs(1)).await;
        }
    })
    .await;
}

/// The system's clock, as libfaketime shows it to the daemon.
struct FakeClock {
    library: String,
    offset: PathBuf,
}

impl FakeClock {
    fn of(crowd: &Crowd) -> Self {
        let library = format!("/usr/lib/{}-linux-gnu/faketime/libfaketimeMT.so.1", std::env::consts::ARCH);
        assert!(fs::exists(&library).unwrap(), "{library} is not installed");
        let clock = Self { library, offset: crowd.site.folder().join("offset") };
        clock.set_ahead_by(0);
        clock
    }

    fn variables(&self) -> [(&str, &OsStr); 5] {
        [
            ("LD_PRELOAD", self.library.as_ref()),
            ("FAKETIME_TIMESTAMP_FILE", self.offset.as_os_str()),
            ("FAKETIME_NO_CACHE", "1".as_ref()),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1".as_ref()),
            ("FAKETIME_DISABLE_SHM", "1".as_ref()),
        ]
    }

    fn set_ahead_by(&self, seconds: i64) {
        let draft = self.offset.with_extension("draft");
        fs::write(&draft, format!("{seconds:+}")).unwrap();
        fs::rename(&draft, &self.offset).unwrap();
    }
}

#[tokio::test]
#[ignore = "needs Debian's libfaketime"]
async fn nothing_is_lost_when_the_clock_jumps() {
    let crowd = Crowd::stormy(None).await;
    let clock = FakeClock::of(&crowd);
    kill_again_and_again(&crowd, &clock.variables(), async |kill| {
        if kill % 4 > 0 {
            return;
        }
        clock.set_ahead_by(random_range(-400..=400) * DAY);
        // With no restart to help, which forgets every back-off.
        crowd.gets_replies(20).await;
        crowd.falls_silent().await;
        crowd.talk();
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Debian's libfaketime"]
async fn no_work_is_given_up_in_outages_of_a_second_to_a_day() {
    let crowd = Crowd::stormy(None).await;
    let (clock, ahead) = (FakeClock::of(&crowd), Cell::new(0));
    kill_again_and_again(&crowd, &clock.variables(), async |kill| {
        if kill % 3 > 0 {
            return;
        }
        ahead.set(ahead.get() + [1, 600, 7200, DAY - 60][(kill / 3 % 4) as usize]);
        let rest = Duration::from_millis(random_range(0..2000));
        crowd.loses_its_provider(|| clock.set_ahead_by(ahead.get()), rest).await;
    })
    .await;
}
