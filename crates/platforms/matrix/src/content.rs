//! The content of the events that the bot sends.

use matrix_sdk::ruma::EventId;
use serde_json::{Value, json};
use tenax_core::file::{Document, image_size};
use tenax_core::inbound::Choice;
use tenax_core::outbound::{Kind, Piece};

/// The character that asks for a symbol's coloured form. Clients differ on whether they add it.
const EMOJI_STYLE: char = '\u{fe0f}';

pub(crate) fn message(piece: &Piece, thread: Option<&EventId>) -> Value {
    // By default a notice makes no notification.
    let msgtype = if piece.silent { "m.notice" } else { "m.text" };
    let content = match piece.kind {
        Kind::Request(approval) => {
            let legend =
                Choice::ALL.map(|choice| format!("{} {}", symbol(choice), choice.label())).join(" · ");
            let mut content = text(msgtype, &format!("{}<br>React with {legend}", piece.text));
            // The message itself tells what a reaction to it means, so that a restart forgets nothing.
            content["tenax.approval"] = approval.to_string().into();
            content
        }
        _ => text(msgtype, &piece.text),
    };
    in_thread(content, thread)
}

/// Returns the content of a file's message, except for where the file is.
pub(crate) fn file(file: &Document, thread: Option<&EventId>) -> Value {
    let size = image_size(&file.content);
    let msgtype = match file.media_type().split_once('/') {
        Some(("image", _)) if size.is_some() => "m.image",
        Some(("audio", _)) => "m.audio",
        Some(("video", "mp4" | "webm")) => "m.video",
        _ => "m.file",
    };
    let mut info = json!({"mimetype": file.media_type(), "size": file.content.len()});
    if let Some((width, height)) = size {
        (info["w"], info["h"]) = (width.into(), height.into());
    }
    let content =
        json!({"msgtype": msgtype, "body": file.name, "filename": file.name, "info": info, "m.mentions": {}});
    in_thread(content, thread)
}

fn in_thread(mut content: Value, thread: Option<&EventId>) -> Value {
    if let Some(root) = thread {
        content["m.relates_to"] = json!({
            "rel_type": "m.thread",
            "event_id": root,
            "is_falling_back": true,
            "m.in_reply_to": {"event_id": root},
        });
    }
    content
}

pub(crate) fn edit(message: &EventId, html: &str) -> Value {
    json!({
        "msgtype": "m.text",
        "body": format!("* {}", plain(html)),
        "m.mentions": {},
        "m.new_content": text("m.text", html),
        "m.relates_to": {"rel_type": "m.replace", "event_id": message},
    })
}

pub(crate) fn reaction(message: &EventId, choice: Choice) -> Value {
    json!({"m.relates_to": {"rel_type": "m.annotation", "event_id": message, "key": symbol(choice)}})
}

pub(crate) fn choice_of(reaction: &str) -> Option<Choice> {
    let reaction = reaction.trim_end_matches(EMOJI_STYLE);
    Choice::ALL.into_iter().find(|choice| symbol(*choice).trim_end_matches(EMOJI_STYLE) == reaction)
}

fn symbol(choice: Choice) -> &'static str {
    match choice {
        Choice::Approve => "✅",
        Choice::Always => "♾️",
        Choice::Deny => "❌",
    }
}

fn text(msgtype: &str, html: &str) -> Value {
    json!({
        "msgtype": msgtype,
        "body": plain(html),
        "format": "org.matrix.custom.html",
        "formatted_body": html,
        // Without this, `@room` or a member's name in the body would notify.
        "m.mentions": {},
    })
}

/// Converts HTML to plain text, for notifications and for clients that show no HTML. It need only undo what
/// Tenax's own markup does.
fn plain(html: &str) -> String {
    let mut parts = html.split('<');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    let mut address = "";
    for (tag, text) in parts.filter_map(|part| part.split_once('>')) {
        match tag {
            "br" => plain.push('\n'),
            "/a" if !plain.ends_with(address) => plain.extend([" (", address, ")"]),
            _ => address = tag.strip_prefix("a href=").map_or(address, |quoted| quoted.trim_matches('"')),
        }
        plain += text;
    }
    plain.replace("&nbsp;", " ").replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_image_that_a_client_can_draw_is_sent_as_one() {
        let sent = |content: &[u8]| file(&Document { name: "a.gif".into(), content: content.into() }, None);
        let image = sent(b"GIF89a\x03\0\x02\0\0\0\0");
        assert_eq!(
            json!([image["msgtype"], image["info"]["w"], image["info"]["h"]]),
            json!(["m.image", 3, 2])
        );
        assert_eq!(sent(b"404 Not Found")["msgtype"], "m.file");
    }
}
