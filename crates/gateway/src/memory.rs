//! What the agent remembers about one person, from one private session to the next.

use tenax_core::command::ListEdit;
use tenax_core::goal::numbered;
use tenax_core::memory::{ENTRY_CHARS, MOST_ENTRIES, OWNER};
use tenax_core::text::headline;
use tenax_store::Result;

use crate::desk::{Answer, Desk};

pub(crate) const NOT_PRIVATE: &str =
    "Memory belongs to one person, so it is kept and shown only in a private chat.";

impl Desk<'_> {
    pub fn person(&self) -> Option<String> {
        if self.terms().is_owners { Some(OWNER.into()) } else { self.session.person.clone() }
    }

    /// `/memory`.
    pub async fn edit_memory(&mut self, edit: ListEdit) -> Result<Answer> {
        let Some(person) = self.person() else { return Ok(Err(NOT_PRIVATE.into())) };
        let entries = self.tx.memories(&person).await?;
        let forgotten = match edit {
            ListEdit::Show if entries.is_empty() => {
                return Ok(Ok(
                    "Nothing is remembered yet. Tell me what to keep, or write /memory and a fact.".into(),
                ));
            }
            ListEdit::Show => return Ok(Ok(numbered(&entries))),
            ListEdit::Add(text) => return self.remember(&person, &entries, &text).await,
            ListEdit::Clear => &entries[..],
            ListEdit::Remove(number) => match entries.get(number.wrapping_sub(1)..number) {
                Some(entry) => entry,
                None => return Ok(Err("No entry has that number. /memory lists them.".into())),
            },
        };
        for entry in forgotten {
            self.tx.forget(&person, entry).await?;
        }
        let what = if let [entry] = forgotten { entry } else { "everything" };
        Ok(Ok(format!("Forgotten, from the next session on: {what}")))
    }

    async fn remember(&mut self, person: &str, entries: &[String], text: &str) -> Result<Answer> {
        let entry = headline(text, ENTRY_CHARS + 1);
        if entry.chars().count() > ENTRY_CHARS {
            return Ok(Err(format!("An entry has {ENTRY_CHARS} characters at most. Shorten or split it.")));
        }
        if !entries.contains(&entry) {
            if entries.len() >= MOST_ENTRIES {
                return Ok(Err(format!("The memory is full, at {MOST_ENTRIES} entries. Remove one first.")));
            }
            self.tx.remember(person, &entry).await?;
        }
        Ok(Ok(format!("Remembered: {entry}")))
    }
}
