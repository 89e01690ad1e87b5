//! Whether goals finish by themselves under a provider that is down, and how hard they press it meanwhile.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::join_all;
use parking_lot::Mutex;
use tenax_llm::fake::{Answer, Call, FakeProvider};
use tokio::time::{sleep, timeout};

use crate::rig::Rig;

const GIVE_UP_AFTER: Duration = Duration::from_secs(900);
const GOAL: &str = "/goal Take every step";

pub async fn measure() {
    println!("Outage");
    tokio::join!(down_half_the_time(), down_for_a_thousand_goals());
}

async fn down_half_the_time() {
    const GOALS: usize = 100;
    let began = Instant::now();
    let provider = FakeProvider::start(move |call| async move {
        if began.elapsed().as_secs() % 20 >= 10 {
            return Answer::error(503, "Overloaded");
        }
        sleep(Duration::from_secs(1)).await;
        answer(&call, 5)
    });
    let times = run(provider.await, GOALS).await;
    let last = times.iter().max().copied().unwrap_or_default();
    println!(
        "  down for 10 s in every 20: {} of {GOALS} goals achieved, the last after {last:.0?}",
        times.len()
    );
}

async fn down_for_a_thousand_goals() {
    const GOALS: usize = 1000;
    const DOWN_SECONDS: usize = 120;
    let (began, refusals) = (Instant::now(), Arc::new(Mutex::new([0; DOWN_SECONDS])));
    let by_second = refusals.clone();
    let provider = FakeProvider::start(move |call| {
        let is_down =
            by_second.lock().get_mut(began.elapsed().as_secs() as usize).map(|count| *count += 1).is_some();
        async move { if is_down { Answer::error(503, "Overloaded") } else { answer(&call, 1) } }
    });
    let times = run(provider.await, GOALS).await;
    let last = times
        .iter()
        .max()
        .copied()
        .unwrap_or_default()
        .saturating_sub(Duration::from_secs(DOWN_SECONDS as u64));
    // The goals are all set in the first second, so only the later calls show how well their retries spread.
    let peak = refusals.lock()[DOWN_SECONDS / 2..].iter().max().copied().unwrap_or(0);
    println!(
        "  down for {DOWN_SECONDS} s: at most {peak} calls a second in its second half; {} of {GOALS} goals achieved, the last {last:.0?} after its return",
        times.len()
    );
}

/// Sets the goals, types nothing more, and returns the time that each achieved one took.
async fn run(provider: FakeProvider, goals: usize) -> Vec<Duration> {
    let rig = Rig::with_provider(provider).await;
    let _daemon = rig.start().await;
    let pursuits =
        (1..=goals).map(|person| timeout(GIVE_UP_AFTER, rig.ask_patiently(person, GOAL, "✓ Goal achieved")));
    join_all(pursuits).await.into_iter().flatten().collect()
}

/// Plays an agent that needs `turns` turns, and its judge.
fn answer(call: &Call, turns: usize) -> Answer {
    if call.model() == "judge" {
        return Answer::text(&format!(
            r#"{{"done": {}, "reason": "So."}}"#,
            call.last_text().contains("All done")
        ));
    }
    let turn = call.messages().len() / 2;
    Answer::text(&format!("Step {turn}. {}", if turn < turns { "More is left." } else { "All done." }))
}
