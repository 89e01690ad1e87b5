//! The text of a Word document, with a line for each paragraph and for each row of a table.

use std::io::{self, BufRead, BufReader, Cursor, Write};

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;
use zip::ZipArchive;

use crate::error::DocumentError;

/// The parts that follow the body. A file's name may have a number after these, as in `word/header2.xml`.
const OTHER_PARTS: [&str; 5] = ["footnotes", "endnotes", "comments", "header", "footer"];
/// The elements whose content a reader does not see: the copy of a text box for old programs, what tracked
/// changes have removed, and the positions of tab stops.
const UNSEEN: [&str; 5] = ["Fallback", "del", "moveFrom", "pPrChange", "tabs"];

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub fn write_text(archive: &mut Archive<'_>, out: &mut impl Write) -> Result<(), DocumentError> {
    let body = files_of(archive, "document").into_iter().next().ok_or(DocumentError::OtherFormat)?;
    let mut lines = Lines { out, heading: None, line: String::new(), open_cells: 0, has_text: false };
    read_file(archive, &body, &mut lines)?;
    for part in OTHER_PARTS {
        lines.heading = Some(part);
        for name in files_of(archive, part) {
            read_file(archive, &name, &mut lines)?;
        }
    }
    lines.has_text.then_some(()).ok_or(DocumentError::NoText)
}

fn files_of(archive: &Archive<'_>, part: &str) -> Vec<String> {
    let is_of_part = |name: &String| {
        let stem = name.strip_prefix("word/").and_then(|name| name.strip_suffix(".xml"));
        stem.is_some_and(|stem| stem.trim_end_matches(|c: char| c.is_ascii_digit()) == part)
    };
    archive.file_names().flatten().map(String::from).filter(is_of_part).collect()
}

fn read_file(
    archive: &mut Archive<'_>,
    name: &str,
    lines: &mut Lines<impl Write>,
) -> Result<(), DocumentError> {
    read_xml(BufReader::new(archive.by_name(name).map_err(DocumentError::damaged)?), lines)
}

fn read_xml(xml: impl BufRead, lines: &mut Lines<impl Write>) -> Result<(), DocumentError> {
    let (mut reader, mut buffer, mut is_in_text) = (Reader::from_reader(xml), Vec::new(), false);
    reader.config_mut().expand_empty_elements = true;
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(DocumentError::damaged)? {
            Event::Start(element) => match element.local_name().as_ref() {
                "t" => is_in_text = true,
                name if UNSEEN.contains(&name) => {
                    reader
                        .read_to_end_into(element.name(), &mut Vec::new())
                        .map_err(DocumentError::damaged)?;
                }
                name => lines.open(name)?,
            },
            Event::End(element) => {
                is_in_text = false;
                lines.close(element.local_name().as_ref())?;
            }
            Event::Text(text) if is_in_text => lines.line.push_str(&text.xml10_content()),
            Event::CData(text) if is_in_text => lines.line.push_str(&text.xml10_content()),
            Event::GeneralRef(name) if is_in_text => {
                let reference = format!("&{};", name.xml10_content());
                lines.line.push_str(&unescape(&reference).map_err(DocumentError::damaged)?);
            }
            Event::Eof => return Ok(lines.end_line()?),
            _ => {}
        }
    }
}

/// Lays out the text of the elements that it is told of.
struct Lines<W> {
    out: W,
    /// The name of the part that is being read, until its first line has been written.
    heading: Option<&'static str>,
    line: String,
    /// How many cells of tables the text is within.
    open_cells: usize,
    has_text: bool,
}

impl<W: Write> Lines<W> {
    fn open(&mut self, element: &str) -> io::Result<()> {
        match element {
            "tc" => self.open_cells += 1,
            "tab" => self.line.push(if self.open_cells == 0 { '\t' } else { ' ' }),
            "numPr" => self.line.push_str("- "),
            "noBreakHyphen" => self.line.push('-'),
            "br" | "cr" | "txbxContent" => self.end_paragraph()?,
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, element: &str) -> io::Result<()> {
        match element {
            "p" | "tr" => self.end_paragraph()?,
            "tc" => {
                self.open_cells = self.open_cells.saturating_sub(1);
                self.line.truncate(self.line.trim_end_matches(' ').len());
                self.line.push(if self.open_cells == 0 { '\t' } else { ' ' });
            }
            _ => {}
        }
        Ok(())
    }

    /// Ends the line, except within a cell, since a row stays on one line.
    fn end_paragraph(&mut self) -> io::Result<()> {
        if self.open_cells == 0 {
            return self.end_line();
        }
        self.line.push(' ');
        Ok(())
    }

    fn end_line(&mut self) -> io::Result<()> {
        let line = self.line.trim_end();
        if !line.is_empty() {
            if let Some(heading) = self.heading.take() {
                writeln!(self.out, "[{heading}]")?;
            }
            writeln!(self.out, "{line}")?;
            self.has_text = true;
        }
        self.line.clear();
        Ok(())
    }
}
