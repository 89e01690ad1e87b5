//! People who show their phone number, hide it, or do each in turn.

use tenax_adapter::AllowedUsers;
use tenax_core::author::Role;
use tenax_core::transcript::Message;
use tenax_testkit::{Call, Setup};
use tenax_whatsapp::WhatsAppConfig;
use tenax_whatsapp::fake::FakeWhatsApp;

use crate::{OWNER, adapter, config, connect, restart, start};

fn remembers(call: &Call, words: &str) -> bool {
    call.messages.iter().any(|message| matches!(message, Message::User { text } if text == words))
}

#[tokio::test]
async fn a_person_without_a_number_is_paired_and_answered_by_their_id() {
    let (meta, stage) = start().await;
    let newcomer = meta.person("+15550100002").hiding_their_number();
    newcomer.say("hello");
    let offer = newcomer.sees("tenax pair").await.remove(0).text;
    let code = offer.split_once("tenax pair ").unwrap().1.split_whitespace().next().unwrap();
    assert_eq!(stage.gateway.pair(code, Role::Member).await.unwrap().unwrap().user_id, newcomer.user_id());

    newcomer.say("hello again");
    stage.agent.next().await.about("hello again").say("Welcome.");
    newcomer.sees("Welcome.").await;
}

#[tokio::test]
async fn a_listed_number_that_is_later_hidden_keeps_its_session_across_a_restart() {
    let (meta, stage) = start().await;
    let owner = meta.person(OWNER);
    owner.say("with a number");
    stage.agent.next().await.say("One.");
    owner.sees("One.").await;

    let stage = restart(&meta, stage, config(&meta)).await;
    owner.hiding_their_number().say("without");
    let call = stage.agent.next().await.about("without");
    assert!(remembers(&call, "with a number"));
    call.say("Two.");
    owner.sees("Two.").await;
}

#[tokio::test]
async fn a_listed_id_keeps_its_session_when_its_number_comes_to_light() {
    let meta = FakeWhatsApp::start().await;
    let owner = meta.person(OWNER);
    let allowed_users = AllowedUsers::parse(&owner.user_id());
    let stage = connect(&meta, Setup::with(adapter(WhatsAppConfig { allowed_users, ..meta.config() }))).await;
    owner.hiding_their_number().say("without a number");
    stage.agent.next().await.say("One.");
    owner.say("with one");
    assert!(remembers(&stage.agent.next().await.about("with one"), "without a number"));
}
