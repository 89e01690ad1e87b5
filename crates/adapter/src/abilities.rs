//! What only some platforms can do, or demand. An [`Adapter`](crate::Adapter) offers each by a method.

use std::time::Duration;

use async_trait::async_trait;
use tenax_core::file::Document;
use tenax_core::outbound::Piece;

use crate::{FetchError, SendError, Sent};

/// The ability to change sent messages, which streaming previews and tool progress need.
#[async_trait]
pub trait Editor: Send + Sync {
    /// Returns the least time between two previews in this chat.
    fn pace(&self, chat: &str) -> Duration;

    /// Leaves the message with `text` and no buttons. It is no error if it already is so.
    async fn edit(&self, chat: &str, message: &str, text: &str) -> Result<(), SendError>;

    async fn delete(&self, chat: &str, message: &str) -> Result<(), SendError>;
}

/// The ability to receive and send files. Each call makes one attempt, within a time-out of its own.
#[async_trait]
pub trait Files: Send + Sync {
    /// Downloads a file by the handle in one of the adapter's own attachments. It reads no more than
    /// [`LARGEST_FILE`](tenax_core::file::LARGEST_FILE), and sends its credentials to no address but the
    /// service's.
    async fn fetch(&self, handle: &str) -> Result<Vec<u8>, FetchError>;

    /// Returns the size in bytes of the largest file that can be sent, or `None` if the platform can only
    /// receive files.
    fn largest_sent(&self) -> Option<usize>;

    /// Sends a file, as [`Adapter::send`](crate::Adapter::send) sends a text. The file's name is safe in a
    /// header.
    async fn send_file(&self, chat: &str, piece: &Piece, file: Document) -> Result<Sent, SendError>;
}

/// The ability to show that the agent is at work.
#[async_trait]
pub trait Typing: Send + Sync {
    /// Returns how often the sign must be renewed to stay visible.
    fn renew_every(&self) -> Duration;

    /// Shows or hides the typing indicator. It is called with `false` once after a run of `true`s, when the
    /// work is over.
    async fn set(&self, chat: &str, working: bool) -> Result<(), SendError>;
}

/// The bill of a platform that charges for each message. Strangers get no answer there.
#[derive(Clone, Copy, Debug)]
pub struct Meter {
    /// The unit that is billed, such as `segment`.
    pub unit: &'static str,
    /// Returns how many units a piece with this text is billed.
    pub cost: fn(&str) -> u64,
    /// The most units for all chats together, from one midnight UTC to the next. The rest waits for the
    /// next day.
    pub daily_cap: u64,
    /// The name of the setting that raises the cap.
    pub setting: &'static str,
}

/// The time after a person's message in which the platform lets the bot write to them. Outside it
/// the gateway holds the chat's pieces.
#[async_trait]
pub trait ReplyWindow: Send + Sync {
    fn length(&self) -> Duration;

    /// Asks the person to write, if there is a way to. It is called once each time that pieces are held.
    async fn knock(&self, chat: &str) -> Result<(), SendError>;
}
