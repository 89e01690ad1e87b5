//! What a client makes of the bot's events.

use serde_json::Value;

use super::{BOT, string};

/// One of the bot's messages, as its last edit left it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shown {
    pub id: String,
    /// What the HTML shows.
    pub text: String,
    /// What a notification shows.
    pub body: String,
    pub links: Vec<String>,
    pub pings: bool,
    pub is_notice: bool,
    pub thread: Option<String>,
    /// The whole content, if the message is a file.
    pub file: Option<Value>,
    /// The bot's own reactions to it.
    pub reactions: Vec<String>,
}

pub(super) fn shown<'a>(events: impl Iterator<Item = &'a Value>) -> Vec<Shown> {
    let mut messages: Vec<Shown> = Vec::new();
    for event in events.filter(|event| event["sender"] == BOT) {
        let content = &event["content"];
        let relation = &content["m.relates_to"];
        let target = messages.iter_mut().find(|message| relation["event_id"] == message.id);
        match (string(&event["type"]), string(&relation["rel_type"]), target) {
            ("m.room.redaction", ..) => messages.retain(|message| event["redacts"] != message.id),
            ("m.reaction", _, Some(target)) => target.reactions.push(string(&relation["key"]).to_owned()),
            ("m.room.message", "m.replace", Some(target)) => target.fill(&content["m.new_content"]),
            ("m.room.message", kind, _) => {
                let mut message = Shown {
                    id: string(&event["event_id"]).to_owned(),
                    is_notice: content["msgtype"] == "m.notice",
                    thread: (kind == "m.thread").then(|| string(&relation["event_id"]).to_owned()),
                    file: content.get("url").or(content.get("file")).map(|_| content.clone()),
                    ..Shown::default()
                };
                message.fill(content);
                messages.push(message);
            }
            _ => {}
        }
    }
    messages
}

impl Shown {
    fn fill(&mut self, content: &Value) {
        self.body = string(&content["body"]).to_owned();
        self.pings |= match content["m.mentions"].as_object() {
            Some(mentions) => !mentions.is_empty(),
            None => self.body.contains("@room"),
        };
        (self.text, self.links) = match content["formatted_body"].as_str() {
            Some(html) if content["format"] == "org.matrix.custom.html" => render(html),
            _ => (self.body.clone(), Vec::new()),
        };
    }
}

/// Returns the text that a client shows for a message's HTML.
pub fn displayed(html: &str) -> String {
    render(html).0
}

/// Returns the text and the links. It panics on HTML that a client would mend or drop.
fn render(html: &str) -> (String, Vec<String>) {
    let (mut text, mut links, mut open) = (String::new(), Vec::new(), Vec::new());
    let mut parts = html.split('<');
    flow(&mut text, parts.next().unwrap());
    for (tag, words) in parts.map(|part| part.split_once('>').expect("a tag ends")) {
        let (name, attribute) = tag.split_once(' ').unwrap_or((tag, ""));
        match name {
            "br" => text.push('\n'),
            "a" | "b" | "i" | "s" | "code" | "pre" | "blockquote" => open.push(name),
            _ => assert_eq!(name.strip_prefix('/'), Some(open.pop().expect("a known tag")), "{html}"),
        }
        if matches!(name.trim_start_matches('/'), "pre" | "blockquote") && !text.is_empty() {
            text.push('\n');
        }
        links.extend(attribute.strip_prefix("href=").map(|quoted| unescape(quoted.trim_matches('"'))));
        if open.contains(&"pre") { text += words } else { flow(&mut text, words) }
    }
    assert!(open.is_empty(), "{html}");
    (unescape(text.trim_end()), links)
}

/// Appends words as a browser would: white space collapses, and vanishes at the start of a line.
fn flow(text: &mut String, words: &str) {
    for c in words.chars() {
        if !c.is_ascii_whitespace() {
            text.push(c);
        } else if !text.is_empty() && !text.ends_with([' ', '\n']) {
            text.push(' ');
        }
    }
}

fn unescape(html: &str) -> String {
    html.replace("&nbsp;", " ").replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}
