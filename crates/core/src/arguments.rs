//! Reading a tool call's arguments as models really write them.

use std::fmt::Display;
use std::str::FromStr;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::text::headline;

/// Parses the arguments of a call to `tool`. A `null` counts as leaving an argument out.
pub fn parse<T: DeserializeOwned>(tool: &str, json: &str) -> Result<T, String> {
    let json = if json.trim().is_empty() { "{}" } else { json };
    let parsed = serde_json::from_str::<Map<String, Value>>(json).and_then(|mut arguments| {
        arguments.retain(|_, value| !value.is_null());
        T::deserialize(Value::Object(arguments))
    });
    parsed.map_err(|error| {
        let cause = headline(&error.to_string(), 300);
        format!("Bad arguments for {tool}: {cause}. Send one JSON object that fits its schema.")
    })
}

/// Reads a number or a boolean, with or without quotes.
pub fn scalar<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(deserializer: D) -> Result<T, D::Error> {
    let text = match Value::deserialize(deserializer)? {
        Value::String(text) => text,
        other => other.to_string(),
    };
    text.trim().to_lowercase().parse().map_err(|cause| Error::custom(format!("`{text}`: {cause}")))
}
