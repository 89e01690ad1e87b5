//! The `read_file` tool.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::json;
use tenax_core::arguments::scalar;
use tenax_core::tool::{Concern, Label, Tool, ToolResult, ToolSpec};

use super::access::{BOM, in_sandbox};
use crate::approval::Effect;
use crate::context::Context;
use crate::regular_file::open_to_read;

const PAGE_BYTES: usize = 32 * 1024;
/// The size of the largest file that is paged, since reaching a line means reading all before it.
const LARGEST_FILE: u64 = 1 << 30;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    path: String,
    /// The first line to show. Here and in `max_lines`, 0 means "not given".
    #[serde(default, deserialize_with = "scalar")]
    start_line: usize,
    #[serde(default, deserialize_with = "scalar")]
    max_lines: usize,
}

/// The name of the tool that reads files.
pub const NAME: &str = "read_file";

static SPEC: LazyLock<ToolSpec> = LazyLock::new(|| ToolSpec {
    name: NAME.into(),
    description: "Read a text file, a page at a time.".into(),
    parameters: json!({
        "type": "object",
        "properties": {
            "path": {"type": "string"},
            "start_line": {"type": "integer"},
            "max_lines": {"type": "integer"},
        },
        "required": ["path"],
    }),
});

/// The tool that reads one page of a text file.
pub struct ReadFile<'a>(pub &'a Context);

impl Tool for ReadFile<'_> {
    type Arguments = Arguments;

    fn spec(&self) -> &ToolSpec {
        &SPEC
    }

    fn label(&self, arguments: Arguments) -> Label {
        Label { icon: "📖", subject: arguments.path }
    }

    fn concern(&self, arguments: Arguments) -> Option<Concern> {
        concern_about_reading(self.0, &arguments.path)
    }

    async fn run(&self, arguments: Arguments) -> ToolResult {
        let first = arguments.start_line.max(1);
        let count = if arguments.max_lines == 0 { usize::MAX } else { arguments.max_lines };
        in_sandbox(&self.0.sandbox, &arguments.path, "tools.read_paths", move |path| {
            page(open_text(path)?, first, count)
        })
        .await
    }
}

/// Returns why a person must approve the reading of a file, if they must.
pub fn concern_about_reading(context: &Context, path: &str) -> Option<Concern> {
    context.concern(Effect::ReadsFile, || format!("Read {path}"))
}

fn open_text(path: &Path) -> io::Result<impl BufRead + use<>> {
    let file = open_to_read(path)?;
    let size = file.metadata()?.len();
    let mut reader = BufReader::new(file.take(LARGEST_FILE));
    let start = reader.fill_buf()?;
    if start.contains(&0) {
        return Err(io::Error::other(format!(
            "this is a binary or UTF-16 file of {size} bytes; use the shell"
        )));
    }
    if size > LARGEST_FILE {
        return Err(io::Error::other("this file is over 1 GiB; use the shell"));
    }
    if start.starts_with(BOM.as_bytes()) {
        reader.consume(BOM.len());
    }
    Ok(reader)
}

/// Returns up to `count` whole lines from line `first` on, and a note if there is more.
fn page(mut reader: impl BufRead, first: usize, count: usize) -> io::Result<String> {
    let mut skipped = 0;
    while skipped + 1 < first && reader.skip_until(b'\n')? > 0 {
        skipped += 1;
    }
    // Twice a page, so that it still overfills one when every CRLF has become an LF.
    let mut bytes = Vec::new();
    reader.take(2 * (PAGE_BYTES as u64 + 1)).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
    if text.is_empty() {
        return match skipped {
            0 => Ok("[the file is empty]".into()),
            _ => Err(io::Error::other(format!("start_line is past the end, which is line {skipped}"))),
        };
    }
    let line_ends = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    Ok(match line_ends.take(count).take_while(|&end| end <= PAGE_BYTES).enumerate().last() {
        Some((_, end)) if end == text.len() => text,
        Some((index, end)) => format!("{}[more from start_line {}]", &text[..end], first + index + 1),
        None => format!(
            "{}\n[line {first} is cut here; use the shell for the rest of it, or go on from start_line {}]",
            &text[..text.floor_char_boundary(PAGE_BYTES)],
            first + 1
        ),
    })
}
