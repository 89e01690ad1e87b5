//! Sending, editing and deleting messages, and the typing indicator.

use std::time::Duration;

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use serenity::all::{
    ButtonStyle, CreateActionRow, CreateAllowedMentions, CreateButton, CreateMessage, EditMessage,
    MessageFlags, MessageId, Nonce,
};
use tenax_adapter::{Editor, SendError, Sent, Typing};
use tenax_core::ids::ApprovalId;
use tenax_core::inbound::Choice;
use tenax_core::outbound::{Kind, Piece};

use crate::address::Address;
use crate::api::Api;
use crate::failure::{Failure, UNKNOWN_MESSAGE};
use crate::route::Route;
use crate::{Discord, snowflake};

/// The part of a sent message that is needed. Reading all of it could only fail a send that worked.
#[derive(Deserialize)]
pub(crate) struct Receipt {
    id: MessageId,
}

impl From<Receipt> for Sent {
    fn from(Receipt { id }: Receipt) -> Self {
        Self { id: id.to_string(), at: snowflake::time_of(id.get()) }
    }
}

pub(crate) async fn piece(api: &Api, to: Address, piece: &Piece) -> Result<Sent, Failure> {
    let route = Route::ChannelMessages { channel_id: to.channel };
    Ok(api.submit::<Receipt>(Method::POST, route, &message_options(piece).content(&piece.text)).await?.into())
}

/// Returns a message without its text or file.
pub(crate) fn message_options(piece: &Piece) -> CreateMessage {
    // A preview would have Discord fetch whatever address a model wrote.
    let mut flags = MessageFlags::SUPPRESS_EMBEDS;
    flags.set(MessageFlags::SUPPRESS_NOTIFICATIONS, piece.silent);
    CreateMessage::new()
        .flags(flags)
        .allowed_mentions(no_mentions())
        // For a few minutes Discord answers a repeat with the message that it already has.
        .nonce(Nonce::String(piece.id.to_string()))
        .enforce_nonce(true)
        .components(match piece.kind {
            Kind::Request(approval) => vec![buttons(approval)],
            Kind::Reply | Kind::Notice(_) | Kind::Urgent(_) | Kind::File => Vec::new(),
        })
}

/// Returns the setting that allows no mentions. Without it, every send and every edit notifies whomever its
/// text names.
pub(crate) fn no_mentions() -> CreateAllowedMentions {
    CreateAllowedMentions::new()
}

fn buttons(approval: ApprovalId) -> CreateActionRow {
    let button = |choice: Choice| {
        CreateButton::new(choice.button_value(approval)).label(choice.label()).style(match choice {
            Choice::Approve => ButtonStyle::Success,
            Choice::Always => ButtonStyle::Secondary,
            Choice::Deny => ButtonStyle::Danger,
        })
    };
    CreateActionRow::Buttons(Choice::ALL.map(button).into())
}

fn route_to(chat: &str, message: &str) -> Result<Route<'static>, SendError> {
    let unreadable = |_| SendError::Permanent(format!("`{message}` is not a message sent on Discord"));
    let channel_id = chat.parse::<Address>()?.channel;
    Ok(Route::ChannelMessage { channel_id, message_id: message.parse().map_err(unreadable)? })
}

#[async_trait]
impl Editor for Discord {
    /// Returns 1.5 s. A channel takes about five writes in 5 s, and previews must leave room for the reply.
    fn pace(&self, _chat: &str) -> Duration {
        Duration::from_millis(1500)
    }

    async fn edit(&self, chat: &str, message: &str, text: &str) -> Result<(), SendError> {
        let edit = EditMessage::new().content(text).allowed_mentions(no_mentions()).components(Vec::new());
        self.api.submit::<IgnoredAny>(Method::PATCH, route_to(chat, message)?, &edit).await?;
        Ok(())
    }

    async fn delete(&self, chat: &str, message: &str) -> Result<(), SendError> {
        match self.api.delete(route_to(chat, message)?).await {
            Err(failure) if !failure.has_code(UNKNOWN_MESSAGE) => Err(failure.into()),
            _ => Ok(()),
        }
    }
}

#[async_trait]
impl Typing for Discord {
    /// Returns a little less than the 10 s for which the indicator lasts.
    fn renew_every(&self) -> Duration {
        Duration::from_secs(8)
    }

    async fn set(&self, chat: &str, working: bool) -> Result<(), SendError> {
        // No call takes the sign away. The next message does, or time.
        if working {
            let route = Route::ChannelTyping { channel_id: chat.parse::<Address>()?.channel };
            self.api.submit::<IgnoredAny>(Method::POST, route, &json!({})).await?;
        }
        Ok(())
    }
}
