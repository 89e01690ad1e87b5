//! The rules that Discord has for the bodies of requests.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::state::items;

/// Returns whether the fields that a new message, an edit and an interaction's answer share are in order.
pub(super) fn is_message(body: &Value) -> bool {
    let is_button = |button: &Value| {
        button["type"] == 2
            && has_length(&button["custom_id"], 1..=100)
            && has_length(&button["label"], 1..=80)
    };
    let is_row = |row: &Value| {
        let buttons = items(&row["components"]);
        row["type"] == 1 && (1..=5).contains(&buttons.len()) && buttons.iter().all(is_button)
    };
    let rows = items(&body["components"]);
    has_length(&body["content"], 0..=2000)
        && has_length(&body["nonce"], 0..=25)
        && rows.len() <= 5
        && rows.iter().all(is_row)
}

pub(super) fn is_empty_message(body: &Value) -> bool {
    body["content"].as_str().unwrap_or_default().trim().is_empty()
        && ["components", "attachments"].iter().all(|list| items(&body[list]).is_empty())
}

/// Returns whether a message would notify anyone. Discord looks for mentions unless it is told not to.
pub(super) fn pings(body: &Value) -> bool {
    let content = body["content"].as_str().unwrap_or_default();
    let allowed = &body["allowed_mentions"];
    let may_ping =
        allowed.is_null() || ["parse", "users", "roles"].iter().any(|it| !items(&allowed[it]).is_empty());
    may_ping && ["@everyone", "@here", "<@"].iter().any(|mention| content.contains(mention))
}

pub(super) fn is_menu(body: &Value) -> bool {
    let is_command = |command: &Value| {
        let options = items(&command["options"]);
        let required_come_first = options.is_sorted_by_key(|option| option["required"] != true);
        is_described(command)
            && required_come_first
            && options.len() <= 25
            && options.iter().all(is_described)
    };
    body.as_array().is_some_and(|commands| commands.len() <= 100 && commands.iter().all(is_command))
}

fn is_described(entry: &Value) -> bool {
    let name = entry["name"].as_str().unwrap_or_default();
    has_length(&entry["name"], 1..=32)
        && name.chars().all(|c| c.is_lowercase() || c.is_numeric() || "-_".contains(c))
        && has_length(&entry["description"], 1..=100)
}

/// Returns whether a text's length is within `allowed`. What is missing counts as empty.
fn has_length(text: &Value, allowed: RangeInclusive<usize>) -> bool {
    allowed.contains(&text.as_str().unwrap_or_default().encode_utf16().count())
}
