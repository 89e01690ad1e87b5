use serde_json::json;
use tenax_adapter::{FetchError, Files, SendError};
use tenax_core::file::{Document, Source};
use tenax_telegram::fake::{FakeTelegram, Fault};

use crate::{adapter, events, piece, post};

#[tokio::test]
async fn a_photo_is_its_largest_size_and_a_story_is_not_passed_over() {
    let fake = FakeTelegram::start().await;
    let sizes = [90, 1280, 320].map(|side| {
        let mut size = fake.store(side.to_string().into());
        (size["width"], size["height"]) = (json!(side), json!(side));
        size
    });
    fake.person(1).post(json!({ "photo": sizes }));
    fake.person(1).post(json!({ "story": { "chat": { "id": 5, "type": "private" }, "id": 1 } }));

    let mut fetched = Vec::new();
    for file in events(&fake).await.iter().flat_map(|inbound| &post(inbound).files) {
        let Source::Platform(handle) = &file.source else { panic!("{file:?}") };
        fetched.push((file.size, adapter(fake.config()).fetch(handle).await));
    }
    assert_eq!(fetched[0], (Some(4), Ok(b"1280".to_vec())));
    assert!(matches!(&fetched[1], (None, Err(FetchError::Permanent(why))) if why.contains("can't read")));
}

#[tokio::test]
async fn the_download_limit_is_named() {
    let fake = FakeTelegram::start().await;
    let file = fake.store(vec![0; (20 << 20) + 1]);
    let error = adapter(fake.config()).fetch(file["file_id"].as_str().unwrap()).await.unwrap_err();
    assert_eq!(error.to_string(), "it is over the limit of 20 MB");
}

#[tokio::test]
async fn a_file_goes_to_its_topic_and_a_ban_on_files_does_not_close_the_chat() {
    let fake = FakeTelegram::start().await;
    let (telegram, file) = (adapter(fake.config()), Document { name: "a.txt".into(), content: vec![1] });
    let description = "Bad Request: not enough rights to send documents to the chat".into();
    fake.fail("sendDocument", Fault::Refuse { code: 400, description });
    let refused = telegram.send_file("-100/7", &piece("a.txt"), file.clone()).await;
    assert!(matches!(refused, Err(SendError::Permanent(_))), "{refused:?}");

    telegram.send_file("-100/7", &piece("a.txt"), file.clone()).await.unwrap();
    assert_eq!(fake.person(1).in_topic(-100, 7).shown()[0].file, Some(file));
}

fn png(width: u32, height: u32, length: usize) -> Document {
    let mut content =
        [&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], &width.to_be_bytes(), &height.to_be_bytes()].concat();
    content.resize(length, 0);
    Document { name: "a.png".into(), content }
}

#[tokio::test]
async fn an_image_goes_as_a_picture_or_else_as_a_document() {
    let gif = Document { name: "a.gif".into(), content: b"GIF89a".into() };
    for (file, calls) in [
        (png(800, 600, 100), [1, 0, 0]),
        (gif, [0, 1, 0]),
        (png(1280, 9000, 100), [1, 0, 1]),
        (png(800, 600, 11 << 20), [0, 0, 1]),
    ] {
        let fake = FakeTelegram::start().await;
        adapter(fake.config()).send_file("1", &piece("a"), file.clone()).await.unwrap();
        assert_eq!(["sendPhoto", "sendAnimation", "sendDocument"].map(|it| fake.calls(it).len()), calls);
        assert_eq!(Vec::from_iter(fake.person(1).shown().into_iter().map(|it| it.file)), [Some(file)]);
    }
}

#[tokio::test]
async fn a_photo_that_may_have_arrived_is_not_sent_again_as_a_document() {
    let fake = FakeTelegram::start().await;
    fake.fail("sendPhoto", Fault::Disconnect);
    let outcome = adapter(fake.config()).send_file("1", &piece("a"), png(800, 600, 100)).await;
    assert!(matches!(outcome, Err(SendError::Uncertain(_))), "{outcome:?}");
    assert_eq!(fake.person(1).shown().len(), 1);
}
