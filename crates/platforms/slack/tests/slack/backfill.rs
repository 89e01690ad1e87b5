use tenax_adapter::Adapter;
use tenax_slack::fake::{CHANNEL, FakeSlack, Fault};
use tenax_testkit::conformance::Recorder;

use crate::piece;
use crate::run::Run;

#[tokio::test]
async fn what_was_written_during_downtime_is_fetched_in_order_by_either_transport() {
    for config in [FakeSlack::socket_config, FakeSlack::events_config] {
        let fake = FakeSlack::start().await;
        let run = Run::by_socket(&fake).await;
        let (direct, public) = (fake.person("U1"), fake.person("U1").in_channel(CHANNEL));
        let old_thread = public.in_thread(&public.say("<@UBOT> before"));
        let inbox = run.stop(&fake).await;

        let pages: Vec<_> = (0..40).map(|n| format!("direct {n}")).collect();
        pages.iter().for_each(|text| drop(direct.say(text)));
        public.say("chatter");
        let new_thread = public.in_thread(&public.say("<@UBOT> meanwhile"));
        new_thread.say("in the new thread");
        old_thread.say("in the old thread");
        let run = Run::start(config(&fake), inbox).await;
        run.inbox.texts_up_to("in the old thread").await;

        let texts_in = |chat: String| -> Vec<_> {
            run.inbox
                .posts()
                .into_iter()
                .filter(|(other, _)| *other == chat)
                .map(|(_, post)| post.text)
                .collect()
        };
        assert_eq!(texts_in(direct.chat()), pages);
        assert_eq!(texts_in(old_thread.chat()), ["before", "in the old thread"]);
        assert_eq!(texts_in(new_thread.chat()), ["meanwhile", "in the new thread"]);
        assert!(texts_in(public.chat()).is_empty());
    }
}

#[tokio::test]
async fn a_new_message_does_not_overtake_the_missed_ones() {
    let fake = FakeSlack::start().await;
    let run = Run::by_socket(&fake).await;
    fake.called("users.conversations", 1).await;
    let inbox = run.stop(&fake).await;
    fake.person("U1").say("missed");
    fake.fail("users.conversations", Fault::RateLimit(60));

    let run = Run::start(fake.socket_config(), inbox).await.connected().await;
    fake.person("U1").say("new");
    assert_eq!(run.inbox.texts_up_to("new").await, ["missed", "new"]);
}

#[tokio::test]
async fn a_gap_that_could_not_be_read_outlives_newer_messages_and_a_restart() {
    let fake = FakeSlack::start().await;
    let run = Run::by_socket(&fake).await;
    fake.called("conversations.history", 1).await;
    let inbox = run.stop(&fake).await;
    fake.person("U1").say("missed");
    fake.fail("users.conversations", Fault::RateLimit(60));
    fake.fail("conversations.history", Fault::Status(503));

    let run = Run::start(fake.socket_config(), inbox).await.connected().await;
    fake.called("users.conversations", 2).await;
    fake.person("U1").say("new");
    let inbox = run.stop(&fake).await;
    assert_eq!(inbox.texts(), ["new"]);

    let run = Run::start(fake.socket_config(), inbox).await;
    assert_eq!(run.inbox.texts_up_to("missed").await, ["new", "missed"]);
}

#[tokio::test]
async fn the_sweep_waits_out_a_rate_limit() {
    let fake = FakeSlack::start().await;
    let run = Run::by_socket(&fake).await;
    fake.called("conversations.history", 1).await;
    let inbox = run.stop(&fake).await;
    fake.person("U1").in_channel(CHANNEL).say("<@UBOT> missed");
    fake.fail("conversations.history", Fault::RateLimit(1));

    let run = Run::start(fake.socket_config(), inbox).await;
    run.inbox.texts_up_to("missed").await;
    let calls = fake.calls("conversations.history");
    assert!((calls[2].at - calls[1].at).as_secs() >= 1);
}

#[tokio::test]
async fn nothing_is_fetched_from_before_the_first_start_or_before_the_bot_was_added() {
    let fake = FakeSlack::start().await;
    fake.give_up();
    let (direct, elsewhere) = (fake.person("U1"), fake.person("U1").in_channel("CLATER"));
    direct.say("before the first start");
    let inbox = Run::by_socket(&fake).await.stop(&fake).await;
    elsewhere.say("!goal Before the bot was added");
    fake.add_bot_to("CLATER");
    elsewhere.say("!status");
    direct.say("afterwards");

    let run = Run::start(fake.socket_config(), inbox).await;
    assert_eq!(run.inbox.texts_up_to("afterwards").await, ["!status", "afterwards"]);
}

#[tokio::test]
async fn a_thread_is_still_followed_after_a_restart_and_what_was_passed_over_stays_so() {
    let fake = FakeSlack::start().await;
    let run = Run::by_socket(&fake).await;
    let [caller, other] = ["U1", "U2"].map(|id| fake.person(id).in_channel(CHANNEL));
    let other = other.in_thread(&caller.say("<@UBOT> look"));
    other.say("too early");
    run.slack.send(&other.chat(), &piece("Looking.")).await.unwrap();

    let run = Run::start(fake.socket_config(), run.stop(&fake).await).await.connected().await;
    other.say("and now");
    assert_eq!(run.inbox.texts_up_to("and now").await, ["look", "and now"]);
}

#[tokio::test]
async fn unanswered_mentions_fill_no_more_than_the_limit_and_push_out_no_real_thread() {
    let fake = FakeSlack::start().await;
    let run = Run::by_socket(&fake).await;
    let [member, stranger] = ["U1", "U2"].map(|id| fake.person(id).in_channel(CHANNEL));
    let thread = member.in_thread(&member.say("<@UBOT> look"));
    run.slack.send(&thread.chat(), &piece("Looking.")).await.unwrap();
    fake.all_acknowledged().await;
    (0..1005).for_each(|_| drop(stranger.say("<@UBOT> hey")));
    fake.all_acknowledged().await;

    let cursors = &run.inbox.record().cursors;
    assert_eq!(cursors.keys().filter(|name| name.contains('/')).count(), 1000);
    assert!(cursors.contains_key(&thread.chat()));
}

#[tokio::test]
async fn what_was_missed_is_told_from_old_news_by_slacks_clock() {
    for hours in [9000, -9000] {
        let fake = FakeSlack::start().await;
        fake.give_up();
        fake.clock().set_ahead(hours - 1);
        fake.person("U1").say("old news");
        fake.clock().set_ahead(hours);
        let inbox = Run::by_socket(&fake).await.stop(&fake).await;
        fake.person("U1").say("missed");

        let run = Run::start(fake.socket_config(), inbox).await;
        assert_eq!(run.inbox.texts_up_to("missed").await, ["missed"]);
    }
}

#[tokio::test]
async fn a_first_start_in_the_future_is_moved_to_the_present_for_good() {
    let (fake, inbox) = (FakeSlack::start().await, Recorder::default());
    inbox.change(|record| drop(record.cursors.insert("first_start".into(), "9999999999.000000".into())));
    let inbox = Run::start(fake.socket_config(), inbox).await.connected().await.stop(&fake).await;
    fake.person("U1").say("missed");

    let run = Run::start(fake.socket_config(), inbox).await;
    assert_eq!(run.inbox.texts_up_to("missed").await, ["missed"]);
}
