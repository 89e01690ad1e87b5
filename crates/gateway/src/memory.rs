//! What the agent remembers about one person, from one private session to the next.

use std::fmt::{self, Display, Formatter};

use tenax_core::command::ListEdit;
use tenax_core::goal::numbered;
use tenax_core::ids::PersonId;
use tenax_core::memory::{ENTRY_CHARS, MOST_ENTRIES};
use tenax_core::text::headline;
use tenax_store::{Result, memory};

use crate::outbox::Outgoing;
use crate::refusal::{Outcome, Refusal};
use crate::session::SessionTx;

/// What came of showing or editing the memory.
pub enum Answer {
    Empty,
    Entries(Vec<String>),
    Remembered(String),
    Forgotten(Vec<String>),
}

impl Display for Answer {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => {
                f.write_str("Nothing is remembered yet. Tell me what to keep, or write /memory and a fact.")
            }
            Self::Entries(entries) => f.write_str(&numbered(entries)),
            Self::Remembered(entry) => write!(f, "Remembered: {entry}"),
            Self::Forgotten(entries) => {
                let what = if let [entry] = entries.as_slice() { entry.as_str() } else { "everything" };
                write!(f, "Forgotten, from the next session on: {what}")
            }
        }
    }
}

impl Answer {
    /// Makes the notice for the chat. Entries are a person's words, so a command in one stays as it was written.
    pub fn notice(&self) -> Outgoing {
        let notice = Outgoing::info(self);
        if matches!(self, Self::Empty) { notice.in_own_words() } else { notice }
    }
}

/// Returns what the session may be told, oldest first.
pub async fn entries(tx: &mut SessionTx<'_>) -> Result<Vec<String>> {
    match tx.session().only_reader() {
        Some(person) => memory::list(tx.db().0, &person).await,
        None => Ok(Vec::new()),
    }
}

/// Shows or edits the memory.
pub async fn edit(tx: &mut SessionTx<'_>, edit: ListEdit) -> Outcome<Answer> {
    let person = tx.session().only_reader().ok_or(Refusal::NotPrivate)?;
    let entries = entries(tx).await?;
    let forgotten = match edit {
        ListEdit::Show if entries.is_empty() => return Ok(Answer::Empty),
        ListEdit::Show => return Ok(Answer::Entries(entries)),
        ListEdit::Add(text) => return remember(tx, &person, &entries, &text).await,
        ListEdit::Clear => &entries[..],
        ListEdit::Remove(number) => {
            entries.get(number.wrapping_sub(1)..number).ok_or(Refusal::NoSuchEntry)?
        }
    };
    for entry in forgotten {
        memory::remove(tx.db().0, &person, entry).await?;
    }
    Ok(Answer::Forgotten(forgotten.to_vec()))
}

/// Returns the number of the one entry that is, or has, `words`.
pub async fn find(tx: &mut SessionTx<'_>, words: &str) -> Outcome<usize> {
    tx.session().only_reader().ok_or(Refusal::NotPrivate)?;
    let (entries, words) = (entries(tx).await?, words.trim().to_lowercase());
    let mut matches = entries.iter().zip(1..).filter(|(entry, _)| entry.to_lowercase().contains(&words));
    let exact = matches.clone().find(|(entry, _)| entry.to_lowercase() == words);
    match (exact, matches.next(), matches.next()) {
        (Some((_, number)), ..) | (_, Some((_, number)), None) => Ok(number),
        _ => Err(Refusal::UnclearEntry { entries: entries.clone() }.into()),
    }
}

async fn remember(
    tx: &mut SessionTx<'_>,
    person: &PersonId,
    entries: &[String],
    text: &str,
) -> Outcome<Answer> {
    let entry = headline(text, ENTRY_CHARS + 1);
    if entry.chars().count() > ENTRY_CHARS {
        return Err(Refusal::EntryTooLong.into());
    }
    if !entries.contains(&entry) {
        if entries.len() >= MOST_ENTRIES {
            return Err(Refusal::MemoryFull.into());
        }
        memory::add(tx.db().0, person, &entry).await?;
    }
    Ok(Answer::Remembered(entry))
}
