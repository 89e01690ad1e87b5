//! Values in Hermes's files, which people have typed in many ways.

use serde_json::Value;

/// Returns a string or a number as text, unless it is blank. NUL is removed, because PostgreSQL refuses it.
pub fn text(value: &Value) -> Option<String> {
    let text = match value {
        Value::String(text) => text.replace('\0', "").trim().to_owned(),
        Value::Number(number) => number.to_string(),
        _ => return None,
    };
    Some(text).filter(|text| !text.is_empty())
}

/// Reads a list, a single item or null as a list.
pub fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        item => std::slice::from_ref(item),
    }
}

/// Returns whether a switch is explicitly set to off.
pub fn is_off(switch: &Value) -> bool {
    let word = text(switch).unwrap_or_else(|| switch.to_string());
    ["false", "off", "no", "0"].contains(&word.to_lowercase().as_str())
}
