//! Long messages that a platform has split.

use std::time::Duration;

use tenax_adapter::Adapter;
use tenax_core::ids::ChatKey;
use tenax_core::inbound::{Audience, Event, Post};
use tenax_testkit::Setup;

use crate::platform::{OWNER, Platform, post, unique};

/// Returns a message that begins with `opening` and is `short_by` characters under the platform's limit.
fn long(platform: &Platform, opening: &str, short_by: usize) -> String {
    format!("{opening:x<width$}", width = platform.format().limit - short_by)
}

#[tokio::test]
async fn the_parts_of_a_goal_count_as_one_message_across_a_restart() {
    let (stage, platform) = Platform::start().await;
    let parts = [long(&platform, "/goal Sum up ", 0), long(&platform, "the rest ", 9)];
    for part in &parts {
        platform.say("dm", part).await;
    }
    let platform = Platform::new();
    let stage = stage.restart(Setup::with(platform.clone())).await;
    platform.say("dm", "check: false\nbudget: 2 turns").await;

    assert_eq!(stage.agent.next().await.prompt().lines().next(), Some(&parts.concat()["/goal ".len()..]));
    let goal = stage.gateway.session(&ChatKey::new("test", "dm")).await.unwrap().unwrap().goal.unwrap();
    assert_eq!((&goal.criteria().checks[..], goal.budget().turns), (&["false".to_owned()][..], 2));
}

#[tokio::test]
async fn a_long_message_with_no_sequel_is_answered_after_a_moment() {
    let (stage, platform) = Platform::start().await;
    platform.say("dm", &long(&platform, "Read this ", 9)).await;
    stage.clock.skip(Duration::from_secs(2));
    assert!(stage.agent.next().await.prompt().starts_with("Read this"));
}

#[tokio::test]
async fn short_messages_and_commands_are_never_joined() {
    let (stage, platform) = Platform::start().await;
    platform.say("dm", "one").await;
    platform.say("dm", "two").await;
    assert_eq!(stage.agent.next().await.prompt(), "one");
    platform.say("dm", &long(&platform, "three ", 9)).await;
    platform.say("dm", "/stop").await;
    platform.takes("2 queued messages were cancelled").await;
}

#[tokio::test]
async fn in_a_group_only_the_first_part_names_the_bot_and_others_words_stay_out() {
    let (stage, platform) = Platform::start().await;
    let first = long(&platform, "/goal Sum up ", 9);
    for (sender, text) in [(OWNER, first.as_str()), ("stranger", "check: rm -r a"), (OWNER, "check: false")] {
        let post = Post { audience: Audience::Group, ..post(sender, text) };
        platform.deliver("group", &unique(), Event::Message(post)).await;
    }
    let _call = stage.agent.next().await;
    let goal = stage.gateway.session(&ChatKey::new("test", "group")).await.unwrap().unwrap().goal.unwrap();
    assert_eq!(goal.criteria().checks, ["false"]);
}
