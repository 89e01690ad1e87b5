//! The chats that may have stopped jobs. It spares every other chat a query for each message.

use std::collections::HashSet;

use parking_lot::Mutex;
use tenax_core::ids::ChatKey;

/// A set that is rebuilt from the rows at start. It only grows, so no rollback can make it miss a chat.
#[derive(Default)]
pub(crate) struct StoppedSchedules(Mutex<HashSet<ChatKey>>);

impl StoppedSchedules {
    pub fn add(&self, chat: &ChatKey) {
        self.0.lock().insert(chat.clone());
    }

    pub fn may_have(&self, chat: &ChatKey) -> bool {
        self.0.lock().contains(chat)
    }
}
