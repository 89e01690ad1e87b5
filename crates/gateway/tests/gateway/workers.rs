//! Who gets a worker when all are busy.

use std::time::Duration;

use tenax_core::inbound::{Event, Order};
use tenax_gateway::Settings;
use tenax_testkit::{Setup, Stage};

use crate::platform::{HOOKS, Platform, unique};

async fn start_with_hooks(workers: u32, hooks: usize) -> Stage {
    let (platform, settings) =
        (Platform::new(), Settings { max_concurrent_turns: workers, ..Settings::default() });
    let stage = Stage::start(Setup { settings, ..Setup::with(platform.clone()) }).await;
    for number in 0..hooks {
        let order = Event::Order(Order::Message("a webhook".into()));
        platform.deliver(&format!("{HOOKS}{number}"), &unique(), order).await;
    }
    stage
}

#[tokio::test]
async fn a_person_goes_before_a_burst_of_webhooks_and_is_told_of_a_long_wait() {
    let stage = start_with_hooks(1, 20).await;
    let (running, mut chat) = (stage.agent.next().await.about("a webhook"), stage.chat("main").await);
    chat.say("hello").await;
    chat.ask("/status", "waiting for a free worker").await;
    stage.clock.skip(Duration::from_secs(10));
    chat.sees("Every worker is busy").await;
    running.say("Noted.");
    stage.agent.next().await.about("hello").say("Hello.");
    chat.sees("Hello.").await;
    let _call = stage.agent.next().await.about("a webhook");
}

#[tokio::test]
async fn webhooks_never_take_the_last_quarter_of_the_workers() {
    let stage = start_with_hooks(4, 20).await;
    let _running = [stage.agent.next().await, stage.agent.next().await, stage.agent.next().await];
    stage.chat("main").await.say("hello").await;
    let _call = stage.agent.next().await.about("hello");
}

#[tokio::test]
async fn people_who_keep_every_worker_busy_do_not_starve_a_webhook() {
    let stage = start_with_hooks(1, 2).await;
    let mut call = stage.agent.next().await;
    for number in 0..30 {
        let chat = stage.chat(&(number % 3).to_string()).await;
        chat.say("hello").await;
    }
    for _ in 0..29 {
        call.say("Hello.");
        call = stage.agent.next().await;
        if call.prompt() == "a webhook" {
            return;
        }
    }
    panic!("the webhook had no turn");
}
