//! What the agent remembers about one person, from one private session to the next.

use tenax_core::command::ListEdit;
use tenax_core::goal::numbered;
use tenax_core::ids::PersonId;
use tenax_core::memory::{ENTRY_CHARS, MOST_ENTRIES};
use tenax_core::text::headline;
use tenax_store::{Result, memory};

use crate::refusal::{Outcome, Refusal};
use crate::session::SessionTx;

/// Returns what the session may be told, oldest first.
pub async fn entries(tx: &mut SessionTx<'_>) -> Result<Vec<String>> {
    match tx.session().only_reader() {
        Some(person) => memory::list(tx.db().0, &person).await,
        None => Ok(Vec::new()),
    }
}

/// Shows or edits the memory, and returns the answer.
pub async fn edit(tx: &mut SessionTx<'_>, edit: ListEdit) -> Outcome<String> {
    let person = tx.session().only_reader().ok_or(Refusal::NotPrivate)?;
    let entries = entries(tx).await?;
    let forgotten = match edit {
        ListEdit::Show if entries.is_empty() => {
            return Ok("Nothing is remembered yet. Tell me what to keep, or write /memory and a fact.".into());
        }
        ListEdit::Show => return Ok(numbered(&entries)),
        ListEdit::Add(text) => return remember(tx, &person, &entries, &text).await,
        ListEdit::Clear => &entries[..],
        ListEdit::Remove(number) => {
            entries.get(number.wrapping_sub(1)..number).ok_or(Refusal::NoSuchEntry)?
        }
    };
    for entry in forgotten {
        memory::remove(tx.db().0, &person, entry).await?;
    }
    let what = if let [entry] = forgotten { entry } else { "everything" };
    Ok(format!("Forgotten, from the next session on: {what}"))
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
) -> Outcome<String> {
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
    Ok(format!("Remembered: {entry}"))
}
