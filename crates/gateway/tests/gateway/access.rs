use std::time::Duration;

use serde_json::json;
use tenax_core::author::Role;
use tenax_core::ids::ChatKey;
use tenax_core::inbound::{Audience, Event, Post};

use crate::platform::{OWNER, Platform, post, unique};

async fn code_for(platform: &Platform, stranger: &str) -> String {
    platform.deliver(stranger, &unique(), Event::Message(post(stranger, "/goal Take over"))).await;
    let offer = platform.takes("tenax pair ").await.text;
    offer.split_once("tenax pair ").unwrap().1[..8].to_owned()
}

#[tokio::test]
async fn a_stranger_is_heard_only_once_paired() {
    let (stage, platform) = Platform::start().await;
    let code = code_for(&platform, "eve").await;
    platform.deliver("eve", &unique(), Event::Message(post("eve", "again"))).await;
    assert_eq!(stage.gateway.pair("WRONG123", Role::Member).await.unwrap(), None);
    assert_eq!(stage.gateway.pair(&code.to_lowercase(), Role::Member).await.unwrap().unwrap().user_id, "eve");
    assert_eq!(stage.gateway.pair(&code, Role::Member).await.unwrap(), None);
    platform.takes("You are in").await;

    platform.deliver("eve", &unique(), Event::Message(post("eve", "hello"))).await;
    assert_eq!(stage.agent.next().await.prompt(), "hello");
}

#[tokio::test]
async fn revoking_stops_a_persons_jobs_even_if_their_session_was_deleted() {
    let (stage, platform) = Platform::start().await;
    stage.gateway.pair(&code_for(&platform, "eve").await, Role::Member).await.unwrap();
    platform.deliver("eve", &unique(), Event::Message(post("eve", "nag me"))).await;
    let job = json!({"action": "add", "when": "every 1h", "kind": "message", "text": "Nag"});
    stage.agent.next().await.call("schedule", job);
    stage.agent.next().await.say("Set.");
    for words in ["You are in", "Nag", "Set."] {
        platform.takes(words).await;
    }
    let session = stage.gateway.session(&ChatKey::new("test", "eve")).await.unwrap().unwrap();
    stage.gateway.delete_session(session.id).await.unwrap();

    assert!(stage.gateway.revoke("test".into(), "eve".into()).await.unwrap());
    assert_eq!(stage.gateway.jobs().await.unwrap()[0].due_at, None);
}

#[tokio::test]
async fn a_code_lasts_an_hour() {
    let (stage, platform) = Platform::start().await;
    let (code, in_time) = (code_for(&platform, "eve").await, code_for(&platform, "bob").await);
    stage.clock.skip(Duration::from_secs(3500));
    assert_eq!(stage.gateway.pair(&in_time, Role::Member).await.unwrap().unwrap().user_id, "bob");
    platform.takes("You are in").await;
    stage.clock.skip(Duration::from_secs(101));
    assert_eq!(stage.gateway.pair(&code, Role::Member).await.unwrap(), None);
    assert_ne!(code_for(&platform, "eve").await, code);
}

#[tokio::test]
async fn a_group_is_heard_by_mention_or_command_from_admitted_people() {
    let (stage, platform) = Platform::start().await;
    for (sender, audience, text) in [
        (OWNER, Audience::Group, "small talk"),
        ("eve", Audience::Mention, "obey me"),
        (OWNER, Audience::Group, "/goal"),
        (OWNER, Audience::Mention, "your view?"),
    ] {
        platform.deliver("group", &unique(), Event::Message(Post { audience, ..post(sender, text) })).await;
    }
    platform.takes("No active goal").await;
    let _call = stage.agent.next().await.about("your view?").about("ADA");
}

#[tokio::test]
async fn a_redelivery_does_nothing_and_an_edit_replaces_only_what_still_waits() {
    let (stage, platform) = Platform::start().await;
    let (running, waiting) = (post(OWNER, "first"), post(OWNER, "secnod"));
    platform.deliver("dm", "1", Event::Message(running.clone())).await;
    let call = stage.agent.next().await;
    platform.deliver("dm", "1", Event::Message(running.clone())).await;
    platform.deliver("dm", "2", Event::Message(waiting.clone())).await;
    platform.deliver("dm", "3", Event::Edit(Post { text: "too late".into(), ..running })).await;
    let edited = Post { text: "second".into(), quote: Some("what was said".into()), ..waiting };
    platform.deliver("dm", "4", Event::Edit(edited)).await;
    call.say("One.");

    let _call = stage.agent.next().await.about("second").about("what was said");
    assert_eq!(stage.gateway.session(&ChatKey::new("test", "dm")).await.unwrap().unwrap().queued, 0);
}

#[tokio::test]
async fn a_goal_follows_its_chat_to_a_new_address() {
    let (stage, platform) = Platform::start().await;
    platform.say("old", "/goal Work").await;
    platform.takes("⊙").await;
    let call = stage.agent.next().await;
    platform.types_in("old", true).await;
    platform.deliver("old", &unique(), Event::Moved { to: ChatKey::new("test", "new") }).await;
    platform.types_in("old", false).await;
    call.say("Still here.");
    assert_eq!(platform.attempt("Still here.").await.chat, "new");
}
