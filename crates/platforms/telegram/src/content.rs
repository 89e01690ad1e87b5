//! All that a message shows, whatever its kind.

use serde_json::Value;
use teloxide_core::types::User;
use tenax_adapter::body::{self, Body, described};
use tenax_adapter::json::{items, text};

use crate::{entities, files, rich};

/// The kinds of content that Telegram shows to people and keeps from bots.
const WITHHELD: [&str; 4] = ["story", "paid_media", "giveaway", "giveaway_winners"];

/// Reads a message, or the `external_reply` of one. It removes the mentions of `me`, and returns whether
/// there were any. The body is empty for a service message, and for a kind that is newer than Tenax.
pub(crate) fn read(message: &Value, me: Option<&User>) -> (Body, bool) {
    let (mut body, names_bot) = match message.get("rich_message") {
        Some(rich) => rich::read(rich, me),
        None => {
            let words = match message["text"].as_str() {
                Some(words) => entities::read(words, &message["entities"], me),
                None => entities::read(text(&message["caption"]), &message["caption_entities"], me),
            };
            (Body::of_words(words.text), words.names_bot)
        }
    };
    let (file, card) = (files::attachment(message), card(message));
    let withheld = WITHHELD.into_iter().find(|kind| message[kind].is_object());
    let is_unknown = message["caption"].is_string() && file.is_none() && card.is_none();
    body.files.extend(file.or(withheld.or(is_unknown.then_some("attachment")).map(files::unreadable)));
    body.extras.extend(card);

    let preview = text(&message["link_preview_options"]["url"]);
    if !body.words.contains(preview) {
        body.extras.push(described("A preview of a link", [preview]));
    }
    let buttons = items(&message["reply_markup"]["inline_keyboard"]).iter().flat_map(items);
    let links = buttons.filter_map(|button| Some(body::link(text(&button["text"]), button["url"].as_str()?)));
    body.extras.extend(links.map(|link| described("A button", [link])));
    (body, names_bot)
}

/// Describes the content that is neither a text nor a file, if there is any.
fn card(message: &Value) -> Option<String> {
    let mut fields = message.as_object()?.iter().filter(|(_, value)| value.is_object());
    fields.find_map(|(kind, it)| {
        let details = |names: &[&str]| names.iter().map(|name| text(&it[name])).collect::<Vec<_>>();
        Some(match kind.as_str() {
            "sticker" => described("A sticker", details(&["emoji"])),
            "venue" => location(it),
            // A venue comes with a location too.
            "location" if message["venue"].is_null() => location(message),
            "contact" => {
                described("A contact", details(&["first_name", "last_name", "phone_number", "vcard"]))
            }
            "poll" => {
                let options = items(&it["options"]).iter().map(|option| text(&option["text"]));
                body::lines([&body::poll(text(&it["question"]), options), text(&it["description"])])
            }
            "checklist" => checklist(it),
            "dice" => described("A throw of a die", [text(&it["emoji"]), &it["value"].to_string()]),
            "game" => described("A game", details(&["title", "description", "text"])),
            "invoice" => described("An invoice", details(&["title", "description"])),
            _ => return None,
        })
    })
}

/// Describes an object that has a `location`, and may have a title and an address.
pub(crate) fn location(place: &Value) -> String {
    let [latitude, longitude] =
        ["latitude", "longitude"].map(|name| format!("{name} {}", place["location"][name]));
    described("A location", [text(&place["title"]), text(&place["address"]), &latitude, &longitude])
}

fn checklist(list: &Value) -> String {
    let tasks = items(&list["tasks"]).iter().map(|task| {
        let mark = if task["completion_date"].as_i64() > Some(0) { 'x' } else { ' ' };
        format!("- [{mark}] {}", entities::read(text(&task["text"]), &task["text_entities"], None).text)
    });
    body::lines([described("A checklist", [text(&list["title"])])].into_iter().chain(tasks))
}
