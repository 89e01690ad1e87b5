//! JSON in a compact form.
//!
//! A `serde_json::Value` of small objects takes about fifty times the memory of its text, and a
//! template's copy of it as much again. Here all values lie in three buffers, at 12 bytes for an item
//! and 20 for a member, and templates read them in place.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};
use std::ops::Range;
use std::sync::Arc;

use minijinja::value::{Enumerator, Object, ObjectRepr, Value};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

/// A JSON value. A clone, and each value within it, shares its buffers.
#[derive(Clone, Debug)]
pub(crate) struct Json {
    buffers: Arc<Buffers>,
    node: Node,
}

#[derive(Debug, Default)]
struct Buffers {
    /// All strings, names and numbers, one after another.
    text: String,
    items: Vec<Node>,
    /// The members of all objects. Each object's lie together, sorted by name.
    members: Vec<(Span, Node)>,
}

#[derive(Clone, Copy, Debug)]
enum Node {
    Null,
    Bool(bool),
    Number(Span),
    String(Span),
    Array(Span),
    Object(Span),
}

/// A range in one of the buffers. A body has at most 25 MB, so 32 bits are plenty.
#[derive(Clone, Copy, Debug)]
struct Span(u32, u32);

impl Span {
    fn new(range: Range<usize>) -> Self {
        Self(range.start as u32, range.end as u32)
    }

    fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

impl Json {
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        let (mut builder, mut parser) = (Builder::default(), serde_json::Deserializer::from_str(text));
        let node = (&mut builder).deserialize(&mut parser)?;
        parser.end()?;
        Ok(Self { buffers: Arc::new(builder.buffers), node })
    }

    /// Makes an object of strings.
    pub fn from_pairs(pairs: impl Iterator<Item = (impl Display, impl Display)>) -> Self {
        let mut builder = Builder::default();
        for (name, value) in pairs {
            let member = (builder.write(name), Node::String(builder.write(value)));
            builder.open_members.push(member);
        }
        let node = builder.close_object(0);
        Self { buffers: Arc::new(builder.buffers), node }
    }

    pub fn is_array(&self) -> bool {
        matches!(self.node, Node::Array(_))
    }

    pub fn is_container(&self) -> bool {
        matches!(self.node, Node::Array(_) | Node::Object(_))
    }

    /// Returns a string, number or boolean as it would be typed in a filter or a wait.
    pub fn as_text(&self) -> Option<&str> {
        match self.node {
            Node::String(span) | Node::Number(span) => Some(&self.buffers.text[span.range()]),
            Node::Bool(value) => Some(if value { "true" } else { "false" }),
            Node::Null | Node::Array(_) | Node::Object(_) => None,
        }
    }

    /// Returns the member `name`, if it is a string.
    pub fn string(&self, name: &str) -> Option<&str> {
        let Node::String(span) = self.member(name)?.node else { return None };
        Some(&self.buffers.text[span.range()])
    }

    pub fn member(&self, name: &str) -> Option<Self> {
        let members = self.members();
        let index = members.binary_search_by_key(&name, |(name, _)| &self.buffers.text[name.range()]).ok()?;
        Some(self.with(members[index].1))
    }

    /// Returns an array's item, or an object's member, by its position.
    pub fn child(&self, position: usize) -> Option<Self> {
        let member = || self.members().get(position).map(|(_, node)| node);
        self.items().get(position).or_else(member).map(|&node| self.with(node))
    }

    /// Returns the name of the child at a position. An item is named by its index.
    pub fn name_of(&self, position: usize) -> Cow<'_, str> {
        match self.members().get(position) {
            Some((name, _)) => self.buffers.text[name.range()].into(),
            None => position.to_string().into(),
        }
    }

    /// Returns the value as a template sees it.
    pub fn to_template_value(&self) -> Value {
        let text = self.as_text().unwrap_or_default();
        match self.node {
            Node::Null => Value::from(()),
            Node::Bool(value) => value.into(),
            Node::String(_) => text.into(),
            Node::Number(_) => (text.parse::<i64>().map(Value::from))
                .or_else(|_| text.parse::<u64>().map(Value::from))
                .unwrap_or_else(|_| text.parse::<f64>().ok().into()),
            Node::Array(_) | Node::Object(_) => Value::from_object(self.clone()),
        }
    }

    fn items(&self) -> &[Node] {
        if let Node::Array(span) = self.node { &self.buffers.items[span.range()] } else { &[] }
    }

    fn members(&self) -> &[(Span, Node)] {
        if let Node::Object(span) = self.node { &self.buffers.members[span.range()] } else { &[] }
    }

    fn with(&self, node: Node) -> Self {
        Self { buffers: self.buffers.clone(), node }
    }
}

