//! What a person wrote, and whom they wrote it to.

use jiff::Timestamp;
use serde_json::Value;
use teloxide_core::types::User;
use tenax_adapter::body::{Body, PostParts, described};
use tenax_adapter::json;
use tenax_core::inbound::{Audience, Post, Sender, Thread};

use crate::wire::Message;
use crate::{content, entities, files};

const HELP: &str = "/help";

/// How the names of the fields begin that mark a service message, which nobody wrote.
#[rustfmt::skip]
const SERVICE_FIELDS: &[&str] = &[
    "boost_added", "channel_chat_", "chat_", "checklist_tasks_", "connected_website", "delete_chat_",
    "direct_message_price_", "forum_topic_", "general_forum_", "gift", "giveaway_", "group_chat_", "left_chat_",
    "managed_bot_", "message_auto_delete_", "new_chat_", "paid_message_price_", "passport_data", "pinned_message",
    "poll_option_", "proximity_alert_", "refunded_payment", "successful_payment", "suggested_post_",
    "supergroup_chat_", "unique_gift", "users_shared", "video_chat_", "web_app_data", "write_access_",
];

/// Converts a message for the gateway. It returns `None` for what no person said to this bot: a service
/// message, a bot's or a channel's post, or a command for another bot.
pub(crate) fn read(message: &Message, me: &User) -> Option<Post> {
    let sender = sender(message.from.as_ref().filter(|_| message.sender_chat.is_none())?)?;
    let (fields, origin) = (&message.content, message.content.get("forward_origin"));
    let (mut own, mut named) = content::read(fields, origin.is_none().then_some(me));
    if own.is_empty() && !named {
        if is_service_message(fields) {
            return None;
        }
        own.files.push(files::unreadable("message"));
    }

    let mut quoted = Vec::new();
    if let Some(origin) = origin {
        // A forward is somebody else's words, so it must not be taken for a command or an approval.
        own.extras.push(described("Forwarded from", [author(origin)]));
        quoted.push(std::mem::take(&mut own));
    }
    if let Some((command, bot, arguments)) = addressed_command(&own.words) {
        if bot.eq_ignore_ascii_case(me.username.as_deref().unwrap_or_default()) {
            (own.words, named) = (format!("{command}{arguments}"), true);
        } else if bot.to_ascii_lowercase().ends_with("bot") {
            return None;
        }
    }
    if is_start(&own.words) {
        own.words = HELP.to_owned();
    }

    // In a topic, a message that replies to nothing is given as a reply to the topic's creation.
    let replied_to = fields.get("reply_to_message").filter(|earlier| !is_service_message(earlier));
    let answers_me = replied_to.is_some_and(|earlier| earlier["from"]["id"] == me.id.0);
    // Each part of an album repeats the reply, whose file is wanted once.
    let is_repeat = message.media_group_id.is_some() && own.words.is_empty();
    quoted.extend(
        quote(fields, replied_to).map(|it| if is_repeat { Body::of_words(it.to_text()) } else { it }),
    );

    let thread = Thread::default();
    let PostParts { text, quote, files } = PostParts::new(own, quoted).or_bare_mention(&thread);
    Some(Post {
        id: message.message_id.to_string(),
        sender,
        text,
        quote,
        files,
        thread,
        album: message.media_group_id.clone(),
        audience: match (message.chat.kind == "private", named || answers_me) {
            (true, _) => Audience::Direct,
            (false, true) => Audience::Mention,
            (false, false) => Audience::Group,
        },
        written_at: Timestamp::from_second(message.date).unwrap_or_else(|_| Timestamp::now()),
    })
}

/// Returns the user as a sender, or `None` for a bot, this one included.
pub(crate) fn sender(user: &User) -> Option<Sender> {
    (!user.is_bot).then(|| Sender { id: user.id.to_string(), name: user.full_name() })
}

fn is_service_message(message: &Value) -> bool {
    let mut names = message.as_object().into_iter().flat_map(|fields| fields.keys());
    names.any(|name| SERVICE_FIELDS.iter().any(|start| name.starts_with(start)))
        && content::read(message, None).0.is_empty()
}

/// Returns what a message replies to, be that in its own chat or in another. If the sender chose a part of
/// its text, that part stands for all of it.
fn quote(message: &Value, replied_to: Option<&Value>) -> Option<Body> {
    let earlier = replied_to.or(message.get("external_reply")).or(message.get("reply_to_story"));
    let part = message.get("quote");
    let (mut body, _) = content::read(earlier.or(part)?, None);
    if let Some(part) = part {
        body.words = entities::read(json::text(&part["text"]), &part["entities"], None).text;
    }
    Some(if body.is_empty() { Body::unreadable() } else { body })
}

/// Returns the name of the person, group or channel that a forward came from.
fn author(origin: &Value) -> &str {
    let names = [
        &origin["sender_user"]["first_name"],
        &origin["sender_user_name"],
        &origin["sender_chat"]["title"],
        &origin["chat"]["title"],
    ];
    names.into_iter().find_map(Value::as_str).unwrap_or("someone")
}

/// Splits `/goal@some_bot text` into `/goal`, `some_bot` and ` text`.
fn addressed_command(text: &str) -> Option<(&str, &str, &str)> {
    let (word, arguments) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
    let (command, bot) = word.split_once('@')?;
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    (is_name(command.strip_prefix('/')?) && is_name(bot)).then_some((command, bot, arguments))
}

/// Returns whether the text is what the Start button sends. A `t.me` link may add one word.
fn is_start(text: &str) -> bool {
    let mut words = text.split_whitespace();
    words.next().is_some_and(|word| word.eq_ignore_ascii_case("/start")) && words.nth(1).is_none()
}
