//! The `read_file` tool.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::LazyLock;

use encoding_rs::UTF_8;
use serde::Deserialize;
use serde_json::json;
use tenax_core::arguments::scalar;
use tenax_core::file::{LARGEST_IMAGE, image_format, image_size};
use tenax_core::image::Image;
use tenax_core::text::headline;
use tenax_core::tool::{Concern, Label, Schema, Tool, ToolOutput, ToolSpec};
use tenax_documents::Container;

use super::access::in_sandbox;
use crate::approval::Effect;
use crate::context::Context;
use crate::document_reader;
use crate::regular_file::open_to_read;
use crate::text_file::{self, TextFile};

const PAGE_BYTES: usize = 32 * 1024;
/// The size of the largest file that is paged, since reaching a line means reading all before it.
const LARGEST_TEXT_FILE: u64 = 1 << 30;
/// The length of the start of a file, by which its kind is told.
const START_BYTES: usize = 64;
const NOT_UTF_8: &str = "[this file is not UTF-8, and each \u{fffd} stands for bytes that could not be read; \
                         convert it from its own encoding with iconv]";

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
    description: "Read a text, PDF, docx or xlsx file in pages, or see an image.".into(),
    parameters: Schema::new(&json!({
        "type": "object",
        "properties": {
            "path": {"type": "string"},
            "start_line": {"type": "integer"},
            "max_lines": {"type": "integer"},
        },
        "required": ["path"],
    })),
});

/// The tool that reads one page of a text file or a document, or shows an image.
pub struct ReadFile<'a>(pub &'a Context);

impl Tool<ToolOutput> for ReadFile<'_> {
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

    async fn run(&self, arguments: Arguments) -> ToolOutput {
        let first = arguments.start_line.max(1);
        let count = if arguments.max_lines == 0 { usize::MAX } else { arguments.max_lines };
        let (Context { sandbox, timeout, .. }, path) = (self.0, &arguments.path);
        match in_sandbox(sandbox, path, "tools.read_paths", move |path| open(path, first, count)).await {
            Ok(Opened::Output(output)) => output,
            Ok(Opened::Document(file)) => {
                let read = document_reader::read(file, *timeout, move |text| page(text, first, count)).await;
                read.map_err(|cause| format!("{}: {cause}.", headline(path, 300))).into()
            }
            Err(cause) => Err(cause).into(),
        }
    }
}

/// Returns why a person must approve the reading of a file, if they must.
pub fn concern_about_reading(context: &Context, path: &str) -> Option<Concern> {
    context.concern(Effect::ReadsFile, || format!("Read {path}"))
}

/// The result of opening a file in the sandbox.
enum Opened {
    /// What the model gets of a text file or an image, which has been read already.
    Output(ToolOutput),
    /// A file that is left to the document reader.
    Document(File),
}

/// Opens a file, and reads it unless it is a document. Its content tells its kind, and its name does not matter.
fn open(path: &Path, first: usize, count: usize) -> io::Result<Opened> {
    let (file, mut start) = (open_to_read(path)?, [0; START_BYTES]);
    let length = file.read_at(&mut start, 0)?;
    Ok(match &start[..length] {
        start if Container::of(start).is_some() => Opened::Document(file),
        start if image_format(start).is_some() => Opened::Output(read_image(file)?),
        _ => Opened::Output(Ok(read_text(file, first, count)?).into()),
    })
}

fn read_image(file: File) -> io::Result<ToolOutput> {
    let mut content = Vec::new();
    file.take(LARGEST_IMAGE as u64).read_to_end(&mut content)?;
    let image = Image::of(&content).filter(|image| image.fits_beside(0)).ok_or_else(|| {
        io::Error::other("this image is over 3.75 MB; make a smaller copy with the shell, and read that")
    })?;
    let (width, height) = image_size(&content).ok_or_else(|| io::Error::other("this image is damaged"))?;
    Ok(ToolOutput {
        text: format!("[an image of {width}x{height} pixels]"),
        images: vec![image],
        failed: false,
    })
}

/// Returns a page of a text file, after a note if the file is not UTF-8.
fn read_text(file: File, first: usize, count: usize) -> io::Result<String> {
    let size = file.metadata()?.len();
    let Some(TextFile { encoding, content }) = text_file::open(file.take(LARGEST_TEXT_FILE))? else {
        return Err(io::Error::other(format!(
            "this file of {size} bytes is binary, or UTF-16 without a byte order mark; use the shell"
        )));
    };
    if size > LARGEST_TEXT_FILE {
        return Err(io::Error::other("this file is over 1 GiB; use the shell"));
    }
    let page = page(content, first, count)?;
    Ok(if encoding == UTF_8 { page } else { format!("[this file is {}]\n{page}", encoding.name()) })
}

/// Returns up to `count` whole lines from line `first` on, with a note if there is more or if some is unreadable.
fn page(mut reader: impl BufRead, first: usize, count: usize) -> io::Result<String> {
    let mut skipped = 0;
    while skipped + 1 < first && reader.skip_until(b'\n')? > 0 {
        skipped += 1;
    }
    // Two pages' worth of bytes are read, so that there is still more than one page if every CRLF becomes an
    // LF.
    let mut bytes = Vec::new();
    reader.take(2 * (PAGE_BYTES as u64 + 1)).read_to_end(&mut bytes)?;
    let (text, has_errors) = UTF_8.decode_without_bom_handling(&bytes);
    let text = text.replace("\r\n", "\n");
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
    let page = match line_ends.take(count).take_while(|&end| end <= PAGE_BYTES).enumerate().last() {
        Some((_, end)) if end == text.len() => text,
        Some((index, end)) => format!("{}[more from start_line {}]", &text[..end], first + index + 1),
        None => format!(
            "{}\n[line {first} is cut here; use the shell for the rest of it, or go on from start_line {}]",
            &text[..text.floor_char_boundary(PAGE_BYTES)],
            first + 1
        ),
    };
    let is_garbled = has_errors && page.contains(char::REPLACEMENT_CHARACTER);
    Ok(if is_garbled { format!("{NOT_UTF_8}\n{page}") } else { page })
}
