//! Deserializing the tree into the settings' types, with errors that never repeat a secret.

use std::fmt::Display;
use std::str::FromStr;

use serde::de::value::{SeqDeserializer, StrDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, Expected, IntoDeserializer, Unexpected, Visitor};
use tenax_core::text::nearest;

use super::{Entry, Node, Origin, Value, redacted_key};
use crate::file::ParseError;

/// The longest value that an error may repeat. One this short is a mistyped word rather than a secret.
const LONGEST_WORD: usize = 11;

impl de::Error for ParseError {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message.to_string())
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Seq => "a list",
            Unexpected::Map => "a section",
            _ => "this value",
        };
        Self::new(format!("it takes {expected}, not {found}"))
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        match expected.to_string() {
            expected if expected.starts_with("a nonzero") => Self::new("it takes a whole number from 1 up"),
            _ => Self::invalid_type(found, expected),
        }
    }

    fn unknown_variant(_: &str, names: &'static [&'static str]) -> Self {
        Self::new(format!("it takes one of {}", names.join(", ")))
    }

    fn unknown_field(key: &str, names: &'static [&'static str]) -> Self {
        let cure = nearest(key, names.iter().copied()).map_or("remove it".to_owned(), |name| {
            format!("did you mean `{name}`? The keys here are {}", names.join(", "))
        });
        Self::new(format!("unknown key `{}`; {cure}", redacted_key(key)))
    }

    fn missing_field(key: &'static str) -> Self {
        Self::new(format!("`{key}` is missing; add it"))
    }

    fn duplicate_field(key: &'static str) -> Self {
        Self::new(format!("`{key}` is set twice, once by its other name; keep one"))
    }
}

impl Node {
    /// Returns whether the node holds nothing. An empty key or section means the same as a missing one.
    fn is_empty(&self) -> bool {
        match &self.value {
            Value::Text(text, _) => text.trim().is_empty(),
            Value::Null => true,
            Value::List(items) => items.iter().all(Self::is_empty),
            Value::Map(entries) => entries.is_empty(),
        }
    }

    fn parsed<T: FromStr>(&self, expected: &str) -> Result<T, ParseError> {
        let Value::Text(text, _) = &self.value else { return Err(self.type_error(expected)) };
        text.trim().to_lowercase().parse().map_err(|_| self.type_error(expected))
    }

    fn type_error(&self, expected: &str) -> ParseError {
        let found = match self.value {
            Value::List(_) => Unexpected::Seq,
            Value::Map(_) => Unexpected::Map,
            Value::Null | Value::Text(..) => Unexpected::Unit,
        };
        de::Error::invalid_type(found, &expected)
    }

    /// Removes possible secrets from an error message. Other crates word their own errors, and some quote the
    /// value.
    fn redact(&self, mut message: String) -> String {
        for node in self.all() {
            if let Value::Text(text, origin) = &node.value
                && !node.is_empty()
                && (text.len() > LONGEST_WORD || *origin == Origin::Variable)
            {
                let text = text.trim();
                for form in [text.to_owned(), text.to_lowercase(), text.escape_debug().to_string()] {
                    message = message
                        .replace(&format!("`{form}`"), "the value")
                        .replace(&format!("\"{form}\""), "…");
                    if form.len() > LONGEST_WORD {
                        message = message.replace(&form, "…");
                    }
                }
            }
        }
        message
    }
}

macro_rules! parsed {
    ($($method:ident => $visit:ident, $expected:literal;)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ParseError> {
            visitor.$visit(self.parsed($expected)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for &Node {
    type Error = ParseError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ParseError> {
        match &self.value {
            Value::Null => visitor.visit_unit(),
            Value::Text(text, Origin::Bare) => match (text.parse::<i64>(), text.parse()) {
                // `+1555` and `007` are ids, which would not survive being numbers.
                (Ok(number), _) if number.to_string() == *text => visitor.visit_i64(number),
                (_, Ok(flag)) => visitor.visit_bool(flag),
                _ => visitor.visit_str(text),
            },
            Value::Text(text, _) => visitor.visit_str(text),
            Value::List(items) => {
                let filled = items.iter().filter(|item| !item.is_empty());
                SeqDeserializer::new(filled).deserialize_any(visitor)
            }
            Value::Map(entries) => visitor.visit_map(Section { entries: entries.iter(), current: None }),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ParseError> {
        let entries = match &self.value {
            Value::Map(entries) => entries.as_slice(),
            Value::Null => &[],
            _ => {
                return Err(self
                    .type_error("lines of `key: value`, with a space after the colon")
                    .at(self.line));
            }
        };
        let entries = entries.iter().filter(|entry| !(entry.node.is_empty() && keys.contains(&&*entry.key)));
        visitor.visit_map(Section { entries, current: None })
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ParseError> {
        let unfilled = self.all().iter().all(|node| node.is_empty() || matches!(node.value, Value::Map(_)));
        if unfilled { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, ParseError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, ParseError> {
        visitor.visit_enum(self.parsed::<String>("one word")?.into_deserializer())
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ParseError> {
        let Value::Text(text, _) = &self.value else { return Err(self.type_error("one value")) };
        visitor.visit_str(text)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ParseError> {
        self.deserialize_str(visitor)
    }

    parsed! {
        deserialize_bool => visit_bool, "true or false";
        deserialize_u16 => visit_u16, "a whole number up to 65535";
        deserialize_u32 => visit_u32, "a whole number, such as 20";
        deserialize_u64 => visit_u64, "a whole number, such as 20";
        deserialize_i64 => visit_i64, "a whole number, such as 20";
        deserialize_f64 => visit_f64, "a number, such as 2.5";
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 u8 f32 char bytes byte_buf unit unit_struct seq tuple tuple_struct map identifier ignored_any
    }
}

impl IntoDeserializer<'_, ParseError> for &Node {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// An iterator over a section's entries for serde, which gives each error its line and its keys.
struct Section<'a, I> {
    entries: I,
    current: Option<&'a Entry>,
}

impl<'de, 'a, I: Iterator<Item = &'a Entry>> de::MapAccess<'de> for Section<'a, I> {
    type Error = ParseError;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, ParseError> {
        self.current = self.entries.next();
        let Some(Entry { key, line, .. }) = self.current else { return Ok(None) };
        seed.deserialize(StrDeserializer::<ParseError>::new(key)).map(Some).map_err(|error| error.at(*line))
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, ParseError> {
        let Entry { key, line, node } = self.current.ok_or_else(|| ParseError::new("a value has no key"))?;
        seed.deserialize(node).map_err(|mut error| {
            if error.line.is_none() {
                error.message = node.redact(error.message);
            }
            error.keys.insert(0, redacted_key(key));
            error.at(*line)
        })
    }
}
