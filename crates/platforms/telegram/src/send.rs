//! Sending, editing and deleting messages, and the typing indicator.

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use teloxide_core::payloads::{DeleteMessage, EditMessageText, SendChatAction, SendMessage};
use teloxide_core::types::{
    ChatAction, InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions, MessageId, ParseMode,
};
use tenax_adapter::{Editor, SendError, Sent, Typing};
use tenax_core::ids::ApprovalId;
use tenax_core::inbound::Choice;
use tenax_core::outbound::{Kind, Piece};
use tracing::warn;

use crate::Telegram;
use crate::address::{Address, SentId};
use crate::api::Api;
use crate::failure::Failure;
use crate::plain::Plain;

/// The phrases of refusals that the same words would not meet without their markup.
const BAD_MARKUP: &[&str] = &["can't parse entities", "entities_too_long", "text is too long"];

/// The options that turn link previews off. A preview would have Telegram fetch whatever address a model
/// wrote.
const NO_PREVIEW: LinkPreviewOptions = LinkPreviewOptions {
    is_disabled: true,
    url: None,
    prefer_small_media: false,
    prefer_large_media: false,
    show_above_text: false,
};

/// The part of a sent message that is needed. Reading all of it could only fail a send that worked.
#[derive(Default, Deserialize)]
pub(crate) struct Receipt {
    message_id: i32,
    date: i64,
}

pub(crate) async fn piece(api: &Api, to: Address, piece: &Piece) -> Result<Sent, Failure> {
    deliver(to, |to| send_to(api, to, piece)).await
}

/// Sends a message, and follows a group that has become a supergroup.
pub(crate) async fn deliver<F>(mut to: Address, send: impl Fn(Address) -> F) -> Result<Sent, Failure>
where
    F: Future<Output = Result<Receipt, Failure>>,
{
    let mut outcome = send(to).await;
    if let Err(Failure::Migrated(supergroup)) = outcome {
        to = supergroup.into();
        outcome = send(to).await;
    }
    let receipt = outcome?;
    Ok(Sent {
        id: SentId { chat: to.chat, message: MessageId(receipt.message_id) }.to_string(),
        at: Timestamp::from_second(receipt.date)
            .ok()
            .filter(|_| receipt.date > 0)
            .unwrap_or_else(Timestamp::now),
    })
}

async fn send_to(api: &Api, to: Address, piece: &Piece) -> Result<Receipt, Failure> {
    let message = SendMessage {
        message_thread_id: to.topic,
        parse_mode: Some(ParseMode::Html),
        link_preview_options: Some(NO_PREVIEW),
        disable_notification: piece.silent.then_some(true),
        reply_markup: match piece.kind {
            Kind::Request(approval) => Some(buttons(approval).into()),
            Kind::Reply | Kind::Notice(_) | Kind::Urgent(_) | Kind::File => None,
        },
        ..SendMessage::new(to.chat, &piece.text)
    };
    match api.call(&message).await {
        Err(failure) if failure.has_phrase(BAD_MARKUP) => {
            warn!("sending a message again as plain text: {failure}");
            let Plain { text, entities } = Plain::from_html(&piece.text);
            api.call(&SendMessage { text, entities, parse_mode: None, ..message }).await
        }
        outcome => outcome,
    }
}

fn buttons(approval: ApprovalId) -> InlineKeyboardMarkup {
    let button =
        |choice: Choice| InlineKeyboardButton::callback(choice.label(), choice.button_value(approval));
    InlineKeyboardMarkup::new([Choice::ALL.map(button)])
}

/// Counts a refusal with `phrase` as success, because there is nothing left to do.
fn done(outcome: Result<IgnoredAny, Failure>, phrase: &str) -> Result<(), SendError> {
    match outcome {
        Err(failure) if !failure.has_phrase(&[phrase]) => Err(failure.into()),
        _ => Ok(()),
    }
}

#[async_trait]
impl Editor for Telegram {
    /// Returns the least time between two previews. Telegram allows about one message a second in a private
    /// chat and 20 a minute in a group.
    fn pace(&self, chat: &str) -> Duration {
        let is_private = chat.parse().is_ok_and(|address: Address| address.chat.0 > 0);
        Duration::from_secs(if is_private { 1 } else { 3 })
    }

    async fn edit(&self, _chat: &str, message: &str, html: &str) -> Result<(), SendError> {
        let SentId { chat, message } = message.parse()?;
        // An edit that names no buttons takes them off.
        let edit = EditMessageText {
            parse_mode: Some(ParseMode::Html),
            link_preview_options: Some(NO_PREVIEW),
            ..EditMessageText::new(chat, message, html)
        };
        let outcome = match self.api.call(&edit).await {
            Err(failure) if failure.has_phrase(BAD_MARKUP) => {
                let Plain { text, entities } = Plain::from_html(html);
                self.api.call(&EditMessageText { text, entities, parse_mode: None, ..edit }).await
            }
            outcome => outcome,
        };
        done(outcome, "message is not modified")
    }

    async fn delete(&self, _chat: &str, message: &str) -> Result<(), SendError> {
        let SentId { chat, message } = message.parse()?;
        done(self.api.call(&DeleteMessage::new(chat, message)).await, "message to delete not found")
    }
}

#[async_trait]
impl Typing for Telegram {
    /// Returns a little less than the 5 s for which the indicator lasts.
    fn renew_every(&self) -> Duration {
        Duration::from_secs(4)
    }

    async fn set(&self, chat: &str, working: bool) -> Result<(), SendError> {
        // No call takes the sign away. The next message does, or time.
        if working {
            let Address { chat, topic } = chat.parse()?;
            let action =
                SendChatAction { message_thread_id: topic, ..SendChatAction::new(chat, ChatAction::Typing) };
            self.api.call::<IgnoredAny, _>(&action).await?;
        }
        Ok(())
    }
}
