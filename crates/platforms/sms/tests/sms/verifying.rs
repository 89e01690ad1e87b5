//! Trying the credentials, as `tenax doctor` does beside a running daemon.

use tenax_adapter::Adapter;
use tenax_sms::SmsConfig;
use tenax_sms::fake::{FakeTwilio, NUMBER};

#[tokio::test]
async fn good_credentials_cost_no_text() {
    let twilio = FakeTwilio::start().await;
    assert_eq!(FakeTwilio::adapter(twilio.config()).verify().await.unwrap().account, NUMBER);
    assert!(twilio.attempts().is_empty());
}

#[tokio::test]
async fn a_wrong_token_gets_its_cure() {
    let twilio = FakeTwilio::start().await;
    let config = SmsConfig { auth_token: Some("hush".into()), ..twilio.config() };
    let error = FakeTwilio::adapter(config).verify().await.unwrap_err().to_string();
    assert!(error.contains("TWILIO_AUTH_TOKEN") && !error.contains("hush"), "{error}");
}
