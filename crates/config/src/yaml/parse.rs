//! From text to the tree: aliases, merges and variables are resolved, within limits.

use std::collections::HashMap;

use serde_saphyr::granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput};

use super::{Entry, Node, Origin, Value, redacted_key};
use crate::file::ParseError;

const MAX_DEPTH: usize = 32;
const MAX_EXPANDED_BYTES: usize = 16 << 20;
/// The size that a node is counted as, on top of its text.
const NODE_BYTES: usize = 64;

type Substitute<'a> = &'a dyn Fn(&str) -> Result<String, ParseError>;

/// Parses YAML into a tree. `substitute` is applied to the text of each value, but not to keys.
pub fn parse(text: &str, substitute: Substitute<'_>) -> Result<Node, ParseError> {
    let events = Parser::new_from_str(text);
    let mut reader = Reader { text, events, substitute, anchors: HashMap::new(), bytes: 0 };
    let mut root = Node { line: 1, value: Value::Null };
    while let Some(document) = reader.node(0)? {
        match (&root.value, &document.value) {
            (_, Value::Null) => {}
            (Value::Null, _) => root = document,
            _ => {
                return Err(
                    ParseError::new("a second document begins; remove the `---` above").at(document.line)
                );
            }
        }
    }
    Ok(root)
}

pub fn check_size(expanded_bytes: usize) -> Result<(), ParseError> {
    match expanded_bytes {
        ..=MAX_EXPANDED_BYTES => Ok(()),
        _ => Err(ParseError::new("aliases and variables make the settings larger than 16 MB; use fewer")),
    }
}

struct Reader<'a> {
    text: &'a str,
    events: Parser<'a, StrInput<'a>>,
    substitute: Substitute<'a>,
    anchors: HashMap<usize, Node>,
    bytes: usize,
}

impl<'a> Reader<'a> {
    /// Returns the next event that has content, and its line. `None` marks the end of a collection or of the
    /// text.
    fn event(&mut self) -> Result<Option<(Event<'a>, usize)>, ParseError> {
        for parsed in &mut self.events {
            let (event, span) = parsed.map_err(|error| syntax(&error, self.text))?;
            match event {
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
                Event::Scalar { .. }
                | Event::SequenceStart { .. }
                | Event::MappingStart { .. }
                | Event::Alias { .. } => {
                    return Ok(Some((event, span.start.line())));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    fn node(&mut self, depth: usize) -> Result<Option<Node>, ParseError> {
        let Some((event, line)) = self.event()? else { return Ok(None) };
        let (value, anchor) = self.value(event, depth).map_err(|error| error.at(line))?;
        let node = Node { line, value };
        if anchor != 0 {
            self.count(&node).map_err(|error| error.at(line))?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(Some(node))
    }

    /// Reads the value that `event` begins, and returns it with its anchor, which is 0 if it has none.
    fn value(&mut self, event: Event<'a>, depth: usize) -> Result<(Value, usize), ParseError> {
        let too_deep =
            || ParseError::new(format!("it is nested over {MAX_DEPTH} levels deep, which no setting is"));
        match event {
            _ if depth > MAX_DEPTH => Err(too_deep()),
            Event::Scalar { value, style, anchor_id, tag: None, .. } => {
                Ok((self.scalar(&value, style)?, anchor_id))
            }
            Event::SequenceStart { anchor_id, tag: None, .. } => {
                let items = std::iter::from_fn(|| self.node(depth + 1).transpose());
                Ok((Value::List(items.collect::<Result<_, _>>()?), anchor_id))
            }
            Event::MappingStart { anchor_id, tag: None, .. } => {
                Ok((Value::Map(self.entries(depth + 1)?), anchor_id))
            }
            Event::Alias { anchor_id, .. } => {
                let node = self.anchors.get(&anchor_id).ok_or_else(too_deep)?.clone();
                self.count(&node)?;
                Ok((node.value, 0))
            }
            _ => Err(ParseError::new(
                "YAML takes a word that starts with `!` for a tag; put the value in quotes",
            )),
        }
    }

    fn scalar(&mut self, written: &str, style: ScalarStyle) -> Result<Value, ParseError> {
        let text = (self.substitute)(written)?;
        self.bytes += text.len();
        check_size(self.bytes)?;
        Ok(match style {
            _ if text != written => Value::Text(text, Origin::Variable),
            ScalarStyle::Plain { .. } if matches!(written, "" | "~" | "null" | "Null" | "NULL") => {
                Value::Null
            }
            ScalarStyle::Plain { .. } => Value::Text(text, Origin::Bare),
            _ => Value::Text(text, Origin::Quoted),
        })
    }

    fn entries(&mut self, depth: usize) -> Result<Vec<Entry>, ParseError> {
        let (mut entries, mut merged, mut lines) = (Vec::new(), Vec::new(), HashMap::new());
        while let Some((event, line)) = self.event()? {
            let Event::Scalar { value: key, .. } = event else {
                return Err(
                    ParseError::new("a key must be a name; put a value with `{` or `[` in quotes").at(line)
                );
            };
            if let Some(first) = lines.insert(key.to_string(), line) {
                let message = format!(
                    "`{}` is already set on line {first}; keep one, or join the two",
                    redacted_key(&key)
                );
                return Err(ParseError::new(message).at(line));
            }
            let node = self.node(depth)?.unwrap_or(Node { line, value: Value::Null });
            match node.value {
                Value::Map(shared) if key == "<<" => merged = shared,
                _ => entries.push(Entry { key: key.into_owned(), line, node }),
            }
        }
        entries.extend(merged.into_iter().filter(|entry| !lines.contains_key(&entry.key)));
        Ok(entries)
    }

    /// Counts a copy of `node` toward the limit.
    fn count(&mut self, node: &Node) -> Result<(), ParseError> {
        let text = |node: &Node| match &node.value {
            Value::Text(text, _) => text.len(),
            Value::Map(entries) => entries.iter().map(|entry| entry.key.len()).sum(),
            Value::Null | Value::List(_) => 0,
        };
        self.bytes += node.all().into_iter().map(|node| NODE_BYTES + text(node)).sum::<usize>();
        check_size(self.bytes)
    }
}

fn syntax(error: &ScanError, text: &str) -> ParseError {
    let line = error.marker().line();
    let written = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
    let tabbed = written.trim_start_matches(' ').starts_with('\t');
    let cure = match error.kind() {
        _ if tabbed => {
            return ParseError::new("it is indented with a tab, which YAML forbids; use spaces").at(line);
        }
        ErrorKind::UnclosedQuotedScalar | ErrorKind::InvalidQuotedScalarIndent => "close the quote",
        ErrorKind::UnknownQuotedScalarEscape => "put a value with backslashes in single quotes",
        _ => {
            "here or just above, line up the keys of a section, put a space after each colon, and quote values with signs"
        }
    };
    ParseError::new(format!("this is not YAML ({}); {cure}", error.info())).at(line)
}
