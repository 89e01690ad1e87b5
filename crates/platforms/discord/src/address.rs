//! Where a message goes.

use std::fmt;
use std::str::FromStr;

use serenity::all::ChannelId;
use tenax_adapter::SendError;
use tenax_core::ids::ChatKey;

use crate::PLATFORM;

/// A chat's address, written `<channel id>` or `<channel id>/<thread id>`. To Discord a DM and a thread are
/// channels too.
#[derive(Clone, Copy)]
pub(crate) struct Address {
    pub channel: ChannelId,
    /// The channel that a thread lies in.
    pub parent: Option<ChannelId>,
}

impl Address {
    pub fn key(self) -> ChatKey {
        ChatKey::new(PLATFORM, self)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.parent {
            Some(parent) => write!(f, "{parent}/{}", self.channel),
            None => self.channel.fmt(f),
        }
    }
}

impl FromStr for Address {
    type Err = SendError;

    fn from_str(text: &str) -> Result<Self, SendError> {
        let read = || match text.split_once('/') {
            Some((parent, thread)) => {
                Some(Self { channel: thread.parse().ok()?, parent: Some(parent.parse().ok()?) })
            }
            None => Some(Self { channel: text.parse().ok()?, parent: None }),
        };
        read().ok_or_else(|| {
            SendError::Unreachable(format!(
                "`{text}` is not a Discord chat; right-click the channel, choose Copy Channel ID and write \
                 that number"
            ))
        })
    }
}
