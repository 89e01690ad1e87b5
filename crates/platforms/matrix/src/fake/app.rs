//! A person's client, with real encryption and its keys in memory.

use matrix_sdk::config::SyncSettings;
use matrix_sdk::media::{MediaFormat, MediaRequestParameters};
use matrix_sdk::ruma::api::client::filter::FilterDefinition;
use matrix_sdk::ruma::api::client::room::create_room;
use matrix_sdk::ruma::api::client::sync::sync_events::v3::Filter;
use matrix_sdk::ruma::events::room::MediaSource;
use matrix_sdk::ruma::serde::Raw;
use matrix_sdk::ruma::{UserId, uint};
use matrix_sdk::{Client, Room};
use serde_json::{Value, json};
use tenax_core::file::Document;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::display::{Shown, shown};
use super::{BOT, PASSWORD, string, until};

pub struct App {
    client: Client,
    /// The events so far, decrypted, each with its `room_id` and whether it `was_encrypted`.
    events: watch::Sender<Vec<Value>>,
    _sync: AbortOnDropHandle<()>,
}

/// An encrypted room, as an [`App`] shows it.
pub struct AppRoom {
    room: Room,
    events: watch::Sender<Vec<Value>>,
}

impl App {
    pub async fn sign_in(homeserver: &str, user: &str) -> Self {
        let http = tenax_net::client(&homeserver.parse().unwrap()).await.unwrap().clone();
        let builder =
            Client::builder().homeserver_url(homeserver).http_client(http).respect_login_well_known(false);
        let client = Box::pin(builder.build()).await.unwrap();
        client.matrix_auth().login_username(user, PASSWORD).await.unwrap();
        let events = watch::Sender::default();
        // The first one publishes the device's keys.
        sync(&client, &events).await;
        let (syncing, heard) = (client.clone(), events.clone());
        let task = tokio::spawn(async move {
            loop {
                sync(&syncing, &heard).await;
            }
        });
        Self { client, events, _sync: AbortOnDropHandle::new(task) }
    }

    /// Sets up cross-signing as Element does for a new account, and returns the recovery key.
    pub async fn set_up_identity(&self) -> String {
        let encryption = self.client.encryption();
        Box::pin(encryption.bootstrap_cross_signing(None)).await.unwrap();
        encryption.secret_storage().create_secret_store().await.unwrap().secret_storage_key()
    }

    /// Returns for each of the bot's devices, whether its account vouches for it.
    pub async fn bots_devices(&self) -> Vec<bool> {
        let (encryption, bot) = (self.client.encryption(), UserId::parse(BOT).unwrap());
        Box::pin(encryption.request_user_identity(&bot)).await.unwrap();
        let devices = encryption.get_user_devices(&bot).await.unwrap();
        devices.devices().map(|device| device.is_cross_signed_by_owner()).collect()
    }

    /// Starts a direct chat.
    pub async fn invite_bot(&self) -> AppRoom {
        let encryption = json!({"type": "m.room.encryption", "state_key": "", "content": {"algorithm": "m.megolm.v1.aes-sha2"}});
        let mut request = create_room::v3::Request::new();
        (request.invite, request.is_direct) = (vec![BOT.parse().unwrap()], true);
        request.initial_state = vec![Raw::from_json_string(encryption.to_string()).unwrap()];
        let room = AppRoom {
            room: Box::pin(self.client.create_room(request)).await.unwrap(),
            events: self.events.clone(),
        };
        room.bot_becomes("invite").await;
        room
    }
}

async fn sync(client: &Client, events: &watch::Sender<Vec<Value>>) {
    let mut filter = FilterDefinition::default();
    filter.room.timeline.limit = Some(uint!(100));
    let settings = SyncSettings::new().filter(Filter::FilterDefinition(filter));
    for (room, update) in Box::pin(client.sync_once(settings)).await.unwrap().rooms.joined {
        for received in update.timeline.events {
            let mut event: Value = received.raw().json().get().parse().unwrap();
            (event["room_id"], event["was_encrypted"]) =
                (json!(room), json!(received.encryption_info().is_some()));
            events.send_modify(|events| events.push(event));
        }
    }
}

impl AppRoom {
    pub fn id(&self) -> &str {
        self.room.room_id().as_str()
    }

    /// Sends a text. Like all that send, it returns the event's id.
    pub async fn say(&self, text: &str) -> String {
        self.write(json!({"msgtype": "m.text", "body": text})).await
    }

    pub async fn write(&self, content: Value) -> String {
        self.send("m.room.message", content).await
    }

    /// Encrypts and uploads a file, and gives the content of a message that would share it.
    pub async fn upload(&self, file: &Document) -> Value {
        let encrypted = self.room.client().upload_encrypted_file(&mut file.content.as_slice()).await.unwrap();
        json!({"msgtype": "m.file", "body": file.name, "file": encrypted})
    }

    /// Returns the bot's first file, once there is one. It panics unless that is encrypted.
    pub async fn file_received(&self) -> Document {
        let shown = self.until("a file", |shown| shown.iter().any(|it| it.file.is_some())).await;
        let message = shown.into_iter().find_map(|it| it.file).unwrap();
        let source = MediaSource::Encrypted(serde_json::from_value(message["file"].clone()).unwrap());
        let request = MediaRequestParameters { source, format: MediaFormat::File };
        let content = Box::pin(self.room.client().media().get_media_content(&request, false)).await.unwrap();
        Document { name: string(&message["body"]).to_owned(), content }
    }

    pub async fn react(&self, message: &str, key: &str) -> String {
        let relation = json!({"rel_type": "m.annotation", "event_id": message, "key": key});
        self.send("m.reaction", json!({ "m.relates_to": relation })).await
    }

    pub async fn send(&self, kind: &str, content: Value) -> String {
        self.room.send_raw(kind, content).await.unwrap().response.event_id.to_string()
    }

    pub async fn bot_becomes(&self, membership: &str) {
        let is_change =
            |event: &Value| event["state_key"] == BOT && event["content"]["membership"] == membership;
        until(&self.events, membership, |events| self.own(events).any(is_change).then_some(())).await;
    }

    /// Returns the bot's first message with `words`, once there is one.
    pub async fn sees(&self, words: &str) -> Shown {
        until(&self.events, words, |events| {
            shown(self.own(events)).into_iter().find(|it| it.text.contains(words))
        })
        .await
    }

    /// Returns the bot's messages, once `holds` is true of them. It panics if one came in the clear or
    /// could not be decrypted.
    pub async fn until(&self, what: &str, holds: impl Fn(&[Shown]) -> bool) -> Vec<Shown> {
        let messages =
            until(&self.events, what, |events| Some(shown(self.own(events))).filter(|it| holds(it))).await;
        for event in self.own(&self.events.borrow()).filter(|event| event["sender"] == BOT) {
            let is_message = matches!(string(&event["type"]), "m.room.message" | "m.room.encrypted");
            assert!(!is_message || event["was_encrypted"] == true, "{event}");
        }
        messages
    }

    fn own<'a>(&'a self, events: &'a [Value]) -> impl Iterator<Item = &'a Value> {
        events.iter().filter(|event| event["room_id"] == self.id())
    }
}
