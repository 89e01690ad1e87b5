//! A homeserver on loopback that refuses what Synapse refuses, and a person's [`App`], which works with
//! either. Everything here panics rather than return an error, as a test would.

#![allow(clippy::unwrap_used, reason = "only tests run this code")]

mod api;
mod app;
mod display;
mod keys;
mod media;
mod room;
mod state;
mod sync;
mod timeline;

use std::net::Ipv4Addr;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tenax_adapter::AllowedUsers;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::{Matrix, MatrixConfig};
pub use app::{App, AppRoom};
pub use display::{Shown, displayed};
pub use room::FakeRoom;
use state::{Entry, State};

pub const BOT: &str = "@tenax:localhost";
pub const OWNER: &str = "@owner:localhost";
/// The password of every account.
pub const PASSWORD: &str = "hush-hush";

/// The longest wait. Only a failing test waits this long.
const TIMEOUT: Duration = Duration::from_secs(60);

pub struct FakeHomeserver {
    url: String,
    state: watch::Sender<State>,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

/// What happens to one call.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    RateLimit(Duration),
    /// A status and an `errcode`.
    Error(u16, &'static str),
    /// A proxy's page with this status.
    Page(u16),
    /// The call has its effect, and the connection breaks during the answer.
    LostAnswer,
}

#[derive(Clone, Copy, Debug)]
pub enum Cut {
    Closed,
    Silent,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// Its path after the version or the room, as in `keys/upload` or `messages`. Of what goes to
    /// `send`, edits are `edit` and reactions are `react`.
    pub endpoint: String,
    pub body: Value,
    pub at: Instant,
}

impl FakeHomeserver {
    pub async fn start() -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = watch::Sender::default();
        let server = tokio::spawn(axum::serve(listener, api::routes(state.clone())).into_future());
        Self { url, state, _server: AbortOnDropHandle::new(server) }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Returns a config that signs in as [`BOT`] and admits [`OWNER`].
    pub fn config(&self) -> MatrixConfig {
        MatrixConfig {
            homeserver: Some(self.url.clone()),
            user_id: Some(BOT.to_owned()),
            password: Some(PASSWORD.into()),
            allowed_users: AllowedUsers::parse(OWNER),
            ..MatrixConfig::default()
        }
    }

    /// Returns an adapter that notices a silent connection within seconds.
    pub fn adapter(config: MatrixConfig, folder: &Path) -> Matrix {
        Matrix::from_config(config, &|_| None, folder).unwrap().unwrap().with_timeout(Duration::from_secs(4))
    }

    /// Returns an unencrypted room that the first of `members` made and all have joined.
    pub fn room(&self, members: &[&str]) -> FakeRoom {
        self.room_with(members, json!({}))
    }

    /// Makes a room with more content in its `m.room.create`.
    pub fn room_with(&self, members: &[&str], creation: Value) -> FakeRoom {
        let request = json!({ "creation_content": creation });
        let id = change(&self.state, |state| state.create_room(members[0], &request));
        let room = FakeRoom { id, state: self.state.clone() };
        members[1..].iter().for_each(|member| room.set_membership(member, member, "join"));
        room
    }

    /// Returns the access token of a new device.
    pub fn token(&self, user: &str) -> String {
        change(&self.state, |state| state.sign_in(user).0)
    }

    pub fn sign_everyone_out(&self) {
        change(&self.state, |state| state.sessions.clear());
    }

    /// Spoils the next call of a [`Call::endpoint`] that no earlier fault spoils.
    pub fn fail(&self, endpoint: &'static str, fault: Fault) {
        change(&self.state, |state| state.faults.push((endpoint, fault)));
    }

    /// Returns every call of an endpoint so far, refused ones too.
    pub fn calls(&self, endpoint: &str) -> Vec<Call> {
        self.state.borrow().calls.iter().filter(|call| call.endpoint == endpoint).cloned().collect()
    }

    /// Breaks a long poll, once there is one.
    pub async fn cut(&self, cut: Cut) {
        change(&self.state, |state| state.cut = Some(cut));
        until(&self.state, "a poll", |state| state.cut.is_none().then_some(())).await;
    }

    /// Delays messages between devices, as a slow link between two servers would.
    pub fn hold_keys(&self) {
        change(&self.state, |state| state.keys.held = Some(Vec::new()));
    }

    pub fn release_keys(&self) {
        change(&self.state, |state| {
            let held = state.keys.held.take().unwrap();
            state.stream.extend(held);
        });
    }

    /// Makes the server ask for the password before a first identity, as servers did before Matrix 1.11.
    pub fn want_password_for_first_identity(&self) {
        change(&self.state, |state| state.keys.guards_first_identity = true);
    }

    /// Delivers the newest event that is not the bot's once more.
    pub fn redeliver(&self) {
        change(&self.state, |state| {
            let newest = state.stream.iter().filter_map(Entry::event).rfind(|event| event["sender"] != BOT);
            state.stream.push(Entry::Event(newest.unwrap().clone()));
        });
    }
}

fn change<T>(state: &watch::Sender<State>, edit: impl FnOnce(&mut State) -> T) -> T {
    let mut result = None;
    state.send_modify(|state| result = Some(edit(state)));
    result.unwrap()
}

async fn until<S, T>(watched: &watch::Sender<S>, what: &str, find: impl Fn(&S) -> Option<T>) -> T {
    let mut changes = watched.subscribe();
    let deadline = tokio::time::Instant::now() + TIMEOUT;
    loop {
        if let Some(found) = find(&changes.borrow_and_update()) {
            return found;
        }
        let changed = tokio::time::timeout_at(deadline, changes.changed()).await;
        assert!(changed.is_ok(), "gave up waiting for {what}");
    }
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Returns the members of an object, or nothing for any other value.
fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}
