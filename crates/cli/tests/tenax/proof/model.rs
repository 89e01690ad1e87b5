//! An agent whose answer follows from the conversation alone. So a step that is taken twice leaves
//! the same mark twice, in the chat or in the file that its commands write.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use rand::{random_range, random_ratio};
use serde_json::json;
use tenax_llm::fake::{Answer, Call};

use super::crowd::Weather;
use crate::site::{shell, verdict};

pub const CALLS_FILE: &str = "calls";
const SUMMARY: &str = "Notes.";

pub async fn answer(call: Call, weather: Weather) -> Answer {
    match weather.mishap(4) {
        Some(0) => return Answer::error(500, "The server had an error"),
        Some(1) => return Answer::error(429, "Slow down").header("retry-after", "1"),
        Some(2) => {
            let broken_off = json!({"choices": [{"index": 0, "delta": {"content": "…"}}]});
            return Answer::raw(futures::stream::iter([format!("data: {broken_off}\n\n")]));
        }
        Some(_) => tokio::time::sleep(Duration::from_millis(random_range(0..3000))).await,
        None => {}
    }
    if call.model() == "judge" {
        return verdict(random_ratio(1, 3), "So it seems.");
    }
    let mut hasher = DefaultHasher::new();
    call.messages().iter().for_each(|message| message.to_string().hash(&mut hasher));
    let mark = hasher.finish();
    if call.body.get("tools").is_none() {
        return Answer::text(&format!("{SUMMARY} {mark}"));
    }
    let prompt = call.messages().iter().rfind(|message| message["role"] == "user").unwrap();
    let prompt = prompt["content"].as_str().unwrap();
    if mark.is_multiple_of(weather.turns_per_command) && !call.after_tool() && !prompt.contains(SUMMARY) {
        return shell(&format!("echo {mark} >> {CALLS_FILE}"));
    }
    let subject = prompt.split_whitespace().rfind(|word| word.starts_with("message-")).unwrap_or("goal");
    Answer::text(&format!("reply-to-{subject}-{mark:x}"))
}
