//! The adapter against the fake Cloud API, most of the time through a real gateway.

#![cfg(test)]

mod config;
mod files;
mod identity;
mod receiving;
mod sending;
mod service;
mod verifying;
mod window;

use std::sync::Arc;

use tenax_adapter::AllowedUsers;
use tenax_testkit::{Setup, Stage};
use tenax_whatsapp::fake::FakeWhatsApp;
use tenax_whatsapp::{WhatsApp, WhatsAppConfig};

const OWNER: &str = "+15550100001";

fn config(meta: &FakeWhatsApp) -> WhatsAppConfig {
    WhatsAppConfig { allowed_users: AllowedUsers::parse(OWNER), ..meta.config() }
}

fn adapter(config: WhatsAppConfig) -> Arc<WhatsApp> {
    Arc::new(WhatsApp::from_config(config, &|_| None).unwrap().unwrap())
}

async fn connect(meta: &FakeWhatsApp, setup: Setup) -> Stage {
    let stage = Stage::start(setup).await;
    meta.call_back_at(&stage.base_url);
    stage.connected().await;
    stage
}

async fn start() -> (FakeWhatsApp, Stage) {
    let meta = FakeWhatsApp::start().await;
    let stage = connect(&meta, Setup::with(adapter(config(&meta)))).await;
    (meta, stage)
}

async fn restart(meta: &FakeWhatsApp, stage: Stage, config: WhatsAppConfig) -> Stage {
    let stage = stage.restart(Setup::with(adapter(config))).await;
    meta.call_back_at(&stage.base_url);
    stage
}
