//! An agent whose answer follows from the conversation alone. So a step that is taken twice leaves
//! the same mark twice, in the chat or in the files that its commands write.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use rand::random_ratio;
use serde_json::json;
use tenax_llm::fake::{Answer, Call};
use tenax_testkit::{Mishap, Weather};

use crate::site::{shell, verdict};

/// A checkpoint reads each changed file whole, so one file for all marks would make a long run ever heavier.
const CALLS_FILES: u64 = 32;
const SUMMARY: &str = "Notes.";

fn calls_file(mark: u64) -> String {
    format!("calls-{}", mark % CALLS_FILES)
}

/// Returns the marks that all commands have left in `workspace`, one to a line.
pub fn marks_of_commands(workspace: &Path) -> String {
    (0..CALLS_FILES)
        .filter_map(|number| fs::read_to_string(workspace.join(calls_file(number))).ok())
        .collect()
}

pub async fn answer(call: Call, is_down: bool, weather: Weather, turns_per_command: u64) -> Answer {
    if is_down {
        return Answer::error(503, "Overloaded");
    }
    match weather.next() {
        Some(Mishap::ServerError) => return Answer::error(500, "The server had an error"),
        Some(Mishap::RateLimit) => return Answer::error(429, "Slow down").header("retry-after", "1"),
        Some(Mishap::Break) => {
            let broken_off = json!({"choices": [{"index": 0, "delta": {"content": "…"}}]});
            return Answer::raw(futures::stream::iter([format!("data: {broken_off}\n\n")]));
        }
        Some(Mishap::Stall(time)) => tokio::time::sleep(time).await,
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
    if mark.is_multiple_of(turns_per_command) && !call.after_tool() && !prompt.contains(SUMMARY) {
        return shell(&format!("echo {mark} >> {}", calls_file(mark)));
    }
    let subject = prompt.split_whitespace().rfind(|word| word.starts_with("message-")).unwrap_or("goal");
    Answer::text(&format!("reply-to-{subject}-{mark:x}"))
}
