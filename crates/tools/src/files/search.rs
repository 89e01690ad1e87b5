//! The `search` tool.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use encoding_rs::UTF_8;
use ignore::WalkBuilder;
use ignore::overrides::OverrideBuilder;
use regex::Regex;
use serde::Deserialize;
use serde_json::json;
use tenax_core::text::{headline, listed};
use tenax_core::tool::{Concern, Label, Schema, Tool, ToolResult, ToolSpec};

use super::access::in_sandbox;
use crate::approval::Effect;
use crate::context::Context;
use crate::regular_file::open_to_read;
use crate::text_file;

const MOST_RESULTS: usize = 100;
/// The most files that are named in a note on what was not searched.
const MOST_NAMED: usize = 5;
const LINE_CHARS: usize = 200;
const LARGEST_FILE: u64 = 16 << 20;
const LONGEST_SEARCH: Duration = Duration::from_secs(20);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Arguments {
    pattern: String,
    glob: String,
    path: String,
}

const NAME: &str = "search";

static SPEC: LazyLock<ToolSpec> = LazyLock::new(|| ToolSpec {
    name: NAME.into(),
    description: "Find files under path by name (glob, such as *.rs), lines in them (pattern, a \
                  regex), or both. Skips what .gitignore lists."
        .into(),
    parameters: Schema::new(&json!({
        "type": "object",
        "properties": {"pattern": {"type": "string"}, "glob": {"type": "string"}, "path": {"type": "string"}},
    })),
});

/// The tool that finds files by name, and lines in them.
pub struct Search<'a>(pub &'a Context);

impl Tool for Search<'_> {
    type Arguments = Arguments;

    fn spec(&self) -> &ToolSpec {
        &SPEC
    }

    fn label(&self, arguments: Arguments) -> Label {
        Label { icon: "🔎", subject: arguments.subject() }
    }

    fn concern(&self, arguments: Arguments) -> Option<Concern> {
        self.0.concern(Effect::ReadsFile, || format!("Search files for {}", arguments.subject()))
    }

    async fn run(&self, arguments: Arguments) -> ToolResult {
        let pattern =
            Some(&arguments.pattern).filter(|it| !it.is_empty()).map(|it| Regex::new(it)).transpose();
        let pattern =
            pattern.map_err(|error| format!("Bad pattern: {}", headline(&error.to_string(), 300)))?;
        in_sandbox(&self.0.sandbox, &arguments.path.clone(), "tools.read_paths", move |root| {
            arguments.walk(root, pattern)
        })
        .await
    }
}

impl Arguments {
    fn subject(&self) -> String {
        format!("{} {} {}", self.pattern, self.glob, self.path)
    }

    fn walk(&self, root: &Path, pattern: Option<Regex>) -> io::Result<String> {
        // The walk passes over what it can't open, which must not hide a wrong path.
        if root.is_dir() { root.read_dir().map(drop) } else { open_to_read(root).map(drop) }?;
        // Given to the walk itself, a glob would bring ignored files back.
        let names = OverrideBuilder::new(root).add(self.glob.trim()).and_then(|names| names.build());
        let names = names.map_err(io::Error::other)?;
        let mut walk = WalkBuilder::new(root);
        walk.hidden(false).require_git(false).git_global(false).sort_by_file_name(Ord::cmp);
        walk.filter_entry(|entry| entry.file_name() != ".git");

        let (began, mut results) = (Instant::now(), Vec::new());
        let mut gaps = BTreeMap::<Gap, Vec<String>>::new();
        for entry in walk.build().flatten() {
            if results.len() > MOST_RESULTS || began.elapsed() > LONGEST_SEARCH {
                break;
            }
            let is_file = entry.file_type().is_some_and(|kind| !kind.is_dir());
            if !is_file || names.matched(entry.path(), false).is_ignore() {
                continue;
            }
            let name = match entry.path().strip_prefix(root) {
                Ok(within) if entry.depth() > 0 => Path::new(&self.path).join(within).display().to_string(),
                _ => self.path.clone(),
            };
            let Some(pattern) = &pattern else {
                results.push(name);
                continue;
            };
            // A file that can't be opened is outside the sandbox, or is no regular file.
            let (lines, gap) = matching_lines(entry.path(), &name, pattern).unwrap_or_default();
            results.extend(lines);
            if let Some(gap) = gap {
                gaps.entry(gap).or_default().push(name);
            }
        }
        if results.len() > MOST_RESULTS || began.elapsed() > LONGEST_SEARCH {
            results.truncate(MOST_RESULTS);
            results.push("[the search was cut short; narrow it]".into());
        }
        if results.is_empty() {
            results.push("Nothing was found.".into());
        }
        results.extend(
            gaps.iter().map(|(gap, names)| format!("[{}: {}]", gap.note(), listed(names, MOST_NAMED))),
        );
        Ok(results.join("\n"))
    }
}

/// A reason why a search may have missed something in a file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    NotUtf8,
    TooLarge,
    Binary,
}

impl Gap {
    fn note(self) -> &'static str {
        match self {
            Self::NotUtf8 => "not UTF-8, so only ASCII can match",
            Self::TooLarge => "searched only in the first 16 MiB",
            Self::Binary => "not searched, being binary or UTF-16 without a byte order mark",
        }
    }
}

fn matching_lines(path: &Path, name: &str, pattern: &Regex) -> io::Result<(Vec<String>, Option<Gap>)> {
    let Some(file) = text_file::open(open_to_read(path)?)? else {
        return Ok((Vec::new(), Some(Gap::Binary)));
    };
    let mut bytes = Vec::new();
    let is_cut = file.content.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE;
    let (text, has_errors) = UTF_8.decode_without_bom_handling(&bytes);
    let lines = text.lines().zip(1..).filter(|(line, _)| pattern.is_match(line));
    let shown = lines.map(|(line, number)| format!("{name}:{number}: {}", headline(line, LINE_CHARS)));
    let gap = if is_cut { Some(Gap::TooLarge) } else { has_errors.then_some(Gap::NotUtf8) };
    Ok((shown.take(MOST_RESULTS + 1).collect(), gap))
}
