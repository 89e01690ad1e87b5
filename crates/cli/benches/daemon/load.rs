//! Whether commands are still answered at once while every worker is taken.

use std::time::Duration;

use crate::rig::{ENDLESS, Rig, pause};
use crate::{compare, median, megabytes};

const STREAMING: usize = 64;
const QUEUED: usize = 1000;
const SAMPLES: usize = 41;

pub async fn measure() {
    println!("Load: idle, and with {STREAMING} turns streaming and {QUEUED} chats queued");
    let rig = Rig::new().await;
    let daemon = rig.start().await;
    let time = async |command, answer| {
        let mut times = Vec::new();
        for person in 1..=SAMPLES {
            pause().await;
            times.push(rig.ask(person, command, answer).await);
        }
        median(times)
    };
    time("/help", "/goal").await;
    let idle = [time("/goal status", "goal").await, time("/stop", "Stopped").await];

    // The first are those who ask, so each /stop ends a turn that streams. More take their places.
    (1..=STREAMING + QUEUED + SAMPLES).for_each(|person| rig.telegram.people.say(person, ENDLESS));
    tokio::time::sleep(Duration::from_secs(5)).await;
    compare("/goal status", idle[0], time("/goal status", "goal").await);
    compare("/stop", idle[1], time("/stop", "Stopped").await);
    println!("  {:32} {:>21}", "memory", megabytes(daemon.footprint().resident_kb));
}
