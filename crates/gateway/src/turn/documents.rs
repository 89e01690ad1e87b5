//! Choosing the documents that were the point of a goal, which come with its receipt.

use std::path::Path;

use tenax_core::changes::{Changes, FileChange, Status};
use tenax_core::file::Document;
use tenax_core::goal::{Goal, Inspection};
use tenax_core::tool::ToolCall;
use tenax_core::transcript::Message;
use tenax_store::{Result, history};

use super::tools::SEND_FILE;
use super::worker::Worker;
use crate::changes::recording::Site;

const MOST_DOCUMENTS: usize = 3;
/// The number of the goal's last messages in which a file may have been sent already.
const RECENT_MESSAGES: u64 = 20;
/// The kinds of file that are made to be read.
#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    "csv", "doc", "docx", "epub", "htm", "html", "jpeg", "jpg", "md", "odp", "ods", "odt", "pdf", "png", "pptx", "rst", "rtf",
    "svg", "tex", "tsv", "txt", "xls", "xlsx",
];

/// Reads each document, or says why it can't be sent. One that the agent has just sent itself is left out.
pub(super) async fn load(
    worker: &Worker<'_>,
    site: &Site,
    goal: &Goal,
    inspection: &Inspection,
) -> Result<Vec<(String, Result<Document, String>)>> {
    let platforms = &worker.services().platforms;
    let text = &goal.criteria().text;
    let chosen = choose(text, &inspection.verdict.documents, &inspection.changes);
    let largest = platforms.largest_file(worker.chat(), &platforms.terms(worker.chat()));
    let Some(largest) = largest.filter(|_| !chosen.is_empty()) else { return Ok(Vec::new()) };
    let recent = history::calls_and_words(&worker.services().store, goal.id(), RECENT_MESSAGES).await?;
    // Another chat may have written a shared file, and it must not be sent here for that alone.
    let is_its_own = |FileChange { path, is_shared, .. }: &&FileChange| {
        !is_shared || text.contains(file_name(path)) || calls(&recent).any(|call| mentions(call, path))
    };
    let mut documents = Vec::new();
    for FileChange { path, .. } in
        chosen.into_iter().filter(is_its_own).filter(|it| !was_sent_last(&recent, &it.path))
    {
        let loaded = site.tools.load_file(&site.folder().join(path).to_string_lossy(), largest).await;
        documents.push((path.to_owned(), loaded));
    }
    Ok(documents)
}

/// Picks the changed documents that the judge has `named`. If it named none, it picks the new ones that
/// the goal's text names or, when the goal has changed nothing but a few documents, all the new ones.
fn choose<'a>(goal: &str, named: &[String], changes: &'a Changes) -> Vec<&'a FileChange> {
    let has_content =
        |file: &&FileChange| file.status != Status::Deleted && file.lines.is_none_or(|lines| lines.added > 0);
    let documents: Vec<_> =
        changes.files.iter().filter(|file| is_document(file, goal)).filter(has_content).collect();
    let are_all = documents.len() as u64 == changes.file_count && documents.len() <= MOST_DOCUMENTS;
    let is_named = |file: &FileChange| {
        named
            .iter()
            .any(|name| Path::new(name).ends_with(&file.path) || Path::new(&file.path).ends_with(name))
    };
    let is_the_point = |file: &FileChange| match named {
        [] => file.status == Status::Added && (are_all || goal.contains(file_name(&file.path))),
        _ => is_named(file),
    };
    documents.into_iter().filter(|file| is_the_point(file)).take(MOST_DOCUMENTS).collect()
}

/// An ignored file counts only if the goal asks for it by its path.
fn is_document(file: &FileChange, goal: &str) -> bool {
    let extension = Path::new(&file.path).extension().unwrap_or_default();
    (!file.is_ignored || goal.contains(&file.path))
        && EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Returns whether the agent has sent the file, and has done nothing since but send files.
fn was_sent_last(messages: &[Message], path: &str) -> bool {
    calls(messages).rev().take_while(|call| call.name == SEND_FILE).any(|call| mentions(call, path))
}

fn calls(messages: &[Message]) -> impl DoubleEndedIterator<Item = &ToolCall> {
    messages.iter().flat_map(|message| match message {
        Message::Assistant(reply) => reply.calls.as_slice(),
        _ => &[],
    })
}

fn mentions(call: &ToolCall, path: &str) -> bool {
    call.arguments.contains(file_name(path))
}

#[cfg(test)]
mod tests {
    use tenax_core::changes::Lines;

    use super::*;

    /// A `+` marks a new file, and a `!` an ignored new one.
    fn chosen(goal: &str, named: &[&str], files: &[&str]) -> Vec<String> {
        let mut changes = Changes::default();
        for file in files {
            let status = if file.starts_with(['+', '!']) { Status::Added } else { Status::Modified };
            let (path, lines) =
                (file.trim_start_matches(['+', '!']).to_owned(), Some(Lines { added: 1, removed: 0 }));
            changes.add(FileChange {
                path,
                status,
                lines,
                is_ignored: file.starts_with('!'),
                is_shared: false,
            });
        }
        let named: Vec<_> = named.iter().map(ToString::to_string).collect();
        choose(goal, &named, &changes).into_iter().map(|file| file.path.clone()).collect()
    }

    #[test]
    fn a_new_document_is_the_point_if_it_is_all_that_was_made_or_the_goal_names_it() {
        assert_eq!(chosen("Compare the vendors", &[], &["+out/vendors.pdf"]), ["out/vendors.pdf"]);
        assert_eq!(chosen("Write report.md", &[], &["+plot.py", "+notes.md", "+report.md"]), ["report.md"]);
        assert_eq!(chosen("Fix the bug", &[], &["tax.py", "+NOTES.md"]), [""; 0]);
        assert_eq!(chosen("Fix the typo in README.md", &[], &["README.md"]), [""; 0]);
    }

    #[test]
    fn the_judge_can_name_only_documents_that_were_changed_and_are_not_ignored() {
        let named = ["/work/essay.md", "keys.txt", ".env", "../other.md"];
        assert_eq!(
            chosen("Polish it", &named, &["essay.md", "!keys.txt", "+.env", "+notes.md"]),
            ["essay.md"]
        );
    }
}
