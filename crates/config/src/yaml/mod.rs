//! YAML as a tree that remembers its lines.
//!
//! Scalars stay text until the type that wants them is known, so `"20"` can be a number and `007` a
//! name. Variables are replaced in scalars that are already parsed, so a value can't add structure.

mod deserialize;
mod parse;

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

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

    /// Returns a hash of each value at or below `path`, with its keys. Only a map that `is_section` is taken apart.
    pub fn hashes(&self, path: &[&str], is_section: &dyn Fn(&[&str]) -> bool) -> Vec<(Vec<String>, u64)> {
        let below = |entry: &Entry| entry.node.hashes(&[path, &[&entry.key]].concat(), is_section);
        match &self.value {
            Value::Null => Vec::new(),
            Value::Map(entries) if is_section(path) => entries.iter().flat_map(below).collect(),
            _ => vec![(path.iter().map(ToString::to_string).collect(), self.hash())],
        }
    }

    /// Hashes the value, without regard to its lines, its quotes or the order of its keys.
    fn hash(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        std::mem::discriminant(&self.value).hash(&mut hasher);
        match &self.value {
            Value::Null => {}
            Value::Text(text, _) => text.hash(&mut hasher),
            Value::List(items) => items.iter().for_each(|item| hasher.write_u64(item.hash())),
            Value::Map(entries) => {
                BTreeMap::from_iter(entries.iter().map(|entry| (&entry.key, entry.node.hash())))
                    .hash(&mut hasher)
            }
        }
        hasher.finish()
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
