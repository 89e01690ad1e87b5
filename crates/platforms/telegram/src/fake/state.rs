//! What the fake knows, and its rules for the methods that answer at once.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Instant;

use jiff::Timestamp;
use serde_json::{Value, json};
use tenax_core::file::Document;
use url::Url;

use super::webhook::{self, Hook};
use super::{BOT_ID, BOT_NAME, html};

/// A bot's message as its readers see it now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shown {
    pub id: i64,
    /// The text, without its markup.
    pub text: String,
    /// The text as the bot sent it.
    pub source: String,
    pub silent: bool,
    /// The buttons, each with its label and data.
    pub buttons: Vec<(String, String)>,
    pub file: Option<Document>,
    pub(super) chat: i64,
    pub(super) topic: Option<i64>,
}

#[derive(Clone, Debug)]
pub enum Fault {
    /// A 429.
    RateLimit { seconds: u32 },
    /// The Bot API's own error, such as a 403 or a 500.
    Refuse { code: u16, description: String },
    /// An HTML page with this status, as from a proxy.
    ErrorPage(u16),
    /// The call takes effect, but the connection breaks before the answer is through.
    Disconnect,
    /// The call has no effect and no answer.
    Hang,
}

/// How a connection that carries updates fails.
#[derive(Clone, Copy, Debug)]
pub enum Break {
    /// The connection closes, so Telegram can't tell whether its updates arrived.
    Closed,
    /// The connection stays open and carries nothing.
    Silent,
}

/// An error as the Bot API words it.
pub(super) struct Refusal {
    pub code: u16,
    pub description: String,
    pub parameters: Option<Value>,
}

impl Refusal {
    pub fn new(code: u16, description: &str) -> Self {
        Self { code, description: description.to_owned(), parameters: None }
    }
}

pub(super) fn bad_request(why: &str) -> Refusal {
    Refusal::new(400, &format!("Bad Request: {why}"))
}

#[derive(Default)]
pub(super) struct State {
    pub updates: Vec<Value>,
    pub shown: Vec<Shown>,
    /// The calls so far, by lower-case method, as are `faults`.
    pub calls: HashMap<String, Vec<(Instant, Value)>>,
    pub faults: HashMap<String, VecDeque<Fault>>,
    /// The stored files. Each one's `file_id` is its index.
    pub files: Vec<Vec<u8>>,
    pub withholds_files: bool,
    pub closed_chats: HashSet<i64>,
    pub migrations: HashMap<i64, i64>,
    pub open_presses: HashSet<String>,
    pub webhook: Option<Hook>,
    /// Where every webhook's host name leads.
    pub webhook_host: Option<Url>,
    pub next_break: Option<Break>,
    /// The number of polls that have begun. A poll ends the one before it.
    pub polls: u64,
    last_update: i64,
    last_id: i64,
}

impl State {
    pub fn push(&mut self, mut update: Value) -> Value {
        if update["update_id"].is_null() {
            self.last_update += 1;
            update["update_id"] = json!(self.last_update);
        }
        self.updates.push(update.clone());
        update
    }

    pub fn note_call(&mut self, method: &str, parameters: &Value) {
        self.calls.entry(method.to_owned()).or_default().push((Instant::now(), parameters.clone()));
    }

    pub fn calls_of(&self, method: &str) -> &[(Instant, Value)] {
        self.calls.get(&method.to_lowercase()).map_or(&[], Vec::as_slice)
    }

    /// Returns a new id for a message or a press.
    pub fn new_id(&mut self) -> i64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn new_message(&mut self, chat: i64, topic: Option<i64>, from: Value) -> Value {
        message(self.new_id(), chat, topic, from)
    }

    pub fn answer(&mut self, method: &str, parameters: &Value) -> Result<Value, Refusal> {
        match method {
            "getme" => return Ok(bot()),
            "sendmessage" => return self.send(parameters),
            "editmessagetext" => return self.edit(parameters),
            "getfile" => return self.locate(parameters),
            "getwebhookinfo" => return Ok(webhook::info(self)),
            "setwebhook" => self.replace_webhook(Some(Hook::new(parameters)?), parameters),
            "deletewebhook" => self.replace_webhook(None, parameters),
            "deletemessage" => drop(self.shown.remove(self.find(parameters, "delete")?)),
            "sendchataction" => drop(self.chat(parameters)?),
            "setmycommands" => check_menu(parameters)?,
            "answercallbackquery" => {
                if !self.open_presses.remove(parameters["callback_query_id"].as_str().unwrap_or_default()) {
                    return Err(bad_request(
                        "query is too old and response timeout expired or query ID is invalid",
                    ));
                }
            }
            _ => return Err(Refusal::new(404, "Not Found")),
        }
        Ok(json!(true))
    }

    fn replace_webhook(&mut self, webhook: Option<Hook>, parameters: &Value) {
        self.webhook = webhook;
        if parameters["drop_pending_updates"] == true {
            self.updates.clear();
        }
    }

