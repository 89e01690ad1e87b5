//! Where a message is: its channel, its thread and its time.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize, Serializer};
use slack_morphism::{SlackChannelId, SlackTs};
use tenax_adapter::SendError;
use tenax_core::ids::ChatKey;

use crate::PLATFORM;

/// A message's id within its channel, which is also its time, as in `1712345678.000200`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "SlackTs")]
pub(crate) struct Ts {
    time: Timestamp,
    /// The id as Slack wrote it. Slack finds a message only by its own spelling.
    spelling: String,
}

/// A channel or a DM, written `C012AB3CD`, or a thread in one, written `C012AB3CD/1712345678.000200`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub channel: SlackChannelId,
    pub thread: Option<Ts>,
}

impl Ts {
    pub fn at(time: Timestamp) -> Self {
        Self { time, spelling: format!("{}.{:06}", time.as_second(), time.subsec_microsecond()) }
    }

    pub fn time(&self) -> Timestamp {
        self.time
    }
}

impl TryFrom<SlackTs> for Ts {
    type Error = SendError;

    fn try_from(ts: SlackTs) -> Result<Self, SendError> {
        let time =
            ts.to_date_time_opt().and_then(|time| Timestamp::from_microsecond(time.as_microsecond()).ok());
        match time.filter(|_| ts.0.chars().all(|c| c.is_ascii_digit() || c == '.')) {
            Some(time) => Ok(Self { time, spelling: ts.0 }),
            None => Err(SendError::Permanent(format!("`{ts}` is not the id of a Slack message"))),
        }
    }
}

impl FromStr for Ts {
    type Err = SendError;

    fn from_str(text: &str) -> Result<Self, SendError> {
        SlackTs(text.to_owned()).try_into()
    }
}

impl From<&Ts> for SlackTs {
    fn from(ts: &Ts) -> Self {
        Self(ts.spelling.clone())
    }
}

impl Serialize for Ts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.spelling)
    }
}

impl fmt::Display for Ts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelling)
    }
}

impl Address {
    pub fn is_direct(&self) -> bool {
        self.channel.0.starts_with('D')
    }

    pub fn key(&self) -> ChatKey {
        ChatKey::new(PLATFORM, self)
    }
}

impl From<SlackChannelId> for Address {
    fn from(channel: SlackChannelId) -> Self {
        Self { channel, thread: None }
    }
}

impl FromStr for Address {
    type Err = SendError;

    fn from_str(text: &str) -> Result<Self, SendError> {
        let (channel, thread) = text.split_once('/').map_or((text, None), |(outer, ts)| (outer, Some(ts)));
        let is_id = !channel.is_empty() && channel.chars().all(|c| c.is_ascii_alphanumeric());
        match thread.map(str::parse).transpose() {
            Ok(thread) if is_id => Ok(Self { channel: channel.into(), thread }),
            _ => Err(SendError::Unreachable(format!(
                "`{text}` is not a Slack chat; write a channel's ID, as in slack:C012AB3CD, or a thread's, \
                 as in slack:C012AB3CD/1712345678.000200"
            ))),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.thread {
            Some(thread) => write!(f, "{}/{thread}", self.channel),
            None => write!(f, "{}", self.channel),
        }
    }
}
