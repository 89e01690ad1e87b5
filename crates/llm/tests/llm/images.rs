use futures::StreamExt;
use futures::stream::BoxStream;
use tenax_core::image::{Image, ImageRef};
use tenax_llm::{ApiMode, ImageStore};

use super::*;

/// A store in which an image's key, read backwards, is its content. Each character is a part.
pub struct Images;

impl ImageStore for Images {
    fn read(&self, image: &ImageRef) -> BoxStream<'static, std::io::Result<String>> {
        stream::iter(image.key.chars().rev().map(|it| Ok(it.to_string())).collect::<Vec<_>>()).boxed()
    }
}

fn stored(content: &[u8]) -> ImageRef {
    let image = Image::of(content).unwrap();
    ImageRef { key: image.base64.chars().rev().collect(), ..image.reference() }
}

fn image(content: &[u8]) -> Message {
    Message::Image(stored(content))
}

#[tokio::test]
async fn an_image_follows_its_text_in_each_format() {
    let url = "data:image/gif;base64,R0lGODlh";
    for (mode, path, expected) in [
        (
            ApiMode::ChatCompletions,
            "/messages/0/content/1",
            json!({"type": "image_url", "image_url": {"url": url}}),
        ),
        (ApiMode::Responses, "/input/1/content/0", json!({"type": "input_image", "image_url": url})),
        (
            ApiMode::Messages,
            "/messages/0/content/1",
            json!({"type": "image", "source": {"type": "base64", "media_type": "image/gif", "data": "R0lGODlh"}}),
        ),
    ] {
        let fake = in_turn([]).await;
        let model = connect(&ModelConfig { api_mode: Some(mode), ..fake.config("m") });
        ask(&*model, &[user("look"), image(b"GIF89a")]).await;
        assert_eq!(fake.calls()[0].raw.parse::<Value>().unwrap().pointer(path), Some(&expected));
    }
}

#[tokio::test]
async fn a_refused_image_is_left_out_from_then_on_and_another_is_still_tried() {
    for (status, words) in
        [(400, "Bad"), (404, "No endpoints found that support image input"), (500, "not multimodal")]
    {
        let fake = in_turn([Answer::error(status, words)]).await;
        let (model, mut history) = (connect(&fake.config("m")), vec![user("look"), image(b"GIF89a")]);
        ask(&*model, &history).await;
        history.push(image(b"GIF87a"));
        ask(&*model, &history).await;
        let sent: Vec<_> = fake.calls().iter().map(|call| call.raw.matches("base64").count()).collect();
        assert_eq!(sent, [1, 0, 1]);
        assert!(fake.calls()[1].last_text().contains("could not take it"));
    }
}

fn images_sent(fake: &FakeProvider) -> Vec<usize> {
    fake.calls().iter().map(|call| call.raw.matches("base64").count()).collect()
}

#[tokio::test]
async fn a_cap_on_images_costs_the_oldest_and_spares_those_that_came_together() {
    let fake = FakeProvider::start(|call| {
        let fits = call.raw.matches("base64").count() <= 4;
        ready(if fits { Answer::text("ok") } else { Answer::error(400, "Four pictures at most") })
    })
    .await;
    let (model, mut history) = (connect(&fake.config("m")), Vec::new());
    for count in [2, 2, 1, 4] {
        history.push(user("look"));
        history.extend((0..count).map(|_| image(b"GIF89a")));
        step(&*model, &mut history).await;
        let newest = fake.calls().pop().unwrap().messages().last().unwrap().to_string();
        assert_eq!(newest.matches("base64").count(), count);
    }
    assert_eq!(images_sent(&fake), [2, 4, 5, 2, 6, 4]);
}

#[tokio::test]
async fn images_are_not_blamed_for_a_failure_that_was_not_theirs() {
    let history = [user("look"), image(b"GIF89a")];
    let fake = in_turn([Answer::error(400, "Bad"), Answer::error(400, "Bad")]).await;
    let model = connect(&fake.config("m"));
    watch(&*model, &history).await.0.unwrap_err();
    ask(&*model, &history).await;
    assert_eq!(images_sent(&fake), [1, 0, 1]);

    let fake =
        in_turn([Answer::error(429, "big-vision is busy"), Answer::error(503, "big-vision is down")]).await;
    ask(&*connect(&fake.config("m")), &history).await;
    assert_eq!(images_sent(&fake), [1, 1, 1]);
}

/// Returns a history in which one reply made two calls, and the first showed `images`.
fn shown_by_a_tool(images: &[&[u8]]) -> Vec<Message> {
    let call = |id: &str| ToolCall { id: id.into(), name: "read_file".into(), arguments: "{}".into() };
    let images = images.iter().map(|content| stored(content)).collect();
    vec![
        user("look"),
        Message::Assistant(Reply { calls: vec![call("a"), call("b")], ..Reply::default() }),
        Message::Tool { call_id: "a".into(), text: "[an image]".into(), images },
        Message::tool_result("b", "done"),
    ]
}

#[tokio::test]
async fn a_tools_image_goes_where_each_format_takes_it() {
    let url = "data:image/gif;base64,R0lGODlh";
    for (mode, path, expected) in [
        (
            ApiMode::ChatCompletions,
            "/messages/4/content/1",
            json!({"type": "image_url", "image_url": {"url": url}}),
        ),
        (ApiMode::Responses, "/input/3/output/1", json!({"type": "input_image", "image_url": url})),
        (
            ApiMode::Messages,
            "/messages/2/content/0/content/1",
            json!({"type": "image", "source": {"type": "base64", "media_type": "image/gif", "data": "R0lGODlh"}}),
        ),
    ] {
        let fake = in_turn([]).await;
        let model = connect(&ModelConfig { api_mode: Some(mode), ..fake.config("m") });
        let mut history = shown_by_a_tool(&[b"GIF89a"]);
        history.push(user("and hurry"));
        ask(&*model, &history).await;
        assert_eq!(images_sent(&fake), [1]);
        assert_eq!(fake.calls()[0].raw.parse::<Value>().unwrap().pointer(path), Some(&expected));
    }
}

#[tokio::test]
async fn a_model_that_can_not_see_is_told_so_in_the_tools_result() {
    let fake = FakeProvider::start(|call| {
        ready(if call.raw.contains("base64") { Answer::error(400, "Text only") } else { Answer::text("ok") })
    })
    .await;
    let (model, history) =
        (connect(&fake.config("m")), shown_by_a_tool(&[b"GIF89a1", b"GIF89a2", b"GIF89a3"]));
    ask(&*model, &history).await;
    ask(&*model, &history).await;
    assert_eq!(images_sent(&fake), [3, 1, 0, 0]);
    let last = fake.calls().pop().unwrap();
    assert_eq!(last.messages()[2]["content"].as_str().unwrap().matches("could not take it").count(), 3);
    assert!(last.after_tool());
}
