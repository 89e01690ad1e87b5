//! All that the fake homeserver knows.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::keys::Keys;
use super::media::Media;
use super::{Call, Cut, Fault, string};

pub(super) type Answer<T = Value> = Result<T, Refusal>;

pub(super) struct Refusal {
    pub status: u16,
    pub body: Value,
}

pub(super) fn refusal(status: u16, code: &str, text: &str) -> Refusal {
    Refusal { status, body: json!({"errcode": code, "error": text}) }
}

#[derive(Default)]
pub(super) struct State {
    /// Everything that has happened, in order. The token `s7` stands after the first seven entries.
    pub stream: Vec<Entry>,
    /// The sessions, by access token.
    pub sessions: HashMap<String, Session>,
    logins: usize,
    /// The answers to transactions, by device and path.
    pub transactions: HashMap<(Session, String), Value>,
    /// The account data, by path.
    pub account_data: HashMap<String, Value>,
    pub keys: Keys,
    pub media: Media,
    pub faults: Vec<(&'static str, Fault)>,
    pub calls: Vec<Call>,
    pub cut: Option<Cut>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Session {
    pub user: String,
    pub device: String,
}

pub(super) enum Entry {
    Event(Value),
    ToDevice(Session, Value),
    /// A message to a device that has since shown a later token.
    Deleted,
    KeysChanged(String),
}

impl Entry {
    pub fn event(&self) -> Option<&Value> {
        if let Self::Event(event) = self { Some(event) } else { None }
    }
}

impl State {
    /// Makes a new device, and returns it with its token.
    pub fn sign_in(&mut self, user: &str) -> (String, Session) {
        self.logins += 1;
        let token = format!("syt_hush_{}", self.logins);
        let session = Session { user: user.to_lowercase(), device: format!("DEVICE{}", self.logins) };
        self.sessions.insert(token.clone(), session.clone());
        (token, session)
    }

    pub fn position(&self, token: &str) -> Answer<usize> {
        let position = token.strip_prefix('s').and_then(|number| number.parse().ok());
        position
            .filter(|position| *position <= self.stream.len())
            .ok_or_else(|| refusal(400, "M_UNKNOWN", "Invalid stream token"))
    }

    /// Returns a room's events, each with the position just before it.
    pub fn events<'a>(&'a self, room: &'a str) -> impl DoubleEndedIterator<Item = (usize, &'a Value)> {
        let events = self.stream.iter().enumerate().filter_map(|(at, entry)| Some((at, entry.event()?)));
        events.filter(move |(_, event)| event["room_id"] == room)
    }

    /// Returns a room's state at `position`, by type and state key.
    pub fn room_state<'a>(
        &'a self,
        room: &'a str,
        position: usize,
    ) -> BTreeMap<(&'a str, &'a str), &'a Value> {
        let keyed = |(_, event): (usize, &'a Value)| {
            Some(((string(&event["type"]), event["state_key"].as_str()?), event))
        };
        self.events(room).take_while(|(at, _)| *at < position).filter_map(keyed).collect()
    }

    pub fn membership(&self, room: &str, user: &str, position: usize) -> String {
        let state = self.room_state(room, position);
        state
            .get(&("m.room.member", user))
            .map_or("", |event| string(&event["content"]["membership"]))
            .to_owned()
    }

    /// Completes `event`, which may bring its own time, and gives its id.
    pub fn append(&mut self, room: &str, sender: &str, mut event: Value) -> String {
        let id = format!("$event{}", self.stream.len());
        (event["event_id"], event["room_id"], event["sender"]) = (json!(id), json!(room), json!(sender));
        if event.get("origin_server_ts").is_none() {
            event["origin_server_ts"] = Timestamp::now().as_millisecond().into();
        }
        let state = self.room_state(room, usize::MAX);
        let previous = event["state_key"].as_str().and_then(|key| state.get(&(string(&event["type"]), key)));
        if let Some(content) = previous.map(|previous| previous["content"].clone()) {
            event["unsigned"]["prev_content"] = content;
        }
        self.stream.push(Entry::Event(event));
        id
    }

    /// Changes a person's membership. A person's display name is their local part with a capital.
    pub fn set_membership(&mut self, room: &str, sender: &str, user: &str, membership: &str) {
        let name = user[1..2].to_uppercase() + user[2..].split(':').next().unwrap();
        let content = json!({"membership": membership, "displayname": name});
        self.append(room, sender, json!({"type": "m.room.member", "state_key": user, "content": content}));
    }

    pub fn create_room(&mut self, creator: &str, request: &Value) -> String {
        let room = format!("!room{}:localhost", self.stream.len());
        let mut content = request["creation_content"].clone();
        content["room_version"] = "11".into();
        self.append(&room, creator, json!({"type": "m.room.create", "state_key": "", "content": content}));
        self.set_membership(&room, creator, creator, "join");
        for event in request["initial_state"].as_array().into_iter().flatten() {
            self.append(
                &room,
                creator,
                json!({"type": event["type"], "state_key": "", "content": event["content"]}),
            );
        }
        for guest in request["invite"].as_array().into_iter().flatten() {
            self.set_membership(&room, creator, string(guest), "invite");
        }
        room
    }
}
