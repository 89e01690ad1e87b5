//! The boundary between the gateway and a chat platform.
//!
//! A platform implements [`Adapter`]: it describes itself as data, hands what it receives to an
//! [`Inbox`], and sends one piece at a time. Ordering, storage, retries, pacing, access and
//! commands are the gateway's. This crate depends only on `tenax-core` and `tenax-net`.

mod access;
mod contract;
mod download;
mod error;
mod markup;
mod setup;

pub use access::{AllowedUsers, Numeral, PhoneNumber, Setting};
pub use contract::{
    Adapter, Cursor, Delivery, Editor, Fate, Files, Inbox, Meter, Offered, ReplyWindow, Sent, Typing,
};
pub use download::{FILE_TIMEOUT, download, read_file};
pub use error::{ConfigError, ConnectionError, FetchError, InboxError, SendError};
pub use markup::{LengthUnit, Markup, TextFormat};
pub use setup::{Guide, OwnerQuestion, Question, Verified};
