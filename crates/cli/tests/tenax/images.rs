//! Images on their way from a file to the model, and from the agent to a chat.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustix::process::Signal;
use serde_json::{Value, json};
use tenax_llm::fake::Answer;
use tenax_telegram::fake::{FakeTelegram, TOKEN};

use crate::site::{HTTP_TOKEN, Site, get};

/// The header of a PNG image of 3 by 2 pixels.
pub const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x03\0\0\0\x02\x08\x02\0\0\0";

/// Returns a site whose agent calls `tool` on a file with `content`, and then repeats the result.
async fn site_with(tool: &'static str, content: &[u8], can_see: bool) -> Site {
    let mut site = Site::new(move |call| async move {
        match call.messages().iter().find(|message| message["role"] == "tool") {
            _ if !can_see && call.raw.contains("base64") => Answer::error(400, "This model takes only text"),
            Some(result) => Answer::text(result["content"].as_str().unwrap()),
            None => Answer::call(tool, json!({"path": "shot"})),
        }
    })
    .await;
    site.config["tools"]["workspace"] = json!(site.folder());
    fs::write(site.folder().join("shot"), content).unwrap();
    site
}

#[tokio::test]
async fn the_model_sees_an_image_in_each_format_and_still_does_after_a_restart() {
    for mode in ["chat_completions", "responses", "messages"] {
        let mut site = site_with("read_file", PNG, true).await;
        site.config["model"]["api_mode"] = mode.into();
        for words in ["look", "and now?"] {
            let daemon = site.serve().await;
            assert!(site.succeeds(&["send", words]).await.contains("3x2 pixels"));
            let request = site.provider.calls().pop().unwrap().raw;
            assert_eq!(request.matches(&BASE64_STANDARD.encode(PNG)).count(), 1, "{mode}: {request}");
            daemon.end(Signal::TERM).await;
        }
    }
}

#[tokio::test]
async fn a_model_that_can_not_see_is_told_so_and_the_history_names_the_image() {
    let site = site_with("read_file", PNG, false).await;
    let daemon = site.serve().await;
    assert!(site.succeeds(&["send", "look"]).await.contains("this model could not take it"));

    let api = async |path: &str| get(format!("{}/api/{path}", daemon.url), Some(HTTP_TOKEN)).await.1;
    let sessions: Value = api("sessions").await.parse().unwrap();
    let history = api(&format!("sessions/{}/messages", sessions["items"][0]["id"])).await;
    assert!(history.contains(r#""images":["image/png"]"#), "{history}");
}

#[tokio::test]
async fn an_image_that_no_provider_would_take_is_refused() {
    for (content, words) in
        [([PNG, &vec![0; 4 << 20]].concat(), "over 3.75 MB"), (PNG[..10].into(), "damaged")]
    {
        let site = site_with("read_file", &content, true).await;
        let _daemon = site.serve().await;
        assert!(site.succeeds(&["send", "look"]).await.contains(words));
    }
}

#[tokio::test]
async fn an_image_that_the_agent_sends_arrives_as_a_picture_whatever_its_name() {
    let (mut site, telegram) = (site_with("send_file", PNG, true).await, FakeTelegram::start().await);
    site.config["platforms"] =
        json!({"telegram": {"token": TOKEN, "api_url": telegram.api_url(), "allowed_users": [7]}});
    let (owner, _daemon) = (telegram.person(7), site.serve().await);
    owner.say("show me");
    let file = owner.until("the picture", |chat| chat.iter().find_map(|shown| shown.file.clone())).await;
    assert_eq!((file.name.as_str(), &file.content[..]), ("shot.png", PNG));
    assert_eq!(["sendPhoto", "sendDocument"].map(|method| telegram.calls(method).len()), [1, 0]);
}
