//! A gateway for tests, which answers the texts that it expects, in order, and refuses any other.

use std::collections::VecDeque;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use tenax_core::ids::{ApprovalId, PieceId};
use tenax_core::outbound::{Kind, NoticeKind, Piece, Progress, Update};

use crate::connection::{Connection, ConnectionError, Standing};

pub const QUEUED: Update = Update::Progress(Progress::Queued);
pub const BEGAN: Update = Update::Progress(Progress::Began { silent: false });
pub const IDLE: Update = Update::Progress(Progress::Idle);

pub struct Scripted {
    script: Mutex<VecDeque<(&'static str, Vec<Update>)>>,
    ready: Mutex<VecDeque<Update>>,
    achieved: bool,
    refuses: bool,
}

impl Scripted {
    pub fn new(script: impl IntoIterator<Item = (&'static str, Vec<Update>)>) -> Self {
        Self {
            script: Mutex::new(script.into_iter().collect()),
            ready: Mutex::default(),
            achieved: false,
            refuses: false,
        }
    }

    pub fn achieved(self, achieved: bool) -> Self {
        Self { achieved, ..self }
    }

    pub fn refusing(self) -> Self {
        Self { refuses: true, ..self }
    }

    pub fn heard_all(&self) -> bool {
        self.script.lock().is_empty()
    }
}

#[async_trait]
impl Connection for Scripted {
    async fn send(&self, text: String) -> Result<bool, ConnectionError> {
        let step = self.script.lock().pop_front().filter(|(expected, _)| *expected == text);
        self.ready.lock().extend(step.ok_or(format!("did not expect {text:?}"))?.1);
        Ok(!self.refuses)
    }

    /// Clients never send while they wait here, so nothing needs to wake them.
    async fn next(&self) -> Option<Update> {
        let update = self.ready.lock().pop_front();
        if update.is_some() { update } else { std::future::pending().await }
    }

    async fn goal(&self) -> Result<Standing, ConnectionError> {
        Ok(if self.achieved { Standing::Achieved } else { Standing::Stopped })
    }
}

fn piece(kind: Kind, text: &str) -> Update {
    Update::Piece(Piece { id: PieceId(1), text: text.to_owned(), kind, silent: false })
}

pub fn reply(text: &str) -> Update {
    piece(Kind::Reply, text)
}

pub fn notice(text: &str) -> Update {
    piece(Kind::Notice(NoticeKind::Info), text)
}

pub fn request(text: &str) -> Update {
    piece(Kind::Request(ApprovalId(1)), text)
}

pub fn text(text: &str) -> Update {
    Update::Progress(Progress::Text(text.to_owned()))
}

pub fn tool(label: &str) -> Update {
    let took = Duration::from_millis(100);
    Update::Progress(Progress::ToolEnded { label: label.to_owned(), took, failed: false })
}
