use std::time::Duration;

use tenax_adapter::{Adapter, SendError};
use tenax_core::ids::ApprovalId;
use tenax_core::outbound::{Kind, Piece};
use tenax_slack::fake::{BOT_TOKEN, CHANNEL, FakeSlack, Fault};

use crate::piece;
use crate::run::Run;

#[tokio::test]
async fn a_piece_goes_to_its_thread_without_previews_even_before_the_adapter_runs() {
    let fake = FakeSlack::start().await;
    let channel = fake.person("U1").in_channel(CHANNEL);
    let thread = channel.in_thread(&channel.say("a topic"));
    let sent =
        FakeSlack::adapter(fake.socket_config()).send(&thread.chat(), &piece("*Hello*")).await.unwrap();

    assert!(matches!(&thread.sees()[..], [shown] if shown.text == "Hello" && shown.ts == sent.id));
    assert_eq!(channel.sees(), []);
    assert_eq!(sent.at.as_microsecond().to_string(), sent.id.replace('.', ""));
    let arguments = fake.called("chat.postMessage", 1).await.arguments;
    assert!(arguments["unfurl_links"] == false && arguments["unfurl_media"] == false, "{arguments}");
}

#[tokio::test]
async fn an_edit_takes_the_buttons_off_and_deleting_twice_is_no_error() {
    let fake = FakeSlack::start().await;
    let (slack, person) = (FakeSlack::adapter(fake.socket_config()), fake.person("U1"));
    let request = Piece { kind: Kind::Request(ApprovalId(7)), ..piece("Run `echo @here`?") };
    let sent = slack.send("D1", &request).await.unwrap();
    assert_eq!(person.sees()[0].buttons, ["Approve", "Always", "Deny"]);
    assert!(!person.sees()[0].pings);

    let editor = slack.editor().unwrap();
    editor.edit("D1", &sent.id, "Approved").await.unwrap();
    assert!(matches!(&person.sees()[..], [shown] if shown.text == "Approved" && shown.buttons.is_empty()));
    for _ in 0..2 {
        editor.delete("D1", &sent.id).await.unwrap();
    }
    assert_eq!(person.sees(), []);
}

#[tokio::test]
async fn each_failure_tells_the_outbox_what_to_do() {
    let fake = FakeSlack::start().await;
    let slack = FakeSlack::adapter(fake.socket_config());
    let limited = SendError::RateLimited { wait: Duration::from_secs(7), whole_platform: false };
    for (fault, expected) in [
        (Fault::RateLimit(7), &*format!("{limited:?}")),
        (Fault::Error("rate_limited"), "RateLimited"),
        (Fault::Error("invalid_blocks"), "Permanent"),
        (Fault::Error("is_archived"), "Unreachable"),
        (Fault::Error("restricted_action_thread_locked"), "Transient"),
        (Fault::Error("messages_tab_disabled"), "Transient"),
        (Fault::Error("cannot_reply_to_message"), "Permanent"),
        (Fault::Error("internal_error"), "Uncertain"),
        (Fault::Error("service_unavailable"), "Transient"),
        (Fault::Error("token_revoked"), "Transient"),
        (Fault::MissingScope("chat:write"), "Transient"),
        (Fault::Status(502), "Transient"),
        (Fault::Status(504), "Uncertain"),
    ] {
        fake.fail("chat.postMessage", fault.clone());
        let error = slack.send(CHANNEL, &piece("hello")).await.unwrap_err();
        assert!(format!("{error:?}").starts_with(expected), "{fault:?} gave {error:?}");
    }
}

#[tokio::test]
async fn an_error_names_its_cure_and_never_the_token() {
    let fake = FakeSlack::start().await;
    let slack = FakeSlack::adapter(fake.socket_config());
    fake.fail("chat.postMessage", Fault::MissingScope("chat:write"));
    fake.fail("chat.postMessage", Fault::Error(BOT_TOKEN));
    for (chat, words) in [
        (CHANNEL, "add chat:write to the Bot Token Scopes"),
        (CHANNEL, "<token>"),
        ("CELSEWHERE", "/invite"),
        ("#general", "write a channel's ID"),
        ("C1/soon", "write a channel's ID"),
    ] {
        let error = slack.send(chat, &piece("hello")).await.unwrap_err().to_string();
        assert!(error.contains(words) && !error.contains(BOT_TOKEN), "{error}");
    }
}

#[tokio::test]
async fn the_reaction_follows_the_newest_message_and_goes_with_the_work() {
    let fake = FakeSlack::start().await;
    let (run, person) = (Run::by_socket(&fake).await, fake.person("U1"));
    let typing = run.slack.typing().unwrap();
    for text in ["first", "second"] {
        let ts = person.say(text);
        fake.all_acknowledged().await;
        run.slack.send("D1", &piece("On it.")).await.unwrap();
        for _ in 0..3 {
            typing.set("D1", true).await.unwrap();
        }
        assert_eq!(person.reacted_to(), [ts]);
    }
    assert_eq!(fake.calls("reactions.add").len(), 2);
    typing.set("D1", false).await.unwrap();
    assert!(person.reacted_to().is_empty());
}

#[tokio::test]
async fn after_a_slash_command_the_bots_answer_carries_the_reaction() {
    let fake = FakeSlack::start().await;
    let (run, person) = (Run::by_socket(&fake).await, fake.person("U1"));
    person.say("long ago");
    person.command("/goal", "Ship it").await;
    let answer = run.slack.send("D1", &piece("Goal set")).await.unwrap();
    run.slack.typing().unwrap().set("D1", true).await.unwrap();
    assert_eq!(person.reacted_to(), [answer.id]);
}

#[tokio::test]
async fn a_reaction_that_met_a_rate_limit_is_set_at_the_next_renewal() {
    let fake = FakeSlack::start().await;
    let (slack, person) = (FakeSlack::adapter(fake.socket_config()), fake.person("U1"));
    let sent = slack.send("D1", &piece("On it.")).await.unwrap();
    fake.fail("reactions.add", Fault::RateLimit(30));
    for _ in 0..2 {
        assert_eq!(slack.typing().unwrap().set("D1", true).await, Ok(()));
    }
    assert_eq!(person.reacted_to(), [sent.id]);
}
