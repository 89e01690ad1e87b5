//! The only way that a query reaches the driver, and how values are kept in columns.

use std::convert::identity;

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tenax_core::author::Author;
use tenax_core::ids::{ChatKey, GoalId, JobId, PersonId, PieceId, SessionId, TurnId};

use crate::database::Value;
use crate::{Result, StoreError};

/// Runs a statement, and gives the number of rows that it changed.
macro_rules! execute {
    ($database:expr, $sql:expr $(, $value:expr)* $(,)?) => {
        $database
            .executor()
            .execute(sqlx::SqlSafeStr::into_sql_str($sql), vec![$($crate::query::Column::encode($value)),*])
            .await?
    };
}

/// Runs a query and gives its rows, as tuples or as another `FromRow` type.
macro_rules! fetch {
    ($database:expr, $sql:expr $(, $value:expr)* $(,)?) => {
        $crate::database::Row::decode_all(
            $database
                .executor()
                .fetch(sqlx::SqlSafeStr::into_sql_str($sql), vec![$($crate::query::Column::encode($value)),*])
                .await?,
        )?
    };
}

pub(crate) use {execute, fetch};

/// A value that can be bound.
pub(crate) trait Column {
    fn encode(self) -> Value;
}

macro_rules! columns {
    ($($type:ty => $variant:ident, $encode:expr;)*) => {$(
        impl Column for Option<$type> {
            fn encode(self) -> Value {
                Value::$variant(self.map($encode))
            }
        }

        impl Column for $type {
            fn encode(self) -> Value {
                Some(self).encode()
            }
        }
    )*};
}

columns! {
    bool => Flag, identity;
    i64 => Number, identity;
    // Far above any real count, and low enough that a provider's nonsense can't overflow a sum.
    u64 => Number, |count| count.min(1 << 40).cast_signed();
    SessionId => Number, |id| id.0;
    GoalId => Number, |id| id.0;
    JobId => Number, |id| id.0;
    TurnId => Number, |id| id.0;
    PieceId => Number, |id| id.0;
    Timestamp => Number, Timestamp::as_millisecond;
    &str => Text, without_nul;
    &PersonId => Text, |person| without_nul(person.as_str());
    &ChatKey => Text, |chat| without_nul(&chat.to_string());
    Vec<u8> => Bytes, identity;
    Json => Text, |json| json.0;
}

/// Replaces NUL, which PostgreSQL refuses in text.
fn without_nul(text: &str) -> String {
    text.replace('\0', "\u{FFFD}")
}

/// JSON as text, which keeps the order of its keys and so the providers' prompt caches.
pub(crate) struct Json(String);

pub(crate) fn to_json(value: &impl Serialize) -> Result<Json> {
    serde_json::to_string(value).map(Json).map_err(StoreError::unreadable)
}

pub(crate) fn from_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(StoreError::unreadable)
}

/// Reads an `author` column, in which NULL stands for the owner at the terminal.
pub(crate) fn to_author(json: Option<String>) -> Result<Author> {
    Ok(json.as_deref().map(from_json).transpose()?.unwrap_or_default())
}

pub(crate) fn to_time(milliseconds: i64) -> Result<Timestamp> {
    Timestamp::from_millisecond(milliseconds).map_err(StoreError::unreadable)
}

pub(crate) fn to_chat(text: String) -> Result<ChatKey> {
    ChatKey::try_from(text).map_err(StoreError::unreadable)
}

/// Decodes the rows of a query that selects one column of JSON.
pub(crate) fn all_from_json<T: DeserializeOwned>(rows: Vec<(String,)>) -> Result<Vec<T>> {
    rows.iter().map(|(json,)| from_json(json)).collect()
}

/// Keeps the rows that could be decoded, and logs the others. It is for a list of every chat's rows,
/// in which one bad row must not cost the rest.
pub(crate) fn readable<T>(rows: impl Iterator<Item = Result<T>>) -> Vec<T> {
    rows.filter_map(|row| row.inspect_err(|error| tracing::error!("a row is skipped, because {error}")).ok())
        .collect()
}

/// Returns the two keys between which the chats within `chat`, such as its threads, sort.
pub(crate) fn within(chat: &ChatKey) -> (String, String) {
    (format!("{chat}/"), format!("{chat}0"))
}
