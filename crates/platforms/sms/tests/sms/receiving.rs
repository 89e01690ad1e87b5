//! Webhooks: who signed them, and what they hold.

use reqwest::StatusCode;
use tenax_core::goal::State;
use tenax_core::ids::ChatKey;
use tenax_gateway::{Connection, Page};
use tenax_sms::SmsConfig;
use tenax_sms::fake::{ACCOUNT_SID, AUTH_TOKEN, FakeTwilio, Form, NUMBER, WEBHOOK_URL};
use tenax_testkit::{Stage, soon};

use crate::{OWNER, config, connect, owner_sees, setup, start};

fn form(body: &str) -> Form<'_> {
    let ids = [("AccountSid", ACCOUNT_SID), ("MessageSid", body)];
    ids.into_iter().chain([("From", OWNER), ("To", NUMBER), ("Body", body)]).collect()
}

fn with<'a>(mut form: Form<'a>, name: &'a str, value: &'a str) -> Form<'a> {
    form.insert(name, value);
    form
}

#[tokio::test]
async fn only_a_signature_for_the_public_address_reaches_the_model() {
    let (twilio, stage) = start().await;
    let behind_the_proxy = format!("{}/webhooks/sms", stage.base_url);
    for (url, token, form) in [
        (WEBHOOK_URL, "another-token", form("forged")),
        (&behind_the_proxy, AUTH_TOKEN, form("misaddressed")),
        (WEBHOOK_URL, AUTH_TOKEN, with(form("misplaced"), "AccountSid", "AC1")),
    ] {
        let (status, why) = twilio.post(url, token, &form).await.unwrap();
        assert_eq!(status, StatusCode::UNAUTHORIZED);
        assert!(why.contains("SMS_WEBHOOK_URL") && !why.contains(AUTH_TOKEN), "{why}");
    }

    let with_port = WEBHOOK_URL.replace(".example", ".example:443");
    let answer = twilio.post(&with_port, AUTH_TOKEN, &form("1 + 1 = 2 & 100% 字")).await;
    assert_eq!(answer, Some((StatusCode::OK, "<Response/>".to_owned())));
    assert_eq!(stage.agent.next().await.prompt(), "1 + 1 = 2 & 100% 字");
}

#[tokio::test]
async fn an_address_without_a_path_gets_the_usual_one() {
    let twilio = FakeTwilio::start().await;
    let webhook_url = Some("https://tenax.example".to_owned());
    let stage = connect(&twilio, SmsConfig { webhook_url, ..config(&twilio) }).await;
    twilio.post("https://tenax.example/webhooks/sms", AUTH_TOKEN, &form("hello")).await;
    assert_eq!(stage.agent.next().await.prompt(), "hello");
}

#[tokio::test]
async fn a_wrong_token_stops_the_platform_and_names_the_cure() {
    let twilio = FakeTwilio::start().await;
    let stage = Stage::start(setup(SmsConfig { auth_token: Some("hush".into()), ..config(&twilio) })).await;
    let mut changes = stage.gateway.health_changes();
    let why = loop {
        if let Connection::Failed(why) = stage.gateway.health().remove(0).connection {
            break why;
        }
        soon("the refusal", changes.changed()).await.unwrap();
    };
    assert!(why.contains("TWILIO_AUTH_TOKEN") && !why.contains("hush"), "{why}");
}

#[tokio::test]
async fn what_is_no_text_for_the_agent_is_skipped() {
    let (twilio, stage) = start().await;
    for odd in [
        Form::from([("AccountSid", ACCOUNT_SID), ("CallSid", "CA1")]),
        with(form("elsewhere"), "To", "+15550100009"),
        with(form("another channel"), "From", "whatsapp:+15550100001"),
        with(form("a status"), "MessageStatus", "read"),
        form("Help"),
    ] {
        assert_eq!(twilio.post(WEBHOOK_URL, AUTH_TOKEN, &odd).await.unwrap().0, StatusCode::OK);
    }
    twilio.text(OWNER, "help me").await;
    assert_eq!(stage.agent.next().await.prompt(), "help me");
}

#[tokio::test]
async fn the_address_of_a_picture_is_never_dialled() {
    let (twilio, stage) = start().await;
    let elsewhere = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    elsewhere.set_nonblocking(true).unwrap();
    let url = format!("http://{}/ME1", elsewhere.local_addr().unwrap());
    let picture = with(with(with(form("MM1"), "Body", ""), "NumMedia", "1"), "MediaUrl0", &url);
    twilio.post(WEBHOOK_URL, AUTH_TOKEN, &picture).await;
    owner_sees(&twilio, "could not be taken").await;
    assert!(elsewhere.accept().is_err() && stage.agent.is_left_alone());
}

#[tokio::test]
async fn opting_out_pauses_the_goal_until_the_person_is_back() {
    let (twilio, stage) = start().await;
    twilio.text(OWNER, "/goal Work").await;
    let turn = stage.agent.next().await;
    owner_sees(&twilio, "Goal set").await;
    twilio.text(OWNER, " Stop ").await;
    let session = stage.gateway.session(&ChatKey::new("sms", OWNER)).await.unwrap().unwrap();
    assert!(matches!(session.goal.unwrap().state(), State::Paused(_)));
    assert_eq!(session.queued, 0);
    let overview = stage.gateway.overview();
    let refused = async { while overview.failed_sends(Page::newest(1)).await.unwrap().is_empty() {} };
    soon("Twilio to refuse the notice of the pause", refused).await;

    twilio.text(OWNER, "START").await;
    turn.say("Half.");
    owner_sees(&twilio, "Half.").await;
    twilio.text(OWNER, "/goal resume").await;
    let _next_turn = stage.agent.next().await.about("[Continuing toward your standing goal]");
}

#[tokio::test]
async fn a_word_that_the_account_has_added_opts_out_too() {
    let (twilio, stage) = start().await;
    twilio.text(OWNER, "/goal Work").await;
    twilio.post(WEBHOOK_URL, AUTH_TOKEN, &with(form("arret"), "OptOutType", "STOP")).await;
    let session = stage.gateway.session(&ChatKey::new("sms", OWNER)).await.unwrap().unwrap();
    assert!(matches!(session.goal.unwrap().state(), State::Paused(_)));
}
