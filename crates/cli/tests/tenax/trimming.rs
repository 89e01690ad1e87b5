//! Old tool outputs and images leave the requests, and can be read again.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use rustix::process::Signal;
use serde_json::{Value, json};
use tenax_llm::fake::{Answer, Call};

use crate::images::PNG;
use crate::site::Site;

const FILES: usize = 20;

/// Returns a site whose agent answers "read" by reading every file, and "again" by rereading the first that was dropped.
async fn site_with(content: fn(usize) -> Vec<u8>) -> Site {
    let read = Arc::new(AtomicUsize::new(0));
    let mut site = Site::new(move |call: Call| {
        let answer = match call.last_text() {
            "again" => {
                let (_, rest) = call.raw.split_once("room. reread ").unwrap();
                Answer::call("reread", json!({"id": rest.split(' ').next()}))
            }
            last if last.ends_with("Write the notes.") => Answer::text("Some files were read."),
            "guess" => Answer::call("reread", json!({"id": 1})),
            _ => match read.fetch_add(1, Ordering::Relaxed) {
                file @ ..FILES => Answer::call("read_file", json!({"path": file.to_string()})),
                _ => Answer::text("Done."),
            },
        };
        std::future::ready(answer)
    })
    .await;
    site.config["tools"]["workspace"] = json!(site.folder());
    (0..FILES).for_each(|file| fs::write(site.folder().join(file.to_string()), content(file)).unwrap());
    site
}

fn text(file: usize) -> Vec<u8> {
    format!("File {file} begins.\n{}", format!("{}\n", "x".repeat(99)).repeat(200)).into()
}

/// Makes a picture that is stored in several parts.
fn picture(file: usize) -> Vec<u8> {
    [PNG, &vec![file as u8; 200_000]].concat()
}

fn last_request(site: &Site) -> String {
    site.provider.calls().pop().unwrap().raw
}

/// Counts the requests that do not extend the one before them.
fn breaks_of_the_cache(site: &Site) -> usize {
    let messages = |call: &Call| {
        let body: Value = call.raw.parse().unwrap();
        let list = body.get("input").unwrap_or(&body["messages"]).to_string();
        list.trim_end_matches([']', '}']).to_owned()
    };
    let requests: Vec<_> = site.provider.calls().iter().map(messages).collect();
    requests.windows(2).filter(|pair| !pair[1].starts_with(&pair[0])).count()
}

#[tokio::test]
async fn old_outputs_go_in_one_step_that_outlasts_a_restart_and_can_be_read_again() {
    for mode in ["chat_completions", "responses", "messages"] {
        let mut site = site_with(text).await;
        site.config["model"]["api_mode"] = mode.into();
        let daemon = site.serve().await;
        site.succeeds(&["send", "read"]).await;
        let request = last_request(&site);
        assert!(!request.contains("File 0 begins") && request.contains("File 15 begins"), "{mode}");
        daemon.end(Signal::TERM).await;

        let _daemon = site.serve().await;
        site.succeeds(&["send", "again"]).await;
        let request = last_request(&site);
        assert!(request.contains("File 0 begins") && request.contains("This is a copy from"), "{mode}");
        site.succeeds(&["send", "guess"]).await;
        assert!(last_request(&site).contains("Nothing was dropped under that id"));
        assert_eq!(breaks_of_the_cache(&site), 1, "{mode}");
    }
}

#[tokio::test]
async fn old_images_go_too_and_come_back_whole() {
    let site = site_with(picture).await;
    let _daemon = site.serve().await;
    let is_sent = |file| last_request(&site).contains(&BASE64_STANDARD.encode(picture(file)));
    site.succeeds(&["send", "read"]).await;
    assert!(!is_sent(0) && is_sent(FILES - 1));
    site.succeeds(&["send", "again"]).await;
    assert!(is_sent(0) && !is_sent(1));
    assert_eq!(breaks_of_the_cache(&site), 1);
}

#[tokio::test]
async fn a_conversation_is_summarised_before_the_models_rates_rise() {
    let mut site = site_with(text).await;
    let tier = json!({"above": "40k", "input": 2, "output": 2});
    site.config["model"]["price"] = json!({"input": 1, "output": 1, "tiers": [tier]});
    let _daemon = site.serve().await;
    site.succeeds(&["send", "read"]).await;
    let calls = site.provider.calls();
    assert!(calls.iter().any(|call| call.last_text().ends_with("Write the notes.")));
    assert!(calls.iter().all(|call| call.raw.len() / 4 < 40_000));
}
