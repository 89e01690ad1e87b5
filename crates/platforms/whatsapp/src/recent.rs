//! The newest messages. Meta names a quoted message only by its id, and has no call that fetches it.

use std::collections::VecDeque;

use parking_lot::Mutex;

use crate::address::Address;

const CAPACITY: usize = 500;
const LONGEST_QUOTE_BYTES: usize = 4096;

#[derive(Default)]
pub(crate) struct Recent(Mutex<VecDeque<Entry>>);

#[derive(PartialEq)]
pub(crate) enum Author {
    Person,
    Bot,
}

struct Entry {
    chat: Address,
    author: Author,
    id: String,
    text: String,
}

impl Recent {
    pub fn note(&self, chat: Address, author: Author, id: &str, text: &str) {
        let text = text[..text.floor_char_boundary(LONGEST_QUOTE_BYTES)].to_owned();
        let mut entries = self.0.lock();
        entries.push_front(Entry { chat, author, id: id.to_owned(), text });
        entries.truncate(CAPACITY);
    }

    pub fn text_of(&self, chat: &Address, id: &str) -> Option<String> {
        let entries = self.0.lock();
        let entry = entries.iter().find(|entry| entry.id == id && entry.chat == *chat)?;
        (!entry.text.is_empty()).then(|| entry.text.clone())
    }

    /// Returns the id of the person's last message.
    pub fn newest_from(&self, chat: &Address) -> Option<String> {
        let entries = self.0.lock();
        Some(entries.iter().find(|entry| entry.author == Author::Person && entry.chat == *chat)?.id.clone())
    }
}
