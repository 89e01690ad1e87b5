//! The time of messages, and the search of past sessions.

use std::sync::Arc;

use serde_json::json;
use tenax_core::inbound::{Audience, Event, Post};
use tenax_core::transcript::Message;
use tenax_testkit::{Setup, Stage};

use crate::platform::{DAY, Platform, Variant, post, unique};
use crate::project::assert_has;
use crate::start;

const NOTHING: &str = "No message that may be seen here";

#[tokio::test]
async fn each_message_has_its_time_and_keeps_it() {
    let (stage, mut chat) = start().await;
    let mut earlier = Vec::new();
    let mut next_call = async |words| {
        let call = stage.agent.next().await.about(words);
        let today =
            stage.gateway.timezone().to_datetime(stage.clock.now()).strftime("[%A %Y-%m-%d ").to_string();
        assert!(matches!(call.dated_messages.last(), Some(Message::User { text }) if text.contains(&today)));
        assert!(call.dated_messages.starts_with(&earlier));
        earlier = call.dated_messages.clone();
        call
    };
    chat.say("Good night").await;
    next_call("Good night").await.say("Sleep well.");
    chat.sees("Sleep well.").await;

    stage.clock.skip(DAY);
    chat.say("What is due?").await;
    let second = next_call("due").await;
    chat.say("/steer Be quick").await;
    second.run("true");
    next_call("Be quick").await.say("Nothing.");
    chat.say("Thanks").await;
    next_call("Thanks").await.say("Gladly.");
}

#[tokio::test]
async fn the_agent_and_the_person_find_what_an_earlier_session_decided() {
    let (stage, mut chat) = start().await;
    chat.say(&format!("{} Which database shall we use?", "Hm. ".repeat(500))).await;
    stage.agent.next().await.say("Take Postgres.");
    chat.sees("Take Postgres.").await;
    chat.falls_idle().await;
    chat.ask("/new", "Started").await;
    assert_has(&chat.ask("/SEARCH Databases?", "User: …").await, &["Which database shall"]);
    chat.ask("/search ?", "Search for a few words").await;

    chat.say("What did we decide about the database?").await;
    stage.agent.next().await.call("recall", json!({"words": "database", "before": null}));
    let told = stage.agent.next().await.about("shall we use?\nAgent: Take Postgres.");
    assert!(!told.prompt().contains("decide"), "the question finds itself");
    told.call("recall", json!({"words": "database", "before": "2001-01-01"}));
    stage.agent.next().await.about(NOTHING).call("recall", json!({"words": "x", "before": "last week"}));
    stage.agent.next().await.about("Write before like").say("Postgres.");
}

async fn writes_in(platform: &Arc<Platform>, chat: &str, text: &str) {
    let post = Post { audience: Audience::Mention, ..post("ada", text) };
    platform.deliver(chat, &unique(), Event::Message(post)).await;
}

#[tokio::test]
async fn a_chat_finds_only_what_all_who_are_in_it_may_see() {
    let platform = Platform::listing("ada, bob", "ada");
    let stage = Stage::start(Setup::with(platform.clone())).await;
    platform.writes("ada", "The code is ALPHA").await;
    platform.writes("bob", "The code is BETA").await;
    platform.in_group("bob", "The code is GROUP").await;
    writes_in(&platform, "group/private", "The code is THREAD").await;
    for _ in 0..4 {
        stage.agent.next().await.say("Noted.");
        platform.reaches("Noted.").await;
    }
    let found = async || {
        let (_, answer) = platform.reaches("User: ").await;
        ["ALPHA", "BETA", "GROUP", "THREAD"]
            .into_iter()
            .filter(|code| answer.contains(code))
            .collect::<Vec<_>>()
    };
    platform.writes("ada", "/search code").await;
    assert_eq!(found().await, ["ALPHA"]);
    platform.writes("bob", "/search code").await;
    assert_eq!(found().await, ["BETA"]);
    platform.in_group("ada", "/search code").await;
    assert_eq!(found().await, ["GROUP"]);
    writes_in(&platform, "group/private", "/search code").await;
    assert_eq!(found().await, ["GROUP", "THREAD"]);
    stage.chat("desk").await.ask("/search code", NOTHING).await;
}

#[tokio::test]
async fn where_threads_are_open_to_their_channel_each_finds_the_others() {
    let (stage, platform) = Platform::start_with(Variant::Slashless).await;
    writes_in(&platform, "group/1", "The code is 4711").await;
    stage.agent.next().await.say("Noted.");
    writes_in(&platform, "group/2", "!search code").await;
    platform.reaches("4711").await;
    writes_in(&platform, "other/1", "!search code").await;
    platform.reaches(NOTHING).await;
}

#[tokio::test]
async fn what_a_goals_prompt_tells_of_other_goals_is_not_found() {
    let (stage, platform) = Platform::start().await;
    platform.say("private", "/goal Plan the surprise").await;
    platform.in_group("ada", "/goal Bake").await;
    let calls = [stage.agent.next().await, stage.agent.next().await];
    assert!(calls.iter().all(|call| call.prompt().contains("surprise")));
    platform.in_group("ada", "/search surprise").await;
    platform.reaches(NOTHING).await;
    platform.in_group("ada", "/search bake").await;
    assert!(platform.reaches("User: ").await.1.ends_with("Bake"));
}
