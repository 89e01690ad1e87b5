//! The `edit_file` tool.

use std::fs::OpenOptions;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::json;
use tenax_core::arguments::scalar;
use tenax_core::tool::{Concern, Label, Schema, Tool, ToolResult, ToolSpec};

use super::access::{WRITE_LOCK, in_sandbox};
use crate::approval::Effect;
use crate::context::Context;
use crate::regular_file::{open, overwrite};

const BOM: &str = "\u{feff}";
const LARGEST_FILE: usize = 16 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    path: String,
    old_text: String,
    new_text: String,
    #[serde(default, deserialize_with = "scalar")]
    replace_all: bool,
}

/// A reason why an edit is not made.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("old_text is empty; to create or overwrite a file, use write_file")]
    NothingToFind,
    #[error("old_text is not in the file; read it again and copy the text exactly, with its indentation")]
    NoMatch,
    #[error(
        "old_text matches more than once (first at line {0}, last at line {1}); add the text around it, or set replace_all"
    )]
    SeveralMatches(usize, usize),
    #[error("this file is not UTF-8 text; use the shell")]
    NotText,
    #[error("the file is, or would become, larger than 16 MiB; use the shell")]
    TooLarge,
}

impl From<Refusal> for io::Error {
    fn from(refusal: Refusal) -> Self {
        Self::other(refusal)
    }
}

const NAME: &str = "edit_file";

static SPEC: LazyLock<ToolSpec> = LazyLock::new(|| ToolSpec {
    name: NAME.into(),
    description: "Replace exact text in a file. old_text must occur once, unless replace_all.".into(),
    parameters: Schema::new(&json!({
        "type": "object",
        "properties": {
            "path": {"type": "string"},
            "old_text": {"type": "string"},
            "new_text": {"type": "string"},
            "replace_all": {"type": "boolean"},
        },
        "required": ["path", "old_text", "new_text"],
    })),
});

/// The tool that replaces exact text in a file.
pub struct EditFile<'a>(pub &'a Context);

impl Tool for EditFile<'_> {
    type Arguments = Arguments;
    const WRITES: bool = true;

    fn spec(&self) -> &ToolSpec {
        &SPEC
    }

    fn label(&self, arguments: Arguments) -> Label {
        Label { icon: "✏️", subject: arguments.path }
    }

    fn concern(&self, arguments: Arguments) -> Option<Concern> {
        let Arguments { path, old_text, new_text, replace_all } = arguments;
        let scope = if replace_all { " every" } else { "" };
        self.0.concern(Effect::ChangesFile, || {
            format!("In {path}, replace{scope}:\n{old_text}\nwith:\n{new_text}")
        })
    }

    async fn run(&self, arguments: Arguments) -> ToolResult {
        in_sandbox(&self.0.sandbox, &arguments.path.clone(), "tools.write_paths", move |path| {
            arguments.change(path)
        })
        .await
    }
}

impl Arguments {
    fn change(&self, path: &Path) -> io::Result<String> {
        let _lock = WRITE_LOCK.lock();
        let mut file = open(path, OpenOptions::new().read(true).write(true))?;
        let mut bytes = Vec::new();
        if (&file).take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes)? > LARGEST_FILE {
            return Err(Refusal::TooLarge.into());
        }
        let text =
            String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).ok_or(Refusal::NotText)?;
        let (edited, count) = self.apply(&text)?;
        overwrite(&mut file, edited.as_bytes())?;
        Ok(format!("Replaced {count} {}.", if count == 1 { "match" } else { "matches" }))
    }

    /// Returns the edited text and the number of matches, which are found without regard to line
    /// endings. New lines end as most of the file's do, and every byte outside a match stays as it was.
    fn apply(&self, text: &str) -> Result<(String, usize), Refusal> {
        let plain = |text: &str| text.trim_start_matches(BOM).replace("\r\n", "\n");
        let (haystack, old, mut new) = (plain(text), plain(&self.old_text), plain(&self.new_text));
        if old.is_empty() {
            return Err(Refusal::NothingToFind);
        }
        let (first, last) = haystack.find(&old).zip(haystack.rfind(&old)).ok_or(Refusal::NoMatch)?;
        if first != last && !self.replace_all {
            let line = |at: usize| haystack[..at].matches('\n').count() + 1;
            return Err(Refusal::SeveralMatches(line(first), line(last)));
        }
        if 2 * text.matches("\r\n").count() > text.matches('\n').count() {
            new = new.replace('\n', "\r\n");
        }

        let mut rest = text.trim_start_matches(BOM);
        let mut edited = text[..text.len() - rest.len()].to_owned();
        let (mut done, mut count) = (0, 0);
        for (at, _) in haystack.match_indices(&old) {
            edited.extend([take(&mut rest, at - done), &new]);
            take(&mut rest, old.len());
            (done, count) = (at + old.len(), count + 1);
            if edited.len() + rest.len() > LARGEST_FILE {
                return Err(Refusal::TooLarge);
            }
        }
        Ok((edited + rest, count))
    }
}

/// Splits off the start of `text` that is `length` bytes long when a CRLF counts as one.
fn take<'a>(text: &mut &'a str, length: usize) -> &'a str {
    let end = (0..length).fold(0, |at, _| at + 1 + usize::from(text.as_bytes()[at..].starts_with(b"\r\n")));
    let (start, rest) = text.split_at(end);
    *text = rest;
    start
}
