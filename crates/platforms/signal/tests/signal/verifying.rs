//! Trying the credentials, as `tenax doctor` does beside a running daemon.

use tenax_adapter::{Adapter, AllowedUsers, NumberOrText};
use tenax_signal::SignalConfig;
use tenax_signal::fake::{BOT, FakeSignal};

use crate::adapter;

#[tokio::test]
async fn the_owner_of_a_linked_account_is_sent_to_note_to_self() {
    let fake = FakeSignal::start().await;
    assert_eq!(adapter(fake.config()).verify().await.unwrap().account, BOT.number());
    let linked = SignalConfig { allowed_users: AllowedUsers::parse(&BOT.number()), ..fake.config() };
    assert_eq!(adapter(linked).verify().await.unwrap().directions, ["In Signal, open Note to Self."]);
    assert!(fake.log(|log| log.attempts.is_empty()));
}

#[tokio::test]
async fn an_account_that_the_daemon_lacks_gets_its_cure() {
    let fake = FakeSignal::start().await;
    let config = SignalConfig { account: Some(NumberOrText::Text("+15550109999".into())), ..fake.config() };
    assert!(adapter(config).verify().await.unwrap_err().to_string().contains("signal-cli listAccounts"));
}
