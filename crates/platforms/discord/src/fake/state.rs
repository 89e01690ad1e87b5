//! All that the fake knows.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use serenity::all::GatewayIntents;
use tenax_adapter::fake::FakeClock;
use tenax_core::file::Document;
use tokio_util::sync::CancellationToken;

use super::{BOT_ID, GUILD_ID};
use crate::snowflake;

/// What the Developer Portal and Discord's own limits decide.
pub struct Settings {
    /// Whether the privileged intent is turned on.
    pub message_content: bool,
    /// Whether the bot has the permission Read Message History.
    pub reads_history: bool,
    pub identifies_left: u64,
    /// What the bot may do in the server, as interactions report it.
    pub permissions: u64,
    /// Where sessions are to be resumed.
    pub resume_url: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Endpoint {
    Me,
    Application,
    Gateway,
    Commands,
    Roles,
    Channel,
    History,
    Message,
    Send,
    Edit,
    Delete,
    Typing,
    Callback,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub body: Value,
    pub at: Instant,
}

#[derive(Clone, Debug)]
pub enum Fault {
    RateLimit {
        wait: Duration,
        global: bool,
    },
    Refusal {
        status: u16,
        code: u32,
    },
    /// A proxy's page, in place of an answer.
    Page {
        status: u16,
    },
    /// The call has its effect, but a proxy answers 504.
    LostAnswer,
    /// The call waits until this is cancelled.
    Stall(CancellationToken),
}

#[derive(Clone, Debug)]
pub enum Interruption {
    /// The connection ends without a word.
    Drop,
    /// The connection stays open and carries nothing.
    Silence,
    Close(u16),
    /// The connection sends this frame, and then nothing more.
    Frame(Value),
}

pub(super) struct Channel {
    /// The channel as Discord describes it.
    pub json: Value,
    pub refusal: Option<u32>,
}

pub(super) struct Session {
    pub intents: GatewayIntents,
    /// The session's events, as whole frames. The first has the number 1.
    pub events: Vec<Value>,
}

impl Session {
    pub fn push(&mut self, name: &str, data: Value) {
        self.events.push(json!({ "op": 0, "s": self.events.len() + 1, "t": name, "d": data }));
    }
}

pub(super) struct Interaction {
    pub at: Instant,
    pub is_press: bool,
    pub answer: Option<Value>,
}

pub(super) struct State {
    pub clock: FakeClock,
    pub settings: Settings,
    pub gateway_url: String,
    pub files_url: String,
    pub files: HashMap<u64, Document>,
    pub withholds_files: bool,
    pub channels: HashMap<u64, Channel>,
    pub messages: BTreeMap<u64, Value>,
    pub commands: Vec<Value>,
    pub interactions: HashMap<u64, Interaction>,
    pub sessions: HashMap<String, Session>,
    pub last_identify: Option<Instant>,
    /// The number of the newest connection that has a session and is in good order.
    pub live_link: Option<u64>,
    pub interruptions: HashMap<u64, Interruption>,
    pub faults: HashMap<Endpoint, VecDeque<Fault>>,
    pub calls: Vec<(Endpoint, Call)>,
    pub frames: Vec<Value>,
    last_id: u64,
}

impl State {
    pub fn new(gateway_url: String, files_url: String) -> Self {
        Self {
            clock: FakeClock::default(),
            settings: Settings {
                message_content: true,
                reads_history: true,
                identifies_left: 1000,
                permissions: serenity::all::Permissions::all().bits(),
                resume_url: format!("{gateway_url}/resume"),
            },
            gateway_url,
            files_url,
            files: HashMap::new(),
            withholds_files: false,
            channels: HashMap::new(),
            messages: BTreeMap::new(),
            commands: Vec::new(),
            interactions: HashMap::new(),
            sessions: HashMap::new(),
            last_identify: None,
            live_link: None,
            interruptions: HashMap::new(),
            faults: HashMap::new(),
            calls: Vec::new(),
            frames: Vec::new(),
            last_id: 0,
        }
    }

    pub fn new_id(&mut self) -> u64 {
        self.last_id = snowflake::first_at(self.clock.now()).get().max(self.last_id + 1);
        self.last_id
    }

    /// Adds a message that has `fields` on top of the usual ones, and announces it.
    pub fn post(&mut self, channel: u64, author: Value, fields: Value) -> Value {
        let id = self.new_id();
        let mut message = json!({
            "id": id.to_string(), "channel_id": channel.to_string(), "type": 0, "author": author,
            "content": "", "timestamp": self.clock.now(), "edited_timestamp": null,
            "mentions": [], "attachments": [], "components": [], "flags": 0,
        });
        merge(&mut message, fields);
        if self.channels[&channel].json.get("guild_id").is_some() {
            message["guild_id"] = json!(GUILD_ID.to_string());
        }
        if self.channels[&channel].json["type"] == 11 {
            message["position"] = self.messages_in(channel).count().into();
        }
        self.messages.insert(id, message.clone());
        self.dispatch("MESSAGE_CREATE", &message);
        message
    }

    pub fn amend(&mut self, id: u64, fields: Value) -> Value {
        let message = self.messages.get_mut(&id).expect("a message");
        merge(message, fields);
        message["edited_timestamp"] = json!(self.clock.now());
        let message = message.clone();
        self.dispatch("MESSAGE_UPDATE", &message);
        message
    }

    pub fn dispatch(&mut self, name: &str, data: &Value) {
        let needed = match name {
            "INTERACTION_CREATE" => GatewayIntents::empty(),
            _ if !name.starts_with("MESSAGE_") => GatewayIntents::GUILDS,
            _ if data.get("guild_id").is_some() => GatewayIntents::GUILD_MESSAGES,
            _ => GatewayIntents::DIRECT_MESSAGES,
        };
        for session in self.sessions.values_mut().filter(|session| session.intents.contains(needed)) {
            let may_read = session.intents.contains(GatewayIntents::MESSAGE_CONTENT)
                || needed != GatewayIntents::GUILD_MESSAGES;
            session.push(name, if may_read { data.clone() } else { without_private_content(data.clone()) });
        }
    }

    pub fn messages_in(&self, channel: u64) -> impl DoubleEndedIterator<Item = &Value> {
        self.messages.values().filter(move |message| id_of(&message["channel_id"]) == channel)
    }

    pub fn calls_of(&self, wanted: Endpoint) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(move |(endpoint, _)| *endpoint == wanted).map(|(_, call)| call)
    }

    pub fn frames_of(&self, op: u8) -> impl Iterator<Item = &Value> {
        self.frames.iter().filter(move |frame| frame["op"] == op).map(|frame| &frame["d"])
    }
}

/// Returns a message as a bot without the Message Content intent gets it.
pub(super) fn without_private_content(mut message: Value) -> Value {
    let is_bot = |user: &Value| id_of(&user["id"]) == BOT_ID;
    let concerns_bot = is_bot(&message["author"]) || items(&message["mentions"]).iter().any(is_bot);
    if message.get("guild_id").is_some() && !concerns_bot {
        merge(
            &mut message,
            json!({ "content": "", "attachments": [], "embeds": [], "components": [], "poll": null }),
        );
    }
    message
}

pub(super) fn merge(object: &mut Value, fields: Value) {
    if let (Value::Object(object), Value::Object(fields)) = (object, fields) {
        object.extend(fields);
    }
}

pub(super) fn id_of(snowflake: &Value) -> u64 {
    snowflake.as_str().and_then(|digits| digits.parse().ok()).unwrap_or_default()
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
