use tenax_adapter::ConnectionError::{Fatal, Transient};
use tenax_slack::SlackConfig;
use tenax_slack::fake::{Cut, FakeSlack, Fault};
use tenax_testkit::conformance::Recorder;

use crate::run::Run;

#[tokio::test]
async fn what_is_not_stored_is_not_acknowledged() {
    let fake = FakeSlack::start().await;
    let run = Run::by_socket(&fake).await;
    run.inbox.change(|record| record.is_full = true);
    fake.person("U1").say("hello");
    assert!(matches!(run.failure().await, Transient(why) if why.contains("the disk is full")));
    assert_eq!(fake.unacknowledged(), 1);
}

#[tokio::test]
async fn a_routine_disconnect_is_no_failure_and_loses_nothing() {
    let fake = FakeSlack::start().await;
    let run = Run::by_socket(&fake).await;
    fake.cut(Cut::Asked("refresh_requested")).await;
    fake.person("U1").say("between two sockets");
    assert_eq!(run.inbox.texts_up_to("between two sockets").await.len(), 1);
    assert_eq!(fake.calls("apps.connections.open").len(), 2);
}

#[tokio::test]
async fn each_end_of_a_socket_is_named() {
    for (cut, words) in [
        (Cut::Closed, "the socket to Slack failed"),
        (Cut::Silent, "it fell silent"),
        (Cut::Asked("link_disabled"), "Socket Mode is off"),
    ] {
        let fake = FakeSlack::start().await;
        let run = Run::by_socket(&fake).await;
        fake.cut(cut).await;
        let failure = run.failure().await;
        assert!(matches!(&failure, Transient(why) if why.contains(words)), "{failure}");
    }
}

#[tokio::test]
async fn a_rate_limit_on_opening_is_obeyed() {
    let fake = FakeSlack::start().await;
    fake.fail("apps.connections.open", Fault::RateLimit(2));
    Run::by_socket(&fake).await;
    let calls = fake.calls("apps.connections.open");
    assert!((calls[1].at - calls[0].at).as_secs() >= 2);
}

#[tokio::test]
async fn a_wrong_token_is_fatal_and_its_variable_is_named() {
    let fake = FakeSlack::start().await;
    for (config, variable) in [
        (SlackConfig { bot_token: Some("xoxb-hush".into()), ..fake.socket_config() }, "SLACK_BOT_TOKEN"),
        (SlackConfig { app_token: Some("xapp-hush".into()), ..fake.socket_config() }, "SLACK_APP_TOKEN"),
    ] {
        let failure = Run::start(config, Recorder::default()).await.failure().await;
        assert!(
            matches!(&failure, Fatal(why) if why.contains(variable) && !why.contains("hush")),
            "{failure}"
        );
    }
}
