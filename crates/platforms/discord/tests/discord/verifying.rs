//! Trying the credentials, as `tenax doctor` does beside a running daemon.

use tenax_adapter::{Adapter, ConnectionError, Verified};
use tenax_discord::fake::FakeDiscord;
use tenax_discord::{Discord, DiscordConfig};

const IDENTIFY: u8 = 2;

async fn verify(config: DiscordConfig) -> Result<Verified, ConnectionError> {
    Discord::from_config(config, &|_| None).expect("sound settings").expect("a token").verify().await
}

#[tokio::test]
async fn a_good_token_gives_the_invite_link_and_opens_no_session() {
    let fake = FakeDiscord::start().await;
    let verified = verify(fake.config()).await.unwrap();
    assert!(verified.directions[0].contains("client_id=") && verified.warnings.is_empty(), "{verified:?}");
    assert!(fake.frames(IDENTIFY).is_empty());
}

#[tokio::test]
async fn a_missing_intent_is_pointed_out() {
    let fake = FakeDiscord::start().await;
    fake.configure(|settings| settings.message_content = false);
    assert!(verify(fake.config()).await.unwrap().warnings[0].contains("turn on Message Content Intent"));
}

#[tokio::test]
async fn a_wrong_token_gets_its_cure() {
    let fake = FakeDiscord::start().await;
    let config = DiscordConfig { token: Some("a.hush.token".into()), ..fake.config() };
    let error = verify(config).await.unwrap_err().to_string();
    assert!(error.contains("Reset Token") && !error.contains("hush"), "{error}");
}
