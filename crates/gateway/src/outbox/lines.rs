//! The line of each chat on a platform: the channel on which its courier gets orders.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use tenax_core::ids::{ChatKey, PieceId};
use tenax_core::outbound::{Piece, Progress, Update};
use tokio::sync::mpsc;

use crate::platforms::Platform;
use crate::runtime::Handoff;

/// Something that a chat's courier is told to do.
pub(crate) enum Order {
    Send(Piece),
    /// Send a piece that came back from the platform. It takes its old place in the line.
    SendAgain(Piece),
    /// Send none of these pieces after all.
    Cancel(BTreeSet<PieceId>),
    Show(Progress),
    /// Show these words of the agent's among the tool lines.
    Remark(String),
    /// Take the buttons off a request that was sent as `post`, with `text`.
    RemoveButtons {
        post: String,
        text: String,
    },
    /// The person has written, or the platform has new settings, so what was held may go.
    Release,
}

impl From<Update> for Order {
    fn from(update: Update) -> Self {
        match update {
            Update::Piece(piece) => Self::Send(piece),
            Update::Progress(progress) => Self::Show(progress),
        }
    }
}

/// A courier's end of a line.
pub(crate) struct Line {
    pub platform: Arc<Platform>,
    pub chat: ChatKey,
    pub orders: mpsc::UnboundedReceiver<Order>,
}

/// The open lines. A chat has one only while there is something to do for it.
#[derive(Default)]
pub(crate) struct Lines {
    open: Mutex<HashMap<ChatKey, mpsc::UnboundedSender<Order>>>,
    without_courier: Handoff<Line>,
}

impl Lines {
    pub(super) fn send(&self, platform: &Arc<Platform>, chat: &ChatKey, order: Order) {
        let mut open = self.open.lock();
        if open.get(chat).is_none_or(|line| line.is_closed()) {
            let (sender, orders) = mpsc::unbounded_channel();
            open.insert(chat.clone(), sender);
            self.without_courier.push(Line { platform: platform.clone(), chat: chat.clone(), orders });
        }
        open[chat].send(order).ok();
    }

    /// Has each courier of the platform try at once what it holds back.
    pub fn release(&self, platform: &str) {
        for (_, line) in self.open.lock().iter().filter(|(chat, _)| chat.platform() == platform) {
            line.send(Order::Release).ok();
        }
    }

    /// Waits for a line that has orders and no courier.
    pub async fn next_without_courier(&self) -> Option<Line> {
        self.without_courier.pop().await
    }

    /// Closes `line` unless an order waits on it, and returns whether it did.
    pub fn close_if_empty(&self, line: &Line) -> bool {
        // Orders are sent under this lock, so none can slip in before the removal.
        let mut open = self.open.lock();
        line.orders.is_empty() && open.remove(&line.chat).is_some()
    }
}
