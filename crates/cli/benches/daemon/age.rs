//! Whether cost grows with what is stored, and how it grows with what is sent.

use std::time::Duration;

use futures::FutureExt;
use jiff::Timestamp;
use serde_json::json;
use tenax_core::ids::{ChatKey, PieceId, SessionId};
use tenax_core::outbound::{Kind, Piece};
use tenax_core::session::Scope;
use tenax_core::transcript::{Message, Origin, Reply};
use tenax_core::usage::Usage;
use tenax_store::{Purpose, Result, Store, Tx, history, ingress, outbox, sessions, usage};

use crate::rig::{PEOPLE, Rig, pause};
use crate::{compare, median, megabytes};

const SESSIONS: usize = 10_000;
/// Each is two messages.
const TURNS: usize = 50;

pub async fn measure() {
    println!("Age: an empty database, and one with {} messages in {SESSIONS} sessions", 2 * TURNS * SESSIONS);
    let rigs = [Rig::new().await, Rig::new().await];
    fill(&rigs[0], 0..0, 0).await;
    fill(&rigs[1], PEOPLE + 1..PEOPLE + 1 + SESSIONS, TURNS).await;

    // In turn, so that whatever else the machine does weighs on both alike.
    let mut starts = [Vec::new(), Vec::new()];
    for round in 0..42 {
        let daemon = rigs[round % 2].start().await;
        starts[round % 2].push(daemon.start);
        daemon.stop().await;
    }
    let [empty, aged] = starts.map(median);
    compare("start to first poll", empty, aged);

    let daemons = [rigs[0].start().await, rigs[1].start().await];
    let mut turns = [Vec::new(), Vec::new()];
    for round in 0..202 {
        pause().await;
        turns[round % 2].push(rigs[round % 2].turn(1 + round).await);
    }
    let [empty, aged] = turns.map(median);
    compare("a turn in a fresh session", empty, aged);

    // Past the first pruning, which reads the most.
    tokio::time::sleep(Duration::from_secs(65)).await;
    let [empty, aged] = daemons.map(|daemon| daemon.footprint().resident_kb);
    println!(
        "  {:32} {:>10} {:>10}  {:.2}x",
        "memory, idle",
        megabytes(empty),
        megabytes(aged),
        aged as f64 / empty as f64
    );
    long_sessions().await;
}

async fn long_sessions() {
    let mut rig = Rig::new().await;
    // Unless the rates are known to rise only later, the longest session would be summarised before it is measured.
    rig.config["model"]["price"] =
        json!({"input": 1, "output": 1, "tiers": [{"above": 10_000_000, "input": 2, "output": 2}]});
    let lengths = [(1, 50), (2, 500), (3, 5000)];
    for (person, turns) in lengths {
        fill(&rig, person..person + 1, turns).await;
    }
    let daemon = rig.start().await;
    for (person, turns) in lengths {
        rig.turn(person).await;
        let before = daemon.footprint().cpu;
        for _ in 0..10 {
            rig.turn(person).await;
        }
        let what = format!("CPU to send {} messages", 2 * turns);
        println!("  {what:32} {:>10.2?}", daemon.footprint().cpu.saturating_sub(before) / 10);
    }
}

/// Turn by turn, so that a session's rows lie far apart, as they do in a busy daemon.
async fn fill(rig: &Rig, people: std::ops::Range<usize>, turns: usize) {
    let (store, mut sessions) = (Store::open(&rig.database()).await.unwrap(), Vec::new());
    for person in people {
        let chat = ChatKey::new("telegram", person);
        let session =
            store.write(|tx| async move { sessions::create(tx, &chat, Timestamp::now()).await }.boxed());
        sessions.push(session.await.map(|session| (session.id, session.chat)).unwrap());
    }
    for _ in 0..turns {
        let sessions = sessions.clone();
        store.write(|tx| add_turn(tx, sessions).boxed()).await.unwrap();
    }
    store.close().await;
}

async fn add_turn(tx: &mut Tx, sessions: Vec<(SessionId, ChatKey)>) -> Result<()> {
    let (now, text) = (Timestamp::now(), "One more test passes, and `cargo test` names the rest. ".repeat(4));
    for (session, chat) in sessions {
        let piece = Piece { id: PieceId(tx.next_id()), text: text.clone(), kind: Kind::Reply, silent: false };
        let scope = Scope { session, goal: None, turn: None };
        ingress::first_sight(tx, chat.platform(), &piece.id.to_string(), now).await?;
        history::append_prompt(
            tx,
            scope,
            "Go on with the next test.".into(),
            Origin::Person,
            &Default::default(),
            now,
        )
        .await?;
        history::append(
            tx,
            scope,
            &Message::Assistant(Reply { text: text.clone(), ..Reply::default() }),
            Origin::Person,
            now,
        )
        .await?;
        usage::record_call(tx, session, None, Purpose::Agent, "agent", Usage::default(), now).await?;
        outbox::add_pending(tx, &chat, Some(scope), &piece, &piece.text, now).await?;
        outbox::mark_sent(tx, piece.id, "1", now).await?;
    }
    Ok(())
}
