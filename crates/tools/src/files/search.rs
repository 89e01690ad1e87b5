//! The `search` tool.

use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use ignore::WalkBuilder;
use ignore::overrides::OverrideBuilder;
use regex::Regex;
use serde::Deserialize;
use serde_json::json;
use tenax_core::text::headline;
use tenax_core::tool::{Concern, Label, Tool, ToolResult, ToolSpec};

use super::access::{BOM, in_sandbox};
use crate::approval::Effect;
use crate::context::Context;
use crate::regular_file::open_to_read;

const MOST_RESULTS: usize = 100;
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
    parameters: json!({
        "type": "object",
        "properties": {"pattern": {"type": "string"}, "glob": {"type": "string"}, "path": {"type": "string"}},
    }),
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
            match &pattern {
                Some(pattern) => {
                    results.extend(matching_lines(entry.path(), &name, pattern).unwrap_or_default())
                }
                None => results.push(name),
            }
        }
        if results.len() > MOST_RESULTS || began.elapsed() > LONGEST_SEARCH {
            results.truncate(MOST_RESULTS);
            results.push("[the search was cut short; narrow it]".into());
        }
        Ok(if results.is_empty() { "Nothing was found.".into() } else { results.join("\n") })
    }
}

fn matching_lines(path: &Path, name: &str, pattern: &Regex) -> io::Result<Vec<String>> {
    let mut bytes = Vec::new();
    open_to_read(path)?.take(LARGEST_FILE).read_to_end(&mut bytes)?;
    if bytes.contains(&0) {
        return Ok(Vec::new());
    }
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.trim_start_matches(BOM).lines().zip(1..).filter(|(line, _)| pattern.is_match(line));
    let shown = lines.map(|(line, number)| format!("{name}:{number}: {}", headline(line, LINE_CHARS)));
    Ok(shown.take(MOST_RESULTS + 1).collect())
}
