//! Trying the credentials, as `tenax doctor` does beside a running daemon.

use tenax_adapter::{Adapter, ConnectionError, Verified};
use tenax_matrix::fake::{BOT, FakeHomeserver, OWNER};

use crate::rig::Rig;

async fn verify(rig: &Rig) -> Result<Verified, ConnectionError> {
    FakeHomeserver::adapter(rig.config.clone(), rig.folder.path()).verify().await
}

#[tokio::test]
async fn a_good_password_leaves_no_device_and_no_file_behind() {
    let rig = Rig::new().await;
    assert_eq!(verify(&rig).await.unwrap().account, BOT);
    assert_eq!(["login", "logout", "sync"].map(|endpoint| rig.fake.calls(endpoint).len()), [1, 1, 0]);
    assert_eq!(rig.folder.path().read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn a_running_device_stays_signed_in() {
    let (rig, _run) = Rig::running().await;
    assert!(verify(&rig).await.unwrap().account.contains("saved device"));
    assert_eq!(["login", "logout"].map(|endpoint| rig.fake.calls(endpoint).len()), [1, 0]);
    rig.chat.say(OWNER, "still there?");
    assert_eq!(rig.texts().await, ["still there?"]);
}

#[tokio::test]
async fn a_token_is_not_signed_out() {
    let mut rig = Rig::new().await;
    rig.config.access_token = Some(rig.fake.token(BOT).into());
    assert_eq!(verify(&rig).await.unwrap().account, BOT);
    assert!(rig.fake.calls("logout").is_empty());
}

#[tokio::test]
async fn a_wrong_password_gets_its_cure() {
    let mut rig = Rig::new().await;
    rig.config.password = Some("hush-wrong".into());
    let error = verify(&rig).await.unwrap_err().to_string();
    assert!(error.contains("MATRIX_PASSWORD") && !error.contains("hush"), "{error}");
}
