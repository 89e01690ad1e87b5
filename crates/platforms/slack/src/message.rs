//! A message, as events and history both give it.
//!
//! slack-morphism's model reads every block and file, and has no text where one of those is new to it.

use serde::Deserialize;
use slack_morphism::SlackChannelId;

use crate::address::{Address, Ts};
use crate::files::File;

/// Slackbot's id. It writes as a user, with no `bot_id`.
const SLACKBOT: &str = "USLACKBOT";

#[derive(Deserialize)]
pub(crate) struct Message {
    pub ts: Ts,
    #[serde(default)]
    pub text: String,
    thread_ts: Option<Ts>,
    user: Option<String>,
    bot_id: Option<String>,
    subtype: Option<String>,
    parent_user_id: Option<String>,
    pub edited: Option<Edited>,
    files: Option<Vec<File>>,
    attachments: Option<Vec<Attachment>>,
}

#[derive(Deserialize)]
pub(crate) struct Edited {
    pub ts: Ts,
}

#[derive(Deserialize)]
struct Attachment {
    #[serde(default)]
    is_share: bool,
    text: Option<String>,
    files: Option<Vec<File>>,
}

impl Message {
    /// Returns where it was written. A thread's first message is in the channel.
    pub fn place(&self, channel: &SlackChannelId) -> Address {
        Address { channel: channel.clone(), thread: self.thread_ts.clone().filter(|first| *first != self.ts) }
    }

    /// Returns the person who wrote it. `None` for a bot's message, and for a notice such as that someone
    /// joined.
    pub fn author(&self) -> Option<&str> {
        let is_written =
            matches!(self.subtype.as_deref(), None | Some("file_share" | "me_message" | "thread_broadcast"));
        self.user.as_deref().filter(|&user| is_written && self.bot_id.is_none() && user != SLACKBOT)
    }

    pub fn is_from(&self, user: &str) -> bool {
        self.user.as_deref() == Some(user)
    }

    pub fn is_in_thread_of(&self, user: &str) -> bool {
        self.parent_user_id.as_deref() == Some(user)
    }

    pub fn is_arrival_of(&self, user: &str) -> bool {
        self.is_from(user) && matches!(self.subtype.as_deref(), Some("channel_join" | "group_join"))
    }

    /// Returns the message's own files, and those that it forwards.
    pub fn files(&self) -> impl Iterator<Item = &File> {
        let forwards = self.attachments.iter().flatten().filter(|attachment| attachment.is_share);
        self.files.iter().chain(forwards.flat_map(|forward| &forward.files)).flatten()
    }

    /// Returns the text of the message that it forwards.
    pub fn forwarded(&self) -> Option<&str> {
        self.attachments.iter().flatten().find(|attachment| attachment.is_share)?.text.as_deref()
    }
}
