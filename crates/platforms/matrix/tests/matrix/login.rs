use std::fs;
use std::os::unix::fs::PermissionsExt;

use tenax_adapter::ConnectionError;
use tenax_matrix::fake::{BOT, Fault, OWNER};

use crate::rig::Rig;

async fn fatal(rig: &Rig) -> String {
    let failure = rig.start().failure().await;
    let ConnectionError::Fatal(text) = failure else { panic!("it would be tried again: {failure}") };
    assert!(!text.contains("hush"), "{text}");
    text
}

#[tokio::test]
async fn the_device_outlives_a_restart_in_a_private_folder() {
    let mut rig = Rig::new().await;
    rig.config.user_id = Some(BOT.replace("tenax", "Tenax"));
    rig.connect().await.stop().await;
    rig.connect().await.stop().await;
    assert_eq!(rig.fake.calls("login").len(), 1);
    let folder = fs::metadata(rig.folder.path().join("device")).unwrap();
    assert_eq!(folder.permissions().mode() & 0o777, 0o700);
}

#[tokio::test]
async fn a_wrong_password_names_the_settings() {
    let mut rig = Rig::new().await;
    rig.config.password = Some("hush-wrong".into());
    assert!(fatal(&rig).await.contains("check MATRIX_USER_ID and MATRIX_PASSWORD"));
}

#[tokio::test]
async fn a_device_that_is_signed_out_stops_and_the_next_start_makes_a_new_one() {
    let (rig, run) = Rig::running().await;
    rig.fake.sign_everyone_out();
    rig.chat.say(BOT, "this ends the poll");
    assert!(matches!(run.failure().await, ConnectionError::Fatal(text) if text.contains("reload Tenax")));

    rig.chat.say(OWNER, "meanwhile");
    let _run = rig.connect().await;
    assert_eq!(rig.texts().await, ["meanwhile"]);
    assert_eq!(rig.folder.path().read_dir().unwrap().count(), 2, "the old keys are kept");
}

#[tokio::test]
async fn a_token_serves_until_its_keys_are_lost() {
    let mut rig = Rig::new().await;
    (rig.config.access_token, rig.config.user_id) = (Some(rig.fake.token(BOT).into()), None);
    rig.connect().await.stop().await;
    rig.connect().await.stop().await;
    assert!(rig.fake.calls("login").is_empty());

    rig.folder = tempfile::tempdir().unwrap();
    assert!(fatal(&rig).await.contains("another program holds"));
}

#[tokio::test]
async fn a_token_that_is_unknown_or_someone_elses_is_refused() {
    let mut rig = Rig::new().await;
    rig.config.access_token = Some("syt_hush".into());
    assert!(fatal(&rig).await.contains("put a new token in MATRIX_ACCESS_TOKEN"));
    rig.config.access_token = Some(rig.fake.token(OWNER).into());
    assert!(fatal(&rig).await.contains("is that of @owner:localhost"));
}

#[tokio::test]
async fn a_damaged_login_file_is_named_and_not_quoted() {
    let rig = Rig::new().await;
    fs::create_dir(rig.folder.path().join("device")).unwrap();
    fs::write(rig.folder.path().join("device/login.json"), r#""syt_hush""#).unwrap();
    assert!(fatal(&rig).await.contains("login.json is damaged"));
}

#[tokio::test]
async fn a_web_page_in_place_of_a_homeserver_is_tried_again() {
    let rig = Rig::new().await;
    for status in [200, 404, 502] {
        rig.fake.fail("login", Fault::Page(status));
        let failure = rig.start().failure().await;
        assert!(
            matches!(&failure, ConnectionError::Transient(it) if it.contains("MATRIX_HOMESERVER")),
            "{failure}"
        );
    }
}
