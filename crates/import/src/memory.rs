//! Importing Hermes's memory as the owner's. Hermes has one for all chats, and Tenax one for each person.

use anyhow::Result;
use tenax_core::ids::PersonId;
use tenax_core::memory::{ENTRY_CHARS, MOST_ENTRIES};
use tenax_store::memory;

use crate::hermes::Hermes;
use crate::report::{Kind, Report};
use crate::target::{Target, checksum};

/// Hermes's memory files. The one about the user comes first, in case there is no room for everything.
const FILES: [&str; 2] = ["memories/USER.md", "memories/MEMORY.md"];

pub async fn import(
    hermes: &Hermes,
    accounts: &[PersonId],
    target: &mut Target,
    report: &mut Report,
) -> Result<()> {
    let mut entries = Vec::new();
    for file in FILES {
        let text = report.or_skip(Kind::Files, file, hermes.read(file)).unwrap_or_default();
        entries
            .extend(entries_of(&text).into_iter().zip(1..).map(|(entry, n)| (format!("{file} #{n}"), entry)));
    }
    if entries.is_empty() {
        return Ok(());
    }
    for person in [&PersonId::owner()].into_iter().chain(accounts) {
        let whose = person.to_owned();
        let mut kept =
            target.store.write(|tx| Box::pin(async move { memory::list(tx, &whose).await })).await?;
        for (place, entry) in &entries {
            let thing = format!("memory {person} {}", checksum(entry));
            let mut pieces = pieces_of(entry);
            pieces.retain(|piece| !kept.contains(piece));
            if target.imported(&thing).is_some() || pieces.is_empty() {
                report.count_existing(Kind::Memories);
            } else if kept.len() + pieces.len() > MOST_ENTRIES {
                report.skip(Kind::Memories, place, format!("{person} has room for {MOST_ENTRIES} entries"));
            } else {
                kept.extend(pieces.clone());
                let person = person.to_owned();
                let remembered = target.write(thing, "remembered", |tx| {
                    Box::pin(async move {
                        for piece in &pieces {
                            memory::add(tx, &person, piece).await?;
                        }
                        Ok(())
                    })
                });
                remembered.await?;
                report.count_new(Kind::Memories, 1);
            }
        }
    }
    let accounts: String = accounts.iter().map(|account| format!(", {account}")).collect();
    report.advise(format!(
        "Tenax keeps a memory for each person. Hermes's is for the terminal{accounts} and nobody else."
    ));
    Ok(())
}

/// Splits a memory file into its entries, and puts each on one line.
fn entries_of(file: &str) -> Vec<String> {
    let lines: Vec<_> = file.lines().collect();
    let entries = lines.split(|line| line.trim() == "§");
    let words =
        entries.map(|lines| lines.iter().flat_map(|line| line.split_whitespace()).collect::<Vec<_>>());
    words.filter(|words| !words.is_empty()).map(|words| words.join(" ")).collect()
}

/// Splits an entry that is too long, after a sentence if possible and otherwise after a word.
fn pieces_of(entry: &str) -> Vec<String> {
    let (mut pieces, mut rest) = (Vec::new(), entry);
    while let Some((limit, _)) = rest.char_indices().nth(ENTRY_CHARS) {
        let fits = &rest[..limit];
        let end = fits.rfind(". ").map(|stop| stop + 1).or_else(|| fits.rfind(' ')).unwrap_or(limit);
        pieces.push(rest[..end].to_owned());
        rest = rest[end..].trim_start();
    }
    pieces.push(rest.to_owned());
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_of_its_own_parts_two_entries() {
        assert_eq!(entries_of("See § 4\nof the lease.\n § \n\n§\nTea.\n"), ["See § 4 of the lease.", "Tea."]);
    }

    #[test]
    fn a_long_entry_is_cut_between_sentences_and_loses_nothing() {
        let sentence = format!("{}end.", "word ".repeat(40));
        assert_eq!(pieces_of(&format!("{sentence} {sentence}")), [sentence.as_str(); 2]);
        assert_eq!(pieces_of(&"漢".repeat(301)), ["漢".repeat(300), "漢".into()]);
    }
}
