//! Memory with several platforms connected.

use std::process::Stdio;
use std::time::Duration;

use serde_json::json;
use tenax_discord::fake::{self as discord, FakeDiscord};
use tenax_slack::fake::{self as slack, FakeSlack};

use crate::megabytes;
use crate::rig::Rig;

pub async fn measure() {
    println!("Platforms: Telegram, Discord and Slack, connected");
    let (mut rig, discord, slack) = (Rig::new().await, FakeDiscord::start().await, FakeSlack::start().await);
    rig.config["platforms"]["discord"] =
        json!({"api_url": discord.config().api_url, "token": discord::TOKEN});
    rig.config["platforms"]["slack"] =
        json!({"api_url": slack.api_url(), "bot_token": slack::BOT_TOKEN, "app_token": slack::APP_TOKEN});
    let daemon = rig.start().await;
    tokio::time::sleep(Duration::from_secs(30)).await;
    let resident = daemon.footprint().resident_kb;
    assert!(
        rig.command("status").stdout(Stdio::null()).status().await.unwrap().success(),
        "not all are connected"
    );
    println!("  {:32} {}", "memory after 30 s", megabytes(resident));
}
