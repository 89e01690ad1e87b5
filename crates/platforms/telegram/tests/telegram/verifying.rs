//! Trying the credentials, as `tenax doctor` does beside a running daemon.

use tenax_adapter::Adapter;
use tenax_telegram::TelegramConfig;
use tenax_telegram::fake::FakeTelegram;

use crate::adapter;

#[tokio::test]
async fn a_good_token_names_the_bot_and_changes_nothing() {
    let fake = FakeTelegram::start().await;
    fake.person(42).say("hello");
    for config in [fake.config(), fake.webhook_config()] {
        let verified = adapter(config).verify().await.unwrap();
        assert_eq!((verified.account.as_str(), verified.warnings.len()), ("@fake_bot", 0));
    }
    for method in ["getUpdates", "setWebhook", "deleteWebhook", "setMyCommands", "sendMessage"] {
        assert!(fake.calls(method).is_empty(), "{method}");
    }
}

#[tokio::test]
async fn a_wrong_token_gets_its_cure() {
    let fake = FakeTelegram::start().await;
    let config = TelegramConfig { token: Some("1:hush".into()), ..fake.config() };
    let error = adapter(config).verify().await.unwrap_err().to_string();
    assert!(error.contains("@BotFather") && !error.contains("hush"), "{error}");
}

#[tokio::test]
async fn a_webhook_in_the_way_of_polling_is_pointed_out() {
    let fake = FakeTelegram::start().await;
    fake.set_webhook(true);
    assert!(adapter(fake.config()).verify().await.unwrap().warnings[0].contains("deleteWebhook"));
}
