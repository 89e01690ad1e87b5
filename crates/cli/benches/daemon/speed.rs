//! One turn, many at once, and a goal's.

use std::time::{Duration, Instant};

use futures::future::join_all;

use crate::rig::{Rig, pause};
use crate::{median, megabytes};

const CHATS: usize = 50;
const TURNS_EACH: usize = 20;
const ROUNDS: usize = 5;

pub async fn measure() {
    println!("Speed");
    let rig = Rig::new().await;
    let mut starts = Vec::new();
    for _ in 0..21 {
        let daemon = rig.start().await;
        starts.push(daemon.start);
        daemon.stop().await;
    }
    println!("  {:32} {:.1?}", "start to first poll", median(starts));

    let daemon = rig.start().await;
    rig.turn(1).await;
    tokio::time::sleep(Duration::from_secs(3)).await;
    let idle = daemon.footprint();
    println!(
        "  {:32} {} ({} private)",
        "memory, idle",
        megabytes(idle.resident_kb),
        megabytes(idle.private_kb)
    );

    let mut replies = Vec::new();
    for _ in 0..21 {
        pause().await;
        replies.push(rig.turn(1).await);
    }
    println!("  {:32} {:.2?}", "message to reply", median(replies));

    let (mut times, mut costs) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let (began, cpu) = (Instant::now(), daemon.footprint().cpu);
        join_all((0..CHATS).map(async |chat| {
            for _ in 0..TURNS_EACH {
                rig.turn(2 + round * CHATS + chat).await;
            }
        }))
        .await;
        times.push(began.elapsed());
        costs.push(daemon.footprint().cpu.saturating_sub(cpu));
    }
    let (turns, busy) = ((CHATS * TURNS_EACH) as u32, daemon.footprint());
    println!("  {:32} {:.0}", "turns per second, 50 chats", f64::from(turns) / median(times).as_secs_f64());
    println!("  {:32} {:.2?}", "CPU per turn", median(costs) / turns);
    println!(
        "  {:32} {} ({} private)",
        "memory, busy",
        megabytes(busy.resident_kb),
        megabytes(busy.private_kb)
    );

    let mut gaps = Vec::new();
    for person in 1000..1021 {
        gaps.push(rig.ask(person, "/goal Take every step\nbudget: 10 turns", "⏸").await / 10);
    }
    println!("  {:32} {:.2?}", "a goal's turn, with its verdict", median(gaps));
}
