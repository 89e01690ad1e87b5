//! A verified body as data, and its values by their dotted paths.

use std::collections::BTreeMap;

use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use tenax_adapter::json::repair;
use url::form_urlencoded;

use crate::refusal::Refusal;
use crate::tree::Json;

/// The most values in a body. It bounds the memory of the parsed body, and the time that a template takes.
const MAX_VALUES: usize = 500_000;
const TOO_MANY_VALUES: Refusal = Refusal::TooLarge("the body has over 500,000 values; send less");
/// The most values that a wait can ask about. They are stored with every signal.
const MAX_FIELDS: usize = 2000;
const LONGEST_PATH_OR_VALUE: usize = 256;

/// Parses a body, JSON or a form, into an object or an array.
pub(crate) fn parse(headers: &HeaderMap, body: &[u8]) -> Result<Json, Refusal> {
    let text = str::from_utf8(body).map_err(|_| bad("it is not UTF-8"))?.trim_start_matches('\u{feff}');
    let media_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    let says_form =
        media_type.is_some_and(|name| name.trim().eq_ignore_ascii_case("application/x-www-form-urlencoded"));
    // `curl -d` calls whatever it sends a form.
    if says_form && text.contains('=') && !text.trim_start().starts_with(['{', '[']) {
        form(text)
    } else {
        json(text)
    }
}

fn form(text: &str) -> Result<Json, Refusal> {
    if text.split('&').nth(MAX_VALUES).is_some() {
        return Err(TOO_MANY_VALUES);
    }
    let fields = form_urlencoded::parse(text.as_bytes());
    match &fields.take(2).collect::<Vec<_>>()[..] {
        // GitHub's way to send JSON as a form.
        [(name, text)] if name == "payload" => json(text),
        _ => Ok(Json::from_pairs(fields)),
    }
}

fn json(text: &str) -> Result<Json, Refusal> {
    if count_values(text) > MAX_VALUES {
        return Err(TOO_MANY_VALUES);
    }
    let payload = Json::parse(&repair(text.as_bytes())).map_err(bad)?;
    payload.is_container().then_some(payload).ok_or_else(|| bad("it is a lone value"))
}

/// Counts the values in JSON without building them. One follows each comma and opening bracket that is not
/// in a string.
fn count_values(json: &str) -> usize {
    let (mut count, mut in_string, mut bytes) = (0, false, json.bytes());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' if !in_string => count += 1,
            _ => {}
        }
    }
    count
}

fn bad(why: impl std::fmt::Display) -> Refusal {
    Refusal::BadBody(format!(
        "the body can't be read ({why}); send a JSON object or array, nested under 128 deep, or a \
         URL-encoded form"
    ))
}

/// Returns whether any value at a path such as `commits.0.id` is `wanted`. A `*` in the path stands for
/// every item of an array.
pub(crate) fn any_at(value: &Json, path: &[&str], wanted: &impl Fn(&str) -> bool) -> bool {
    let Some((&name, rest)) = path.split_first() else { return value.as_text().is_some_and(wanted) };
    let holds = |child: Json| any_at(&child, rest, wanted);
    match name {
        "*" if value.is_array() => (0..).map_while(|index| value.child(index)).any(holds),
        _ if value.is_array() => name.parse().ok().and_then(|index| value.child(index)).is_some_and(holds),
        _ => value.member(name).is_some_and(holds),
    }
}

/// Returns the short values by their paths. Where there are too many, the deepest are left out.
pub(crate) fn fields(payload: &Json) -> BTreeMap<String, String> {
    let mut fields = BTreeMap::new();
    // The containers in the order in which they are visited. Their paths could dwarf the body, so each
    // holds only the way to its parent.
    let mut containers = vec![Container { value: payload.clone(), parent: 0, position: 0, path_bytes: 0 }];
    let mut visited = 0;
    while let Some(Container { value, path_bytes, .. }) = containers.get(visited).cloned() {
        for (position, child) in (0..).map_while(|position| Some((position, value.child(position)?))) {
            let (parent, path_bytes) = (visited as u32, path_bytes as usize + value.name_of(position).len());
            match child.as_text() {
                _ if fields.len() == MAX_FIELDS => return fields,
                _ if path_bytes > LONGEST_PATH_OR_VALUE => {}
                Some(text) if text.len() > LONGEST_PATH_OR_VALUE => {}
                Some(text) => drop(fields.insert(path(&containers, visited, position), text.to_owned())),
                None if child.child(0).is_some() => {
                    let (position, path_bytes) = (position as u32, path_bytes as u32 + 1);
                    containers.push(Container { value: child, parent, position, path_bytes });
                }
                None => {}
            }
        }
        visited += 1;
    }
    fields
}

/// An array or an object that [`fields`] has met.
#[derive(Clone)]
struct Container {
    value: Json,
    /// The parent's index in the list of containers.
    parent: u32,
    /// The position among the parent's children.
    position: u32,
    /// The length of the path, with its closing dot.
    path_bytes: u32,
}

/// Returns the dotted path of a child of the container at `index`.
fn path(containers: &[Container], index: usize, child: usize) -> String {
    let Container { value, parent, position, .. } = &containers[index];
    let prefix =
        if index == 0 { String::new() } else { path(containers, *parent as usize, *position as usize) + "." };
    prefix + &value.name_of(child)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn punctuation_in_a_string_is_no_value() {
        assert_eq!(count_values(r#"{"a,": "[\",\\", "b": [1, 2]}"#), 4);
    }

    #[test]
    fn a_long_array_does_not_crowd_out_a_shallow_field() {
        let payload = json!({ "steps": vec![[1]; 5000], "log": "x".repeat(257), "run": { "ok": true } });
        let fields = fields(&Json::parse(&payload.to_string()).unwrap());
        assert_eq!((fields.len(), fields.get("log")), (MAX_FIELDS, None));
        assert_eq!((&*fields["run.ok"], &*fields["steps.0.0"]), ("true", "1"));
    }
}
