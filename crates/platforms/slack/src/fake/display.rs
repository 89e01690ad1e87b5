//! What a reader sees of a message, by the rules that Slack's clients are known to follow.

use serde_json::Value;

/// One of the bot's messages.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shown {
    pub ts: String,
    /// The text, without its markup and without the characters that take no room.
    pub text: String,
    pub buttons: Vec<String>,
    pub pings: bool,
    /// Where its labelled links lead.
    pub links: Vec<String>,
}

impl Shown {
    pub fn from_mrkdwn(mrkdwn: &str) -> Self {
        let mut shown = Self::default();
        let mut rest = mrkdwn;
        while let Some((prose, fenced)) = rest.split_once("```")
            && let Some((code, after)) = fenced.split_once("```")
        {
            shown.push_prose(prose);
            let code = code.strip_prefix('\n').unwrap_or(code);
            shown.push_text(code.strip_suffix('\n').unwrap_or(code));
            rest = after;
        }
        shown.push_prose(rest);
        shown.text = shown.text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
        shown.text.retain(|c| !matches!(c, '\u{ad}' | '\u{200b}'));
        shown
    }

    /// Returns what a message shows. With blocks, a message's own text serves only for the notification.
    pub(super) fn from_message(message: &Value) -> Self {
        let section = &message["blocks"][0]["text"];
        let mrkdwn = section["text"].as_str().or(message["text"].as_str()).unwrap_or_default();
        let shown = Self::from_mrkdwn(mrkdwn);
        let links_names = section.is_object() && section["verbatim"] != true;
        Self {
            ts: message["ts"].as_str().unwrap_or_default().to_owned(),
            buttons: buttons(message)
                .filter_map(|button| Some(button["text"]["text"].as_str()?.into()))
                .collect(),
            pings: shown.pings || links_names && mrkdwn.contains('@'),
            ..shown
        }
    }

    fn push_prose(&mut self, prose: &str) {
        for line in prose.split_inclusive('\n') {
            let unquoted = line.strip_prefix("> ").or(line.strip_prefix("&gt;"));
            self.push_text(&unstyled(unquoted.unwrap_or(line)));
        }
    }

    /// Appends text, with its mentions and links. Even in code, `<` begins a mention or a link.
    fn push_text(&mut self, mut text: &str) {
        while let Some((before, rest)) = text.split_once('<')
            && let Some((token, after)) = rest.split_once('>')
        {
            let (target, label) = token.split_once('|').unwrap_or((token, token));
            if target.starts_with(['@', '!']) {
                self.pings = true;
            } else {
                self.links.push(target.replace("&amp;", "&"));
            }
            self.text.extend([before, label]);
            text = after;
        }
        self.text += text;
    }
}

pub(super) fn buttons(message: &Value) -> impl Iterator<Item = &Value> {
    let blocks = message["blocks"].as_array().into_iter().flatten();
    blocks.filter_map(|block| block["elements"].as_array()).flatten()
}

/// Returns a text without the marks that make styles. A style is a pair of marks on one line, each between
/// the edge of a word and something visible.
fn unstyled(line: &str) -> String {
    let is_edge = |c: char| c.is_whitespace() || c.is_ascii_punctuation() || c == '\u{200b}';
    let opens = |at: usize| {
        !line[..at].ends_with(|c| !is_edge(c)) && !line[at + 1..].starts_with(char::is_whitespace)
    };
    let closes = |at: usize| {
        !line[..at].ends_with(char::is_whitespace) && !line[at + 1..].starts_with(|c| !is_edge(c))
    };
    let (mut plain, mut copied) = (String::new(), 0);
    for (start, mark) in line.match_indices(['*', '_', '~', '`']) {
        let mut ends = line.match_indices(mark).map(|(end, _)| end);
        if start >= copied
            && opens(start)
            && let Some(end) = ends.find(|&end| end > start + 1 && closes(end))
        {
            let inner = &line[start + 1..end];
            plain += &line[copied..start];
            plain += &if mark == "`" { inner.to_owned() } else { unstyled(inner) };
            copied = end + 1;
        }
    }
    plain + &line[copied..]
}