impl Object for Json {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        if self.is_array() { ObjectRepr::Seq } else { ObjectRepr::Map }
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let child = if self.is_array() { self.child(key.as_usize()?) } else { self.member(key.as_str()?) };
        Some(child?.to_template_value())
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        if self.is_array() {
            return Enumerator::Seq(self.items().len());
        }
        let object = self.clone();
        let name = move |index: usize| Value::from(&*object.name_of(index));
        Enumerator::RevIter(Box::new((0..self.members().len()).map(name)))
    }
}

/// The parser's visitor, which fills the buffers. A container's children wait on a stack until it closes,
/// so that they end up side by side.
#[derive(Default)]
struct Builder {
    buffers: Buffers,
    open_items: Vec<Node>,
    open_members: Vec<(Span, Node)>,
}

impl Builder {
    fn write(&mut self, text: impl Display) -> Span {
        let start = self.buffers.text.len();
        write!(self.buffers.text, "{text}").expect("a string takes any text");
        Span::new(start..self.buffers.text.len())
    }

    /// Makes an object of the open members from `first` on. Of those with the same name, the last counts.
    fn close_object(&mut self, first: usize) -> Node {
        let Buffers { text, members, .. } = &mut self.buffers;
        let name = |(name, _): &(Span, Node)| &text[name.range()];
        self.open_members[first..].sort_by_key(name);
        let start = members.len();
        members
            .extend(self.open_members[first..].chunk_by(|a, b| name(a) == name(b)).filter_map(<[_]>::last));
        self.open_members.truncate(first);
        Node::Object(Span::new(start..members.len()))
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Node, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Builder {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Node, E> {
        Ok(Node::Bool(value))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Node, E> {
        Ok(Node::Number(self.write(number)))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Node, E> {
        Ok(Node::Number(self.write(number)))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Node, E> {
        Ok(Node::Number(self.write(serde_json::Value::from(number))))
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        Ok(Node::String(self.write(text)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        let first = self.open_items.len();
        while let Some(item) = items.next_element_seed(&mut *self)? {
            self.open_items.push(item);
        }
        let start = self.buffers.items.len();
        self.buffers.items.extend(self.open_items.drain(first..));
        Ok(Node::Array(Span::new(start..self.buffers.items.len())))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Node, A::Error> {
        let first = self.open_members.len();
        while let Some(Node::String(name)) = members.next_key_seed(&mut *self)? {
            let value = members.next_value_seed(&mut *self)?;
            self.open_members.push((name, value));
        }
        Ok(self.close_object(first))
    }
}

#[cfg(test)]
mod tests {
    use minijinja::value::Serde;
    use minijinja::{Environment, context};

    use super::*;

    #[test]
    fn a_template_sees_what_it_would_see_of_serde_jsons_value() {
        let text = r#"{"z": [1, -2, 3.0, 1e40, 18446744073709551615], "a": {"y": null, "x": [{"k": 2}, {"k": 1}]},
                       "twice": 1, "é\n": "\u00e9", "twice": true, "none": {}, "": []}"#;
        let plain = Value::from(Serde(text.parse::<serde_json::Value>().unwrap()));
        let compact = Json::parse(text).unwrap().to_template_value();
        for source in [
            "{{ v }} {{ v | tojson }} {{ v | length }} {{ v | list }} {{ v | reverse | list }} {{ v | dictsort }}",
            "{{ v.z[-1] }} {{ v.z[1:3] }} {{ v.z[0] + v.z[2] }} {{ v.z | last }} {{ v.z[9] is defined }} {{ v.z.a }}",
            "{{ v.a.x | sort(attribute='k') | map(attribute='k') | join(',') }} {{ 'y' in v.a }} {{ -2 in v.z }}",
            "{{ v.twice }} {{ not v.none }} {{ v.a.y is none }} {{ v.a.x[1] == {'k': 1} }} {{ v.a is mapping }}",
        ] {
            let render =
                |v: &Value| Environment::new().render_str(source, context! { v => v.clone() }).unwrap();
            assert_eq!(render(&compact), render(&plain));
        }
    }

    #[test]
    fn small_objects_take_under_five_times_the_memory_of_their_text() {
        let text = format!("[{}0]", r#"{"k":1},"#.repeat(10_000));
        let buffers = Json::parse(&text).unwrap().buffers;
        let bytes = buffers.text.len() + size_of_val(&buffers.items[..]) + size_of_val(&buffers.members[..]);
        assert!(bytes < 5 * text.len(), "{bytes}");
    }
}
