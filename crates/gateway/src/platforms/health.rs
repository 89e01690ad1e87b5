//! The state of a platform's connection.

use jiff::Timestamp;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Health {
    pub platform: &'static str,
    pub connection: Connection,
    /// The time at which the service last showed that it is there.
    pub last_heard: Option<Timestamp>,
    /// The time and the cause of the last failure. It stays when the connection is back.
    pub last_error: Option<(Timestamp, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Connection {
    Connecting,
    Connected,
    Retrying(String),
    /// It is down until a person mends the cause and reloads.
    Failed(String),
}

impl Connection {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Connecting => "connecting",
            Self::Connected => "connected",
            Self::Retrying(_) => "retrying",
            Self::Failed(_) => "failed",
        }
    }
}
