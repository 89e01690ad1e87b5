//! Telegram's HTML parser, as far as its refusals go.

const TAGS: &str = "a b blockquote code del em i ins pre s span strike strong tg-emoji tg-spoiler u";

/// Returns the text without its markup, or why Telegram would refuse it.
pub fn parse(html: &str) -> Result<String, String> {
    let mut parts = html.split('<');
    let mut text = unescape(parts.next().unwrap_or_default());
    let mut open = Vec::new();
    for part in parts {
        let (tag, words) = part.split_once('>').ok_or("Unclosed start tag")?;
        match tag.split(' ').next().unwrap_or_default() {
            name if TAGS.split(' ').any(|known| known == name) => open.push(name),
            name => match name.strip_prefix('/') {
                Some(name) if open.pop() == Some(name) => {}
                Some(name) => return Err(format!("Unmatched end tag \"{name}\"")),
                None => return Err(format!("Unsupported start tag \"{name}\"")),
            },
        }
        text += &unescape(words);
    }
    match open.pop() {
        Some(name) => Err(format!("Can't find end tag corresponding to start tag \"{name}\"")),
        None => Ok(text),
    }
}

fn unescape(html: &str) -> String {
    html.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&")
}
