//! Adds one key to the text of a YAML file, and changes no character that is there.

use serde_json::{Value, json};
use serde_saphyr::granit_parser::{Event, Parser, Span, StructureStyle};

/// The deepest section on the way to a key that the text has.
struct Section {
    /// The number of keys that lead to the section.
    depth: usize,
    /// The position of the last of those keys.
    key: Option<Span>,
    /// The column of the section's own keys, if it has any.
    indent: Option<usize>,
    /// The position of the opening brace, if the section is written in braces.
    brace: Option<Span>,
}

/// Returns `yaml` with `value` added at `path`, which must not be set yet. The caller checks the result,
/// because this does not handle aliases, or values such as `null` where a section should be.
pub fn insert(yaml: &str, path: &[&str], value: &Value) -> Option<String> {
    let Section { depth, key, indent, brace } = find(yaml, path)?;
    let addition = path[depth..].iter().rfold(value.clone(), |value, key| json!({ *key: value }));
    let (at, text) = match (brace, key) {
        (Some(brace), _) => {
            let start = brace.start.byte_offset()?;
            let json = addition.to_string();
            let entries = json.strip_prefix('{')?.strip_suffix('}')?;
            (
                start + yaml[start..].find('{')? + 1,
                format!("{entries}{}", if indent.is_some() { ", " } else { "" }),
            )
        }
        (None, Some(key)) => {
            let start = key.end.byte_offset()?;
            let end = yaml[start..].find('\n').map_or(yaml.len(), |length| start + length + 1);
            (end, block(&addition, indent.unwrap_or(key.start.col() + 2)))
        }
        (None, None) => (yaml.len(), block(&addition, indent.unwrap_or(0))),
    };
    let (before, after) = yaml.split_at(at);
    let needs_line_end = brace.is_none() && !before.is_empty() && !before.ends_with('\n');
    let text = if needs_line_end { format!("\n{text}") } else { text };
    let text = text.replace('\n', tenax_config::line_end(yaml));
    Some(format!("{before}{text}{after}"))
}

fn find(yaml: &str, path: &[&str]) -> Option<Section> {
    let mut section = Section { depth: 0, key: None, indent: None, brace: None };
    // How many collections are open, and whether the section's next node is a key.
    let (mut level, mut key_is_next) = (0, false);
    for parsed in Parser::new_from_str(yaml) {
        let (event, span) = parsed.ok()?;
        let is_within = level == section.depth + 1;
        match event {
            Event::MappingStart { style, .. } if level == section.depth => {
                section.brace = matches!(style, StructureStyle::Flow).then_some(span);
                (level, key_is_next) = (level + 1, true);
            }
            Event::MappingEnd { .. } if is_within => break,
            Event::Scalar { .. } | Event::Alias { .. } | Event::SequenceStart { .. }
                if level == section.depth =>
            {
                break;
            }
            Event::Scalar { value, .. } if is_within && key_is_next => {
                section.indent.get_or_insert(span.start.col());
                key_is_next = false;
                if path.get(section.depth) == Some(&&*value) {
                    section =
                        Section { depth: section.depth + 1, key: Some(span), indent: None, brace: None };
                }
            }
            Event::Scalar { .. } | Event::Alias { .. } => key_is_next = true,
            Event::MappingStart { .. } | Event::SequenceStart { .. } => level += 1,
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => (level, key_is_next) = (level - 1, true),
            _ => {}
        }
    }
    Some(section)
}

/// Formats a value as YAML. Sections become indented lines, and all else is written as JSON, which YAML reads
/// without surprises.
fn block(value: &Value, indent: usize) -> String {
    let Value::Object(entries) = value else { return format!("{:indent$}{value}\n", "") };
    let line = |(key, value): (&String, &Value)| {
        let is_plain = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
        let key = if is_plain { key.clone() } else { json!(key).to_string() };
        match value.as_object().filter(|entries| !entries.is_empty()) {
            Some(_) => format!("{:indent$}{key}:\n{}", "", block(value, indent + 2)),
            None => format!("{:indent$}{key}: {value}\n", ""),
        }
    };
    entries.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_joins_its_section_in_the_layout_that_is_there() {
        for (before, after) in [
            ("", "a:\n  b: 1\n"),
            ("# only a comment", "# only a comment\na:\n  b: 1\n"),
            ("x: [a, {a: 2}]\r\n", "x: [a, {a: 2}]\r\na:\r\n  b: 1\r\n"),
            ("a: # né\n    # why\n    c: 2\nz: 3\n", "a: # né\n    b: 1\n    # why\n    c: 2\nz: 3\n"),
            ("x: a\na:\n  #b: 0\nz: 3\n", "x: a\na:\n  b: 1\n  #b: 0\nz: 3\n"),
            ("a:\n  b:\n", "a:\n  b:\n    1\n"),
            ("a: {c: 2}\n", "a: {\"b\":1, c: 2}\n"),
            ("{}", "{\"a\":{\"b\":1}}"),
        ] {
            assert_eq!(insert(before, &["a", "b"], &json!(1)).as_deref(), Some(after), "{before:?}");
        }
    }
}
