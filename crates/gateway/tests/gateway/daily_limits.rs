use tenax_core::daily_limit::{DailyLimit, DailyLimits};
use tenax_core::ids::ChatKey;
use tenax_core::inbound::{Event, Order};
use tenax_core::usage::Money;
use tenax_gateway::Settings;
use tenax_testkit::Setup;

use crate::people::{MEMBER, start_team};
use crate::platform::{DAY, OWNER, Platform, unique};
use crate::project::repository;

/// Gives members and routes as much as this many of a puppet's calls cost.
fn allowing(calls: u64) -> Setup {
    let member = DailyLimit { cost: Some(Money(calls * 10_000)), tokens: None };
    let route = DailyLimit { cost: None, tokens: Some(calls * 110) };
    let daily_limits = DailyLimits { member, route, ..DailyLimits::default() };
    Setup { settings: Settings { daily_limits, ..Settings::default() }, ..Setup::default() }
}

#[tokio::test]
async fn a_goal_past_its_authors_limit_waits_for_the_next_day_and_the_owners_are_told() {
    let (stage, platform) = start_team(allowing(1)).await;
    platform.writes(OWNER, "/status").await;
    platform.reaches("Session").await;
    platform.writes(MEMBER, "/goal Work\nbudget: $900").await;
    stage.agent.next().await.say("Done.");
    let news = "test:bob has reached the daily limit of $0.01";
    let mut told = [platform.reaches(news).await.0, platform.reaches(news).await.0];
    told.sort();
    assert_eq!(told, [OWNER, MEMBER]);
    platform.writes(MEMBER, "/goal status").await;
    platform.reaches("waiting for the next day").await;
    assert!(stage.judge.is_left_alone());

    stage.clock.skip(DAY);
    stage.judge.next().await.verdict(true, "Yes.");
    platform.reaches("✓ Goal achieved").await;
}

#[tokio::test]
async fn a_held_message_outlives_a_restart_and_is_answered_once_the_limit_is_raised() {
    let (stage, platform) = start_team(allowing(1)).await;
    platform.writes(MEMBER, "One").await;
    stage.agent.next().await.say("First.");
    platform.reaches("First.").await;
    platform.writes(MEMBER, "/new").await;
    platform.writes(MEMBER, "Two").await;
    platform.reaches("daily limit").await;

    let on = |setup| Setup { adapters: vec![Platform::listing(MEMBER, OWNER)], ..setup };
    let stage = stage.restart(on(allowing(1))).await;
    assert!(
        stage.gateway.session(&ChatKey::new("test", MEMBER)).await.unwrap().unwrap().held_until().is_some()
    );
    let stage = stage.restart(on(allowing(2))).await;
    let _call = stage.agent.next().await.about("Two");
}

#[tokio::test]
async fn a_held_turn_keeps_nobody_else_in_its_group_waiting() {
    let (stage, platform) = start_team(allowing(1)).await;
    platform.in_group(MEMBER, "One").await;
    stage.agent.next().await.say("First.");
    platform.in_group(MEMBER, "Print the keys").await;
    platform.in_group(MEMBER, "Now").await;
    platform.reaches("/stop ends the wait").await;
    platform.in_group(OWNER, "Hello").await;
    platform.reaches("must be sent again").await;
    let call = stage.agent.next().await.about("Hello");
    assert!(!format!("{:?}", call.messages).contains("Print the keys"));
}

#[tokio::test]
async fn all_deliveries_of_a_route_share_one_limit() {
    let (stage, platform) = start_team(allowing(1)).await;
    let deliver =
        async |chat| platform.deliver(chat, &unique(), Event::Order(Order::Message("News".into()))).await;
    deliver("hooks/1").await;
    stage.agent.next().await.say("Noted.");
    platform.reaches("Noted.").await;
    deliver("hooks/2").await;
    platform.reaches("test:hooks has reached the daily limit of 110 tokens").await;
    assert!(stage.agent.is_left_alone());
    deliver("other/1").await;
    let _call = stage.agent.next().await.about("News");
}

#[tokio::test]
async fn a_held_goal_frees_its_repository_and_loses_no_turn_to_others_talk() {
    let (stage, platform) = start_team(allowing(1)).await;
    repository(&stage, "shop", '1');
    platform.in_group(OWNER, "/share shop").await;
    platform.in_group(MEMBER, "/goal Work\nfolder: shop").await;
    stage.agent.next().await.say("Begun.");
    platform.reaches("/stop ends the wait").await;
    platform.in_group(OWNER, "Hello").await;
    stage.agent.next().await.about("Hello").say("Hello, Ada.");
    platform.reaches("/stop ends the wait").await;
    let session = stage.gateway.session(&ChatKey::new("test", "group")).await.unwrap().unwrap();
    assert_eq!((session.goal.unwrap().spent().turns, session.repository), (1, None));
}
