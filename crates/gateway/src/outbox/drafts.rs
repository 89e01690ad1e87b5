//! The replies that are being written, for a reader who comes in the middle of one.

use std::collections::HashMap;

use parking_lot::Mutex;
use tenax_core::ids::ChatKey;
use tenax_core::outbound::Progress;

/// A draft stops growing at this many bytes. The whole reply follows anyway.
const LONGEST_DRAFT: usize = 256 << 10;

#[derive(Default)]
pub(super) struct Drafts(Mutex<HashMap<ChatKey, String>>);

impl Drafts {
    pub fn follow(&self, chat: &ChatKey, progress: &Progress) {
        match progress {
            Progress::Text(more) => {
                let mut drafts = self.0.lock();
                let draft = drafts.entry(chat.clone()).or_default();
                if draft.len() < LONGEST_DRAFT {
                    *draft += more;
                }
            }
            Progress::Queued => {}
            _ => self.remove(chat),
        }
    }

    pub fn remove(&self, chat: &ChatKey) {
        self.0.lock().remove(chat);
    }

    pub fn of(&self, chat: &ChatKey) -> Option<String> {
        self.0.lock().get(chat).cloned()
    }
}
