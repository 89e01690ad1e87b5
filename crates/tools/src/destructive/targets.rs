//! Working out what a recursive delete would remove, so that one which can be undone need not ask.

use std::path::{Path, PathBuf};

use super::name;

/// The most folders that a script may be in, after its `cd`s.
const MOST_FOLDERS: usize = 16;
/// The names that `find` may delete wherever they are, since tools make them again.
const CACHE_NAMES: [&str; 6] =
    ["__pycache__", "*.pyc", ".pytest_cache", ".mypy_cache", ".ruff_cache", "node_modules"];

/// The paths and globs that a script deletes, from the folder in which it starts.
pub struct Targets {
    /// Every folder that the script may be in by now. A `cd` can fail, or be in a subshell.
    folders: Vec<PathBuf>,
    /// It is `None` once something is deleted that can't be told from the script's text.
    paths: Option<Vec<PathBuf>>,
}

impl Default for Targets {
    fn default() -> Self {
        Self { folders: vec![PathBuf::new()], paths: Some(Vec::new()) }
    }
}

impl Targets {
    pub fn into_paths(self) -> Option<Vec<PathBuf>> {
        self.paths
    }

    pub fn give_up(&mut self) {
        self.paths = None;
    }

    pub fn note_cd(&mut self, arguments: &[&str]) {
        match operands(arguments)[..] {
            [folder] if is_literal(folder) && self.folders.len() < MOST_FOLDERS => {
                self.folders.extend(self.resolve(folder));
            }
            _ => self.give_up(),
        }
    }

    pub fn note_rm(&mut self, arguments: &[&str]) {
        self.add(&operands(arguments));
    }

    /// Takes a `find` to delete all below where it starts, unless it only matches the name of a cache.
    pub fn note_find(&mut self, arguments: &[&str]) {
        let starts = arguments.iter().take_while(|word| !word.starts_with('-') && **word != "!").count();
        let (starts, mut tests) = arguments.split_at(starts);
        let mut matches_cache = false;
        loop {
            tests = match tests {
                ["-name", cache, rest @ ..] if CACHE_NAMES.contains(cache) => {
                    matches_cache = true;
                    rest
                }
                ["-name" | "-iname" | "-type" | "-maxdepth" | "-mindepth" | "-mtime", _, rest @ ..] => rest,
                ["-prune" | "-depth" | "-empty" | "-print", rest @ ..] => rest,
                ["-delete"] => break,
                ["-exec", rm, options @ .., "{}", "+" | ";"]
                    if name(rm) == "rm" && operands(options).is_empty() =>
                {
                    break;
                }
                _ => return self.give_up(),
            };
        }
        if !matches_cache {
            self.add(if starts.is_empty() { &["."] } else { starts });
        }
    }

    fn add(&mut self, words: &[&str]) {
        if words.is_empty() || !words.iter().all(|word| is_literal(word)) {
            return self.give_up();
        }
        let resolved: Vec<_> = words.iter().flat_map(|word| self.resolve(word)).collect();
        self.paths.iter_mut().for_each(|paths| paths.extend_from_slice(&resolved));
    }

    fn resolve(&self, word: &str) -> Vec<PathBuf> {
        self.folders.iter().map(|folder| folder.join(Path::new(word))).collect()
    }
}

fn operands<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    let end_of_options = arguments.iter().position(|word| *word == "--").unwrap_or(arguments.len());
    let (mixed, rest) = arguments.split_at(end_of_options);
    mixed.iter().filter(|word| !word.starts_with('-')).chain(rest.iter().skip(1)).copied().collect()
}

/// Returns whether the shell would expand nothing in `word` but `*` and `?`.
fn is_literal(word: &str) -> bool {
    !word.contains(['$', '{', '[', '\\']) && !word.starts_with('~')
}
