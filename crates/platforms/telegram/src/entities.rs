//! The parts of a text that Telegram marks: links, and mentions of the bot.

use std::ops::Range;

use serde_json::Value;
use teloxide_core::types::User;
use tenax_adapter::json;

/// A text with its links' addresses written out.
#[derive(Default)]
pub(crate) struct Words {
    pub text: String,
    /// Whether a mention of the bot was removed from it.
    pub names_bot: bool,
}

/// Reads a text with its entities. Mentions of `me` are removed. They are found by the entities, so that the
/// bot's name in code or in an address stays.
pub(crate) fn read(text: &str, entities: &Value, me: Option<&User>) -> Words {
    // Each change replaces a range with an address, or with nothing if the range is a mention.
    let mut changes: Vec<(Range<usize>, Option<&str>)> = Vec::new();
    for entity in json::items(entities) {
        let Some(place) = bytes_of(entity, text) else { continue };
        let (label, address) = (&text[place.clone()], json::text(&entity["url"]));
        if me.is_some_and(|me| is_mention_of(me, entity, label)) {
            changes.push((place, None));
        } else if !address.is_empty() && address != label {
            changes.push((place.end..place.end, Some(address)));
        }
    }
    changes.sort_by_key(|(place, _)| (place.start, place.end));

    let (mut words, mut from) = (Words::default(), 0);
    for (place, address) in changes {
        words.text += text.get(from..place.start).unwrap_or_default();
        let mut rest = &text[place.end.max(from)..];
        match address {
            Some(address) => words.text.extend([" (", address, ")"]),
            None if words.text.is_empty() => rest = rest.trim_start_matches([',', ':']).trim_start(),
            None if words.text.ends_with([' ', '\n']) => rest = rest.strip_prefix(' ').unwrap_or(rest),
            None => {}
        }
        words.names_bot |= address.is_none();
        from = text.len() - rest.len();
    }
    words.text += &text[from..];
    words.text.truncate(words.text.trim_end().len());
    words
}

/// Returns whether an entity, or a span of rich text, mentions `user`. `label` is the text that it shows.
pub(crate) fn is_mention_of(user: &User, entity: &Value, label: &str) -> bool {
    match json::text(&entity["type"]) {
        "mention" => {
            let names = label.strip_prefix('@').zip(user.username.as_deref());
            names.is_some_and(|(written, own)| written.eq_ignore_ascii_case(own))
        }
        "text_mention" => entity["user"]["id"] == user.id.0,
        _ => false,
    }
}

/// Returns the bytes that an entity covers. Entities count UTF-16 units.
fn bytes_of(entity: &Value, text: &str) -> Option<Range<usize>> {
    let byte_at = |target: u64| {
        let mut units = 0;
        text.char_indices().chain([(text.len(), ' ')]).find_map(|(byte, c)| {
            let found = units == target;
            units += c.len_utf16() as u64;
            found.then_some(byte)
        })
    };
    let offset = entity["offset"].as_u64()?;
    Some(byte_at(offset)?..byte_at(offset.checked_add(entity["length"].as_u64()?)?)?)
}
