//! The daemon's methods, and what they refuse.

use std::time::Instant;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tenax_core::file::Document;

use super::{BOT, Fault, GROUP_ID, Person, Shown, State};

const STYLES: [&str; 5] = ["BOLD", "ITALIC", "SPOILER", "STRIKETHROUGH", "MONOSPACE"];
const LONGEST_STRING: usize = 20_000_000;

/// A call's result, or its JSON-RPC error.
type Outcome<T> = Result<T, Value>;

fn error(code: i32, message: &str) -> Value {
    json!({ "code": code, "message": message, "data": null })
}

pub(super) fn answer(state: &mut State, call: &Value) -> Outcome<Value> {
    let parameters = &call["params"];
    match call["method"].as_str() {
        _ if call["jsonrpc"] != "2.0" => Err(error(-32600, "Invalid request")),
        _ if parameters["account"] != BOT.number() => Err(error(-32602, "Specified account does not exist")),
        Some("send") => send(state, parameters),
        Some("sendTyping") => {
            state.log.typing.push((chat(parameters)?, parameters["stop"] != true));
            Ok(json!({ "timestamp": state.tick(), "results": [{ "type": "SUCCESS" }] }))
        }
        Some("listDevices") => Ok(json!([{ "id": 1, "name": null }])),
        Some("getAttachment") => kept(state, parameters["id"].as_str().unwrap_or_default()),
        Some("getSticker") => {
            let pack = parameters["packId"].as_str().unwrap_or_default();
            kept(state, &format!("{pack}/{}", parameters["stickerId"]))
        }
        _ => Err(error(-32601, "Method not implemented")),
    }
}

fn kept(state: &State, id: &str) -> Outcome<Value> {
    let content = state.attachments.get(id).ok_or_else(|| error(-1, "Could not find attachment"))?;
    Ok(json!({ "data": BASE64_STANDARD.encode(content) }))
}

/// Reads the file in a `data:` address. The daemon would look for anything else on its own disk.
fn file_in(address: &str) -> Option<Document> {
    let (head, data) = address.strip_prefix("data:")?.split_once(";base64,")?;
    let (_, name) = head.split_once(";filename=")?;
    let content = BASE64_STANDARD.decode(data).ok()?;
    (address.len() <= LONGEST_STRING).then(|| Document { name: name.to_owned(), content })
}

fn send(state: &mut State, parameters: &Value) -> Outcome<Value> {
    state.log.attempts.push(Instant::now());
    let chat = chat(parameters)?;
    let files = parameters["attachments"].as_array().into_iter().flatten();
    let files = files.map(|address| file_in(address.as_str()?)).collect::<Option<Vec<_>>>();
    let files = files.ok_or_else(|| error(-1, "Failed to send message: invalid attachment"))?;
    let text = parameters["message"].as_str().filter(|text| !(text.is_empty() && files.is_empty()));
    let text = text.ok_or_else(|| error(-1, "Sending empty message is not allowed"))?;
    let styles = parameters["textStyle"].as_array().into_iter().flatten();
    let styled = styles.map(|style| stretch(text, style.as_str()?)).collect::<Option<_>>();
    let styled = styled.ok_or_else(|| error(-1, "Invalid textStyle syntax"))?;

    let results = match state.faults.pop_front() {
        Some(Fault::Error { code, message }) => return Err(error(code, message)),
        Some(Fault::Results(results)) => results,
        None => json!([{ "type": "SUCCESS" }]),
    };
    let response = json!({ "timestamp": state.tick(), "results": results });
    if !results.as_array().into_iter().flatten().any(|result| result["type"] == "SUCCESS") {
        return Err(
            json!({ "code": -1, "message": "Failed to send message", "data": { "response": response } }),
        );
    }
    state.log.shown.push(Shown {
        rings: chat != BOT.number() || parameters["notifySelf"] == true,
        chat,
        // The rest would be in an attachment.
        text: text[..text.floor_char_boundary(2000)].to_owned(),
        styled,
        files,
        has_mentions: !parameters["mention"].is_null(),
    });
    Ok(response)
}

fn chat(parameters: &Value) -> Outcome<String> {
    match (parameters["groupId"].as_str(), parameters["recipient"].as_str()) {
        (Some(GROUP_ID), _) => Ok(GROUP_ID.to_owned()),
        (Some(id), _) => Err(error(-1, &format!("Group not found: {id}"))),
        (None, Some(id)) => {
            let person = (0..10).map(Person).find(|person| id == person.number() || id == person.uuid());
            person.map(Person::number).ok_or_else(|| error(-1, &format!("The user {id} is not registered.")))
        }
        (None, None) => Err(error(-1, "No recipients given")),
    }
}

/// Returns what `start:length:STYLE` covers, if that is whole characters of `text`.
fn stretch(text: &str, style: &str) -> Option<(String, String)> {
    let [start, length, name] = style.split(':').collect::<Vec<_>>()[..] else { return None };
    let units: Vec<u16> = text.encode_utf16().collect();
    let covered = units.get(start.parse::<usize>().ok()?..)?.get(..length.parse::<usize>().ok()?)?;
    STYLES.contains(&name).then_some((String::from_utf16(covered).ok()?, name.to_owned()))
}
