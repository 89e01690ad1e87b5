//! Trying the credentials, as `tenax doctor` does beside a running daemon.

use tenax_adapter::Adapter;
use tenax_slack::SlackConfig;
use tenax_slack::fake::{BOT_USER, FakeSlack};

#[tokio::test]
async fn good_tokens_name_the_bot_and_take_no_delivery() {
    let fake = FakeSlack::start().await;
    fake.person("UOWNER").say("hello");
    for config in [fake.socket_config(), fake.events_config()] {
        assert!(FakeSlack::adapter(config).verify().await.unwrap().account.starts_with(BOT_USER));
    }
    assert_eq!(fake.unacknowledged(), 1);
}

#[tokio::test]
async fn the_wrong_one_of_the_two_tokens_is_named() {
    let fake = FakeSlack::start().await;
    for (config, variable) in [
        (SlackConfig { bot_token: Some("xoxb-hush".into()), ..fake.socket_config() }, "SLACK_BOT_TOKEN"),
        (SlackConfig { app_token: Some("xapp-hush".into()), ..fake.socket_config() }, "SLACK_APP_TOKEN"),
    ] {
        let error = FakeSlack::adapter(config).verify().await.unwrap_err().to_string();
        assert!(error.contains(variable) && !error.contains("hush"), "{error}");
    }
}
