//! A piece without its HTML, for when Telegram refuses that.

use teloxide_core::types::MessageEntity;

use crate::FORMAT;

pub(crate) struct Plain {
    pub text: String,
    /// The entities that mark each `@name` as code, since it would notify even in plain text.
    pub entities: Option<Vec<MessageEntity>>,
}

impl Plain {
    /// Converts a piece's HTML. Links' addresses follow the text, as far as there is room.
    pub fn from_html(html: &str) -> Self {
        let mut parts = html.split('<');
        let mut text = unescape(parts.next().unwrap_or_default());
        let mut addresses = Vec::new();
        for part in parts {
            match part.split_once('>') {
                Some((tag, words)) => {
                    addresses
                        .extend(tag.strip_prefix("a href=").map(|quoted| unescape(quoted.trim_matches('"'))));
                    text += &unescape(words);
                }
                None => text.extend(["<", &unescape(part)]),
            }
        }
        for address in addresses {
            if !text.contains(&address) && units(&text) + units(&address) < FORMAT.limit {
                text.extend(["\n", &address]);
            }
        }
        let names = names_as_code(&text);
        Self { text, entities: (!names.is_empty()).then_some(names) }
    }
}

fn names_as_code(text: &str) -> Vec<MessageEntity> {
    let in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let name_at = |(at, _): (usize, &str)| {
        let length = text[at + 1..].chars().take_while(|&c| in_name(c)).count();
        (length > 0 && !text[..at].ends_with(in_name))
            .then(|| MessageEntity::code(units(&text[..at]), length + 1))
    };
    text.match_indices('@').filter_map(name_at).collect()
}

fn unescape(html: &str) -> String {
    html.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&")
}

fn units(text: &str) -> usize {
    text.encode_utf16().count()
}
