//! The adapter against the fake Twilio, most of the time through a real gateway.

#![cfg(test)]

mod billing;
mod config;
mod receiving;
mod recovery;
mod sending;
mod service;
mod verifying;

use std::sync::Arc;

use tenax_adapter::AllowedUsers;
use tenax_sms::SmsConfig;
use tenax_sms::fake::{FakeTwilio, Text};
use tenax_testkit::{Setup, Stage};

const OWNER: &str = "+15550100001";

fn config(twilio: &FakeTwilio) -> SmsConfig {
    SmsConfig { allowed_users: AllowedUsers::parse(OWNER), ..twilio.config() }
}

fn setup(config: SmsConfig) -> Setup {
    Setup::with(Arc::new(FakeTwilio::adapter(config)))
}

async fn connect(twilio: &FakeTwilio, config: SmsConfig) -> Stage {
    let stage = Stage::start(setup(config)).await;
    twilio.call_back_at(&stage.base_url);
    stage.connected().await;
    stage
}

async fn start() -> (FakeTwilio, Stage) {
    let twilio = FakeTwilio::start().await;
    let stage = connect(&twilio, config(&twilio)).await;
    (twilio, stage)
}

/// Returns the bot's texts to the owner, once `words` are in one.
async fn owner_sees(twilio: &FakeTwilio, words: &str) -> Vec<Text> {
    twilio.until(OWNER, words, |texts| texts.iter().any(|text| text.body.contains(words))).await
}
