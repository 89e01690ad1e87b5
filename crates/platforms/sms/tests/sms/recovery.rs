//! Texts whose webhook never arrived.

use std::time::Duration;

use tenax_core::file::Document;
use tenax_sms::fake::FakeTwilio;

use crate::{OWNER, config, connect, owner_sees, setup, start};

#[tokio::test]
async fn texts_from_before_the_first_start_are_not_answered() {
    let twilio = FakeTwilio::start().await;
    twilio.received_earlier(OWNER, "old news", Duration::from_secs(30));
    let stage = connect(&twilio, config(&twilio)).await;
    twilio.lose_next_webhook();
    twilio.text(OWNER, "fresh").await;
    assert_eq!(stage.agent.next().await.prompt(), "fresh");
}

#[tokio::test]
async fn texts_sent_while_down_are_answered_once_and_in_order_over_several_pages() {
    let (twilio, stage) = start().await;
    twilio.text(OWNER, "before").await;
    stage.agent.next().await.say("Heard.");
    owner_sees(&twilio, "Heard.").await;
    stage.gateway.stop(Duration::from_secs(5)).await;

    let missed: Vec<_> = (1..=7).map(|number| format!("missed {number}")).collect();
    for text in &missed {
        twilio.received_earlier(OWNER, text, Duration::ZERO);
        twilio.received_earlier("A-BANK", "from a name, not a number", Duration::ZERO);
    }
    let stage = stage.restart(setup(config(&twilio))).await;
    for text in &missed {
        let call = stage.agent.next().await;
        assert_eq!(call.prompt(), text);
        call.say("Caught up.");
    }
    twilio.lose_next_webhook();
    twilio.text(OWNER, "after").await;
    assert_eq!(stage.agent.next().await.prompt(), "after");
}

#[tokio::test]
async fn the_files_of_a_missed_text_are_fetched_or_their_loss_is_told() {
    let (twilio, stage) = start().await;
    let files = ["a.pdf", "b.png"].map(|name| Document { name: name.to_owned(), content: b"abc".to_vec() });
    twilio.lose_next_webhook();
    twilio.share(OWNER, "look", files.to_vec()).await;
    stage.agent.next().await.about("file.pdf (3 bytes)").about("image.png (3 bytes)").say("Seen.");

    twilio.delete_media();
    twilio.lose_next_webhook();
    twilio.share(OWNER, "", files.to_vec()).await;
    owner_sees(&twilio, "send it again").await;
}

#[tokio::test]
async fn what_a_stranger_wrote_is_not_taken_up_once_they_are_admitted() {
    let twilio = FakeTwilio::start().await;
    let stage = connect(&twilio, twilio.config()).await;
    twilio.text(OWNER, "as a stranger").await;
    let stage = stage.restart(setup(config(&twilio))).await;
    twilio.received_earlier(OWNER, "as the owner", Duration::ZERO);
    assert_eq!(stage.agent.next().await.prompt(), "as the owner");
}

#[tokio::test]
async fn what_was_missed_is_told_from_old_news_by_twilios_clock() {
    for hours in [9000, -9000] {
        let twilio = FakeTwilio::start().await;
        twilio.clock().set_ahead(hours);
        twilio.received_earlier(OWNER, "old news", Duration::from_secs(30));
        let stage = connect(&twilio, config(&twilio)).await;
        twilio.received_earlier(OWNER, "missed", Duration::ZERO);
        assert_eq!(stage.agent.next().await.prompt(), "missed");
    }
}

#[tokio::test]
async fn a_position_in_the_future_is_moved_to_the_present_for_good() {
    let twilio = FakeTwilio::start().await;
    twilio.clock().set_ahead(9000);
    let stage = connect(&twilio, config(&twilio)).await;
    stage.gateway.stop(Duration::from_secs(5)).await;
    twilio.clock().set_ahead(0);
    let stage = stage.restart(setup(config(&twilio))).await;
    stage.connected().await;
    stage.gateway.stop(Duration::from_secs(5)).await;

    twilio.received_earlier(OWNER, "missed", Duration::ZERO);
    let stage = stage.restart(setup(config(&twilio))).await;
    assert_eq!(stage.agent.next().await.prompt(), "missed");
}
