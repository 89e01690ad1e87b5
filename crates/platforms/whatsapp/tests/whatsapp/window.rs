//! The 24 hours in which the bot may write.

use std::time::Duration;

use serde_json::json;
use tenax_gateway::Page;
use tenax_testkit::{Setup, soon};
use tenax_whatsapp::WhatsAppConfig;
use tenax_whatsapp::fake::{FakeWhatsApp, Shown, TEMPLATE};

use crate::{OWNER, adapter, config, connect, restart, start};

const DAY: Duration = Duration::from_secs(24 * 3600);

fn with_template(meta: &FakeWhatsApp) -> Setup {
    Setup::with(adapter(WhatsAppConfig { template: Some(TEMPLATE.into()), ..config(meta) }))
}

fn story(chat: &[Shown]) -> Vec<&str> {
    chat.iter().map(|shown| shown.template.as_deref().unwrap_or(&shown.text)).collect()
}

#[tokio::test]
async fn late_replies_wait_behind_one_template_until_its_button_is_pressed() {
    let meta = FakeWhatsApp::start().await;
    let (stage, owner) = (connect(&meta, with_template(&meta)).await, meta.person(OWNER));
    owner.say("first");
    owner.say("second");
    meta.all_acknowledged().await;
    let slow = stage.agent.next().await;
    meta.skip(DAY);
    stage.clock.skip(DAY);
    slow.say("One.");
    stage.agent.next().await.say("Two.");
    owner.until("the template", |chat| !chat.is_empty()).await;

    owner.send(json!({ "type": "button", "button": { "text": "Show me", "payload": "Show me" } }));
    assert_eq!(story(&owner.sees("Two.").await), [TEMPLATE, "One.", "Two."]);
    assert_eq!(meta.attempts().len(), 3);
    assert!(stage.agent.is_left_alone());
}

#[tokio::test]
async fn without_a_template_a_late_reply_waits_unannounced_until_the_person_writes() {
    let (meta, stage) = start().await;
    let owner = meta.person(OWNER);
    owner.say("first");
    let slow = stage.agent.next().await;
    meta.skip(DAY);
    stage.clock.skip(DAY);
    slow.say("One.");
    let overview = stage.gateway.overview();
    soon("the hold", async { while overview.failed_sends(Page::newest(1)).await.unwrap().is_empty() {} })
        .await;
    assert!(meta.attempts().is_empty());

    owner.say("anything?");
    stage.agent.next().await.about("anything?").say("Two.");
    assert_eq!(story(&owner.sees("Two.").await), ["One.", "Two."]);
}

#[tokio::test]
async fn a_reply_that_meta_takes_and_then_finds_too_late_is_sent_again() {
    let meta = FakeWhatsApp::start().await;
    let (stage, owner) = (connect(&meta, with_template(&meta)).await, meta.person(OWNER));
    owner.say("first");
    let slow = stage.agent.next().await;
    // By the gateway's clock a few minutes are left.
    meta.skip(DAY);
    stage.clock.skip(DAY - Duration::from_secs(300));
    slow.say("One.");
    owner.until("the template", |chat| !chat.is_empty()).await;

    owner.say("anything?");
    assert_eq!(story(&owner.sees("One.").await), [TEMPLATE, "One."]);
    assert_eq!(meta.attempts().len(), 3, "the refused reply is not tried again before the person writes");
}

#[tokio::test]
async fn a_reply_that_comes_back_before_its_send_is_answered_outlasts_a_crash() {
    let meta = FakeWhatsApp::start().await;
    let (stage, owner) = (connect(&meta, with_template(&meta)).await, meta.person(OWNER));
    owner.say("first");
    let slow = stage.agent.next().await;
    meta.skip(DAY);
    stage.clock.skip(DAY - Duration::from_secs(300));
    meta.answer_only(0);
    slow.say("One.");
    meta.gets_an_attempt().await;
    meta.all_acknowledged().await;
    meta.answer_only(1);
    owner.until("the template", |chat| !chat.is_empty()).await;

    let _stage = restart(&meta, stage, config(&meta)).await;
    meta.answer_only(usize::MAX);
    owner.say("anything?");
    assert_eq!(story(&owner.sees("One.").await), [TEMPLATE, "One."]);
}

#[tokio::test]
async fn a_reply_that_comes_back_while_it_is_still_queued_is_shown_once() {
    let meta = FakeWhatsApp::start().await;
    let (stage, owner) = (connect(&meta, with_template(&meta)).await, meta.person(OWNER));
    owner.say("first");
    let slow = stage.agent.next().await;
    meta.all_acknowledged().await;
    meta.skip(DAY);
    stage.clock.skip(DAY - Duration::from_secs(300));
    meta.hold_webhooks();
    meta.answer_only(0);
    slow.say("One.");
    meta.gets_an_attempt().await;

    let with_template = WhatsAppConfig { template: Some(TEMPLATE.into()), ..config(&meta) };
    let stage = restart(&meta, stage, with_template).await;
    meta.answer_only(usize::MAX);
    owner.until("the template", |chat| !chat.is_empty()).await;
    owner.say("anything?");
    stage.agent.next().await.about("anything?").say("Two.");
    assert_eq!(story(&owner.sees("Two.").await), [TEMPLATE, "One.", "Two."]);
}
