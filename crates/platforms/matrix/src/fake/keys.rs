//! The server's part in encryption: it keeps public keys and passes messages between devices.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use super::state::{Answer, Entry, Refusal, Session, State, refusal};
use super::{PASSWORD, entries, string};

#[derive(Default)]
pub(super) struct Keys {
    /// The device keys, by user and device.
    devices: Value,
    /// The cross-signing keys, by user and name, such as `master_key`.
    identities: Value,
    one_time: HashMap<Session, BTreeMap<String, Value>>,
    pub held: Option<Vec<Entry>>,
    pub guards_first_identity: bool,
}

impl Keys {
    pub fn count(&self, session: &Session) -> Value {
        json!({"signed_curve25519": self.one_time.get(session).map_or(0, BTreeMap::len)})
    }

    pub fn query(&self, asker: &str, body: &Value) -> Value {
        let mut found = json!({"device_keys": {}});
        for (user, _) in entries(&body["device_keys"]) {
            found["device_keys"][user] = self.devices.get(user).cloned().unwrap_or_else(|| json!({}));
            for (name, key) in entries(&self.identities[user]) {
                if name != "user_signing_key" || user == asker {
                    found[format!("{name}s")][user] = key.clone();
                }
            }
        }
        found
    }

    pub fn claim(&mut self, body: &Value) -> Value {
        let mut claimed = json!({"one_time_keys": {}});
        for (session, _) in per_device(&body["one_time_keys"]) {
            if let Some((id, key)) = self.one_time.get_mut(&session).and_then(BTreeMap::pop_first) {
                claimed["one_time_keys"][session.user][session.device][id] = key;
            }
        }
        claimed
    }
}

impl State {
    pub(super) fn upload_keys(&mut self, session: &Session, body: &Value) -> Answer {
        let stock = self.keys.one_time.entry(session.clone()).or_default();
        for (id, key) in entries(&body["one_time_keys"]) {
            if stock.entry(id.clone()).or_insert_with(|| key.clone()) != key {
                return Err(refusal(400, "M_UNKNOWN", "One time key already exists"));
            }
        }
        if let Some(keys) = body.get("device_keys") {
            self.keys.devices[&session.user][&session.device] = keys.clone();
            self.stream.push(Entry::KeysChanged(session.user.clone()));
        }
        Ok(json!({"one_time_key_counts": self.keys.count(session)}))
    }

    pub(super) fn upload_identity(&mut self, user: &str, body: &Value) -> Answer {
        let is_guarded = self.keys.guards_first_identity || self.keys.identities.get(user).is_some();
        if is_guarded && (body["auth"]["password"] != PASSWORD || body["auth"]["session"] != "challenge") {
            let body =
                json!({"session": "challenge", "flows": [{"stages": ["m.login.password"]}], "params": {}});
            return Err(Refusal { status: 401, body });
        }
        for (name, key) in entries(body).filter(|(name, _)| name.ends_with("_key")) {
            self.keys.identities[user][name] = key.clone();
        }
        self.stream.push(Entry::KeysChanged(user.to_owned()));
        Ok(json!({}))
    }

    /// Takes signatures, and keeps only those on devices.
    pub(super) fn upload_signatures(&mut self, body: &Value) -> Value {
        for (Session { user, device }, signed) in per_device(body) {
            let Some(keys) = self.keys.devices[&user].get_mut(&device) else { continue };
            for (key, signature) in entries(&signed["signatures"][&user]) {
                keys["signatures"][&user][key] = string(signature).into();
            }
            self.stream.push(Entry::KeysChanged(user));
        }
        json!({"failures": {}})
    }

    pub(super) fn send_to_devices(&mut self, sender: &str, kind: &str, body: &Value) -> Value {
        let queue = self.keys.held.as_mut().unwrap_or(&mut self.stream);
        for (session, content) in per_device(&body["messages"]) {
            queue.push(Entry::ToDevice(session, json!({"type": kind, "sender": sender, "content": content})));
        }
        json!({})
    }
}

fn per_device(by_user: &Value) -> impl Iterator<Item = (Session, &Value)> {
    entries(by_user).flat_map(|(user, devices)| {
        entries(devices)
            .map(|(device, value)| (Session { user: user.clone(), device: device.clone() }, value))
    })
}
