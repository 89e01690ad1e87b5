//! Trying the credentials, as `tenax doctor` does beside a running daemon.

use tenax_adapter::Adapter;
use tenax_whatsapp::WhatsAppConfig;
use tenax_whatsapp::fake::FakeWhatsApp;

use crate::adapter;

#[tokio::test]
async fn a_good_token_names_the_number_and_sends_nothing() {
    let meta = FakeWhatsApp::start().await;
    assert_eq!(adapter(meta.config()).verify().await.unwrap().account, "+1 555-010-0000");
    assert!(meta.attempts().is_empty());
}

#[tokio::test]
async fn a_wrong_token_gets_its_cure() {
    let meta = FakeWhatsApp::start().await;
    let config = WhatsAppConfig { access_token: Some("hush".into()), ..meta.config() };
    let error = adapter(config).verify().await.unwrap_err().to_string();
    assert!(error.contains("token") && !error.contains("hush"), "{error}");
}
