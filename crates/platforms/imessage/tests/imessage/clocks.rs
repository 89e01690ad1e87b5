//! Wrong clocks, on either machine.

use serde_json::json;
use tenax_imessage::fake::FakeBlueBubbles;

use crate::{OWNER, Scene, adapter};

const YEAR: i64 = 365 * 24;

/// Adds a message that is dated this many hours from the right time.
fn record_at(fake: &FakeBlueBubbles, hours: i64, text: &str) {
    let date = jiff::Timestamp::now().as_millisecond() + hours * 3_600_000;
    fake.record(OWNER, json!({ "text": text, "dateCreated": date }));
}

async fn hears_only_what_is_new(scene: &Scene) {
    scene.fake.say(OWNER, "new").await;
    scene.hears("new").await;
}

#[tokio::test]
async fn a_first_start_goes_by_the_macs_clock() {
    for hours in [YEAR, -YEAR] {
        let fake = FakeBlueBubbles::start().await;
        fake.clock().set_ahead(hours);
        record_at(&fake, hours - 1, "old");
        hears_only_what_is_new(&Scene::open_with(adapter(fake.config()), fake).await).await;
    }
}

#[tokio::test]
async fn a_position_in_the_future_is_moved_to_the_present_for_good() {
    let fake = FakeBlueBubbles::start().await;
    fake.clock().set_ahead(YEAR);
    let (config, scene) = (fake.config(), Scene::open_with(adapter(fake.config()), fake).await);
    let scene = scene.restart(adapter(config.clone()), |fake| fake.clock().set_ahead(0)).await;
    let scene = scene.restart(adapter(config), |fake| record_at(fake, 0, "missed")).await;
    scene.hears("missed").await;
}

#[tokio::test]
async fn a_mac_whose_clock_is_behind_has_none_of_its_history_answered() {
    let fake = FakeBlueBubbles::start().await;
    (0..250).for_each(|_| record_at(&fake, -1, "old"));
    let (config, mut scene) = (fake.config(), Scene::open_with(adapter(fake.config()), fake).await);
    for hours in [-YEAR, -YEAR, 0] {
        scene = scene.restart(adapter(config.clone()), |fake| fake.clock().set_ahead(hours)).await;
    }
    hears_only_what_is_new(&scene).await;
}

#[tokio::test]
async fn after_a_long_absence_only_the_last_day_is_answered() {
    let scene = Scene::open().await;
    let adapter = adapter(scene.fake.config());
    let absence = |fake: &FakeBlueBubbles| {
        record_at(fake, YEAR - 25, "stale");
        record_at(fake, YEAR - 23, "still wanted");
        fake.clock().set_ahead(YEAR);
    };
    scene.restart(adapter, absence).await.hears("still wanted").await;
}
