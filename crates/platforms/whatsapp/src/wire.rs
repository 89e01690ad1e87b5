//! What Meta posts. Each item of a list is read by itself, so that an odd one spoils no other.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use tenax_adapter::{NumberOrText, json};

use crate::PLATFORM;
use crate::failure::Code;

#[derive(Deserialize)]
pub(crate) struct Batch {
    #[serde(deserialize_with = "readable")]
    pub entry: Vec<Entry>,
}

#[derive(Deserialize)]
pub(crate) struct Entry {
    #[serde(deserialize_with = "readable")]
    pub changes: Vec<Change>,
}

#[derive(Deserialize)]
pub(crate) struct Change {
    pub field: String,
    pub value: ChangeValue,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ChangeValue {
    pub metadata: Option<Metadata>,
    /// The messages. Each is a [`Message`], with its content under the name of its kind.
    pub messages: Option<Vec<Box<RawValue>>>,
    #[serde(deserialize_with = "readable")]
    pub contacts: Vec<Contact>,
    #[serde(deserialize_with = "readable")]
    pub statuses: Vec<Status>,
    #[serde(deserialize_with = "readable")]
    pub errors: Vec<Code>,
}

#[derive(Deserialize)]
pub(crate) struct Metadata {
    pub phone_number_id: String,
}

#[derive(Deserialize)]
pub(crate) struct Contact {
    pub wa_id: Option<String>,
    pub user_id: Option<String>,
    #[serde(default)]
    pub profile: Profile,
}

#[derive(Default, Deserialize)]
pub(crate) struct Profile {
    pub name: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Message {
    pub id: String,
    pub from: Option<String>,
    pub from_user_id: Option<String>,
    pub group_id: Option<String>,
    pub timestamp: NumberOrText,
    #[serde(default)]
    pub context: Context,
    #[serde(rename = "type")]
    pub kind: String,
}

#[derive(Default, Deserialize)]
pub(crate) struct Context {
    /// The id of the message that is quoted.
    pub id: Option<String>,
    #[serde(default)]
    pub forwarded: bool,
    #[serde(default)]
    pub frequently_forwarded: bool,
}

#[derive(Deserialize)]
pub(crate) struct Status {
    pub id: String,
    pub status: String,
    #[serde(rename = "biz_opaque_callback_data")]
    pub label: Option<String>,
    #[serde(default, deserialize_with = "readable")]
    pub errors: Vec<Code>,
}

fn readable<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let items = Option::<Vec<Box<RawValue>>>::deserialize(deserializer)?.unwrap_or_default();
    Ok(items.iter().filter_map(|item| json::read_event(PLATFORM, item.get(), &["id"])).collect())
}
