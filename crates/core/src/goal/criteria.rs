//! What has to be true in the end.

use serde::{Deserialize, Serialize};

use super::Refusal;
use crate::command::ListEdit;

/// The most subgoals, and the most checks. It is more than a judge can weigh in one verdict.
pub const MAX_LIST_ITEMS: usize = 50;
/// The most bytes in a word that is taken for a path.
const LONGEST_PATH: usize = 200;

/// A goal's text, subgoals, checks and protected files. A verdict holds only for the criteria that it was given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Criteria {
    pub text: String,
    pub subgoals: Vec<String>,
    /// Commands that must all succeed.
    pub checks: Vec<String>,
    /// The globs of the files that must end as they began.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub protected: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum List {
    Subgoals,
    Checks,
}

impl Criteria {
    pub fn list(&self, list: List) -> &[String] {
        match list {
            List::Subgoals => &self.subgoals,
            List::Checks => &self.checks,
        }
    }

    /// Returns a glob for each file in a folder that the text or a check names, as `out/report.md` or
    /// `.venv/bin/pytest`. Such a file is watched even where checkpoints leave its folder out.
    pub fn named_files(&self) -> Vec<String> {
        let is_in_path = |c: char| c.is_alphanumeric() || "./_-".contains(c);
        let words = self.checks.iter().chain([&self.text]).flat_map(|text| text.split(|c| !is_in_path(c)));
        let is_file = |word: &&str| {
            word.rsplit_once('/').is_some_and(|(folder, name)| {
                name.trim_start_matches('.').contains('.') || (folder.ends_with("bin") && !name.is_empty())
            })
        };
        let is_inside =
            |word: &&str| !word.starts_with('/') && !word.contains("..") && word.len() <= LONGEST_PATH;
        let files = words.map(|word| word.trim_end_matches('.')).filter(is_file).filter(is_inside);
        files.take(MAX_LIST_ITEMS).map(str::to_owned).collect()
    }

    /// Applies the edit, and returns whether the list changed.
    pub(super) fn edit(&mut self, list: List, edit: ListEdit) -> Result<bool, Refusal> {
        let items = match list {
            List::Subgoals => &mut self.subgoals,
            List::Checks => &mut self.checks,
        };
        let before = items.len();
        match edit {
            ListEdit::Show => {}
            ListEdit::Clear => items.clear(),
            ListEdit::Add(_) if before >= MAX_LIST_ITEMS => return Err(Refusal::FullList),
            ListEdit::Add(item) => items.push(item),
            ListEdit::Remove(_) if before == 0 => return Err(Refusal::EmptyList),
            ListEdit::Remove(number) if (1..=before).contains(&number) => drop(items.remove(number - 1)),
            ListEdit::Remove(_) => return Err(Refusal::NoSuchItem(before)),
        }
        Ok(items.len() != before)
    }
}
