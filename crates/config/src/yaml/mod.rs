//! YAML as a tree that remembers its lines.
//!
//! Scalars stay text until the type that wants them is known, so `"20"` can be a number and `007` a
//! name. Variables are replaced in scalars that are already parsed, so a value can't add structure.

mod deserialize;
mod parse;

pub(crate) use parse::{check_size, parse};

#[derive(Clone)]
pub(crate) struct Node {
    line: usize,
    value: Value,
}

#[derive(Clone)]
enum Value {
    Null,
    Text(String, Origin),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Bare,
    Quoted,
    Variable,
}

#[derive(Clone)]
struct Entry {
    key: String,
    line: usize,
    node: Node,
}

impl Node {
    /// Reads `section: word` at `path` as `section: {key: word}`.
    pub fn expand_shorthand(&mut self, path: &[&str], key: &str) {
        let (Value::Map(entries), [first, rest @ ..]) = (&mut self.value, path) else { return };
        let Some(Entry { line, node, .. }) = entries.iter_mut().find(|entry| entry.key == *first) else {
            return;
        };
        match node.value {
            _ if !rest.is_empty() => node.expand_shorthand(rest, key),
            // Text on a line of its own is a `key:value` that lacks its space.
            Value::Text(..) if node.line == *line => {
                node.value = Value::Map(vec![Entry { key: key.to_owned(), line: *line, node: node.clone() }]);
            }
            _ => {}
        }
    }

    /// Returns the text of every scalar below the keys whose paths are `wanted`.
    pub fn texts(&self, wanted: &dyn Fn(&[&str]) -> bool) -> Vec<String> {
        self.texts_at(&[], wanted)
    }

    fn texts_at(&self, path: &[&str], wanted: &dyn Fn(&[&str]) -> bool) -> Vec<String> {
        let below = |entry: &Entry| entry.node.texts_at(&[path, &[&entry.key]].concat(), wanted);
        match &self.value {
            _ if !wanted(path) => Vec::new(),
            Value::Null => Vec::new(),
            Value::Text(text, _) => vec![text.clone()],
            Value::List(items) => items.iter().flat_map(|item| item.texts_at(path, wanted)).collect(),
            Value::Map(entries) => entries.iter().flat_map(below).collect(),
        }
    }

    /// Returns the node and all its descendants.
    fn all(&self) -> Vec<&Self> {
        let below: Vec<_> = match &self.value {
            Value::Null | Value::Text(..) => Vec::new(),
            Value::List(items) => items.iter().flat_map(Self::all).collect(),
            Value::Map(entries) => entries.iter().flat_map(|entry| entry.node.all()).collect(),
        };
        [vec![self], below].concat()
    }
}

/// Returns as much of a key as an error may show. An odd-looking key may be a secret, or have one stuck to
/// it.
fn redacted_key(key: &str) -> String {
    let fits = |c: &char| c.is_alphabetic() || matches!(c, '_' | '-' | '.');
    let start: String = key.chars().take_while(fits).take(32).collect();
    if start == key { start } else { start + "…" }
}