    pub fn chat(&self, parameters: &Value) -> Result<i64, Refusal> {
        let chat = parameters["chat_id"].as_i64().ok_or_else(|| bad_request("chat not found"))?;
        if let Some(to) = self.migrations.get(&chat) {
            let parameters = Some(json!({ "migrate_to_chat_id": to }));
            return Err(Refusal {
                parameters,
                ..bad_request("group chat was upgraded to a supergroup chat")
            });
        }
        match self.closed_chats.contains(&chat) {
            true if chat > 0 => Err(Refusal::new(403, "Forbidden: bot was blocked by the user")),
            true => Err(Refusal::new(403, "Forbidden: bot was kicked from the supergroup chat")),
            false => Ok(chat),
        }
    }

    fn find(&self, parameters: &Value, purpose: &str) -> Result<usize, Refusal> {
        let chat = self.chat(parameters)?;
        let index =
            self.shown.iter().position(|shown| shown.chat == chat && parameters["message_id"] == shown.id);
        index.ok_or_else(|| bad_request(&format!("message to {purpose} not found")))
    }

    fn send(&mut self, parameters: &Value) -> Result<Value, Refusal> {
        let shown = Shown {
            chat: self.chat(parameters)?,
            topic: parameters["message_thread_id"].as_i64(),
            id: self.new_id(),
            text: text(parameters)?,
            source: source(parameters).to_owned(),
            silent: parameters["disable_notification"] == true,
            buttons: buttons(parameters)?,
            file: None,
        };
        let sent = shown.message();
        self.shown.push(shown);
        Ok(sent)
    }

    fn edit(&mut self, parameters: &Value) -> Result<Value, Refusal> {
        let index = self.find(parameters, "edit")?;
        let shown = &mut self.shown[index];
        let (text, source, buttons) =
            (text(parameters)?, source(parameters).to_owned(), buttons(parameters)?);
        let edited = Shown { text, source, buttons, ..shown.clone() };
        if edited == *shown {
            return Err(bad_request(
                "message is not modified: specified new message content and reply markup are exactly \
                 the same as a current content and reply markup of the message",
            ));
        }
        *shown = edited;
        Ok(shown.message())
    }
}

impl Shown {
    pub(super) fn message(&self) -> Value {
        let mut message = message(self.id, self.chat, self.topic, bot());
        message["text"] = json!(self.text);
        message
    }
}

fn source(parameters: &Value) -> &str {
    parameters["text"].as_str().unwrap_or_default()
}

fn text(parameters: &Value) -> Result<String, Refusal> {
    let text = match parameters["parse_mode"].as_str() {
        None => source(parameters).to_owned(),
        Some("HTML") => html::parse(source(parameters))
            .map_err(|why| bad_request(&format!("can't parse entities: {why}")))?,
        Some(_) => return Err(bad_request("unsupported parse_mode")),
    };
    if text.trim().is_empty() {
        return Err(bad_request("message text is empty"));
    }
    if text.encode_utf16().count() > 4096 {
        return Err(bad_request("message is too long"));
    }
    Ok(text)
}

fn buttons(parameters: &Value) -> Result<Vec<(String, String)>, Refusal> {
    let all = items(&parameters["reply_markup"]["inline_keyboard"]).flat_map(items);
    all.map(|button| match (button["text"].as_str(), button["callback_data"].as_str()) {
        (Some(label), Some(data)) if (1..=64).contains(&data.len()) => {
            Ok((label.to_owned(), data.to_owned()))
        }
        _ => Err(bad_request("BUTTON_DATA_INVALID")),
    })
    .collect()
}

fn check_menu(parameters: &Value) -> Result<(), Refusal> {
    let is_valid = |entry: &Value| {
        let [name, description] =
            ["command", "description"].map(|key| entry[key].as_str().unwrap_or_default());
        (1..=32).contains(&name.len())
            && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_'))
            && (1..=256).contains(&description.chars().count())
    };
    items(&parameters["commands"])
        .all(is_valid)
        .then_some(())
        .ok_or_else(|| bad_request("BOT_COMMAND_INVALID"))
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

pub(super) fn message(id: i64, chat: i64, topic: Option<i64>, from: Value) -> Value {
    let kind = if chat > 0 { "private" } else { "supergroup" };
    let mut message = json!({
        "message_id": id,
        "date": Timestamp::now().as_second(),
        "chat": { "id": chat, "type": kind },
        "from": from,
    });
    if let Some(topic) = topic {
        message["message_thread_id"] = json!(topic);
        message["is_topic_message"] = json!(true);
    }
    message
}

pub(super) fn user(id: i64) -> Value {
    json!({ "id": id, "is_bot": false, "first_name": "User", "last_name": id.to_string() })
}

pub(super) fn bot() -> Value {
    json!({ "id": BOT_ID, "is_bot": true, "first_name": "Fake", "username": BOT_NAME })
}
