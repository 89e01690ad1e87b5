//! The fake's `/sync`.

use std::collections::BTreeSet;
use std::time::Duration;

use axum::response::Response;
use serde_json::{Value, json};
use tenax_adapter::fake::respond;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use super::api::{Parameters, broken_connection};
use super::state::{Answer, Entry, Session, State};
use super::{Cut, change, string};

/// The most events of a room in one sync, unless the filter names another. It is Synapse's default.
const TIMELINE_LIMIT: u64 = 10;

pub(super) async fn poll(
    state: &watch::Sender<State>,
    session: &Session,
    parameters: &Parameters,
) -> Answer<Response> {
    let since = parameters.get("since").map(|token| state.borrow().position(token)).transpose()?;
    let wait = parameters.get("timeout").map_or(0, |milliseconds| milliseconds.parse().unwrap());
    let filter: Value = parameters.get("filter").map_or(Value::Null, |json| json.parse().unwrap());
    let limit = filter["room"]["timeline"]["limit"].as_u64().unwrap_or(TIMELINE_LIMIT) as usize;

    if let Some(since) = since {
        change(state, |state| state.delete_delivered(session, since));
        let deadline = Instant::now() + Duration::from_millis(wait);
        let mut changes = state.subscribe();
        let has_news = |state: &State| state.stream.len() > since || state.cut.is_some();
        timeout_at(deadline, changes.wait_for(has_news)).await.ok();
    }
    Ok(match change(state, |state| state.cut.take()) {
        Some(Cut::Closed) => broken_connection(),
        Some(Cut::Silent) => std::future::pending().await,
        None => respond(state.borrow().news(session, since.unwrap_or(0), limit)),
    })
}

impl State {
    fn delete_delivered(&mut self, session: &Session, since: usize) {
        for entry in &mut self.stream[..since] {
            if matches!(entry, Entry::ToDevice(to, _) if to == session) {
                *entry = Entry::Deleted;
            }
        }
    }

    fn news(&self, session: &Session, since: usize, limit: usize) -> Value {
        let (mut rooms, mut changed) = (BTreeSet::new(), BTreeSet::new());
        for entry in &self.stream[since..] {
            match entry {
                Entry::Event(event) => drop(rooms.insert(string(&event["room_id"]))),
                Entry::KeysChanged(user) => drop(changed.insert(user)),
                Entry::ToDevice(..) | Entry::Deleted => {}
            }
        }
        // Messages that are not deleted yet are delivered whatever the token.
        let to_device = self.stream.iter().filter_map(|entry| match entry {
            Entry::ToDevice(to, event) if to == session => Some(event),
            _ => None,
        });
        let mut news = json!({
            "next_batch": format!("s{}", self.stream.len()),
            "to_device": {"events": to_device.collect::<Vec<_>>()},
            "device_lists": {"changed": changed},
            "device_one_time_keys_count": self.keys.count(session),
        });
        for room in rooms {
            let [before, now] = [since, usize::MAX].map(|at| self.membership(room, &session.user, at));
            match (&*before, &*now) {
                ("join", "join") => news["rooms"]["join"][room] = self.timeline(room, since, limit),
                // Whoever has just joined is shown the latest history.
                (_, "join") => news["rooms"]["join"][room] = self.timeline(room, 0, limit),
                ("invite", "invite") => {}
                (_, "invite") => news["rooms"]["invite"][room] = self.invitation(room),
                ("join" | "invite", _) => news["rooms"]["leave"][room] = json!({}),
                _ => {}
            }
        }
        news
    }

    fn timeline(&self, room: &str, since: usize, limit: usize) -> Value {
        let all: Vec<_> = self.events(room).filter(|(at, _)| *at >= since).collect();
        let newest = &all[all.len().saturating_sub(limit)..];
        let (start, limited) = (newest[0].0, all.len() > limit);
        let state = limited.then(|| self.room_state(room, start).into_values().collect::<Vec<_>>());
        let events: Vec<_> = newest.iter().map(|(_, event)| event).collect();
        json!({
            "state": {"events": state.unwrap_or_default()},
            "timeline": {"events": events, "limited": limited, "prev_batch": format!("s{start}")},
        })
    }

    fn invitation(&self, room: &str) -> Value {
        let stripped = self.room_state(room, usize::MAX).into_iter().map(|((kind, key), event)| {
            json!({"type": kind, "state_key": key, "sender": event["sender"], "content": event["content"]})
        });
        json!({"invite_state": {"events": stripped.collect::<Vec<_>>()}})
    }
}
