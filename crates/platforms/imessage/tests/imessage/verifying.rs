//! Trying the credentials, as `tenax doctor` does beside a running daemon.

use tenax_adapter::Adapter;
use tenax_imessage::IMessageConfig;
use tenax_imessage::fake::{BOT, FakeBlueBubbles};

use crate::adapter;

#[tokio::test]
async fn a_good_password_names_the_account_and_registers_no_webhook() {
    let fake = FakeBlueBubbles::start().await;
    assert_eq!(adapter(fake.webhook_config()).verify().await.unwrap().account, BOT);
    assert!(fake.log(|log| log.webhooks.is_empty()));
}

#[tokio::test]
async fn a_wrong_password_gets_its_cure() {
    let fake = FakeBlueBubbles::start().await;
    let config = IMessageConfig { password: Some("hush".into()), ..fake.config() };
    let error = adapter(config).verify().await.unwrap_err().to_string();
    assert!(error.contains("BLUEBUBBLES_PASSWORD") && !error.contains("hush"), "{error}");
}
