//! Slash commands and button presses, each of which Discord wants answered within 3 s.
//!
//! That answer is only a receipt. What the gateway has to say follows as an ordinary message, which
//! needs no token that expires.

use reqwest::Method;
use serde::de::IgnoredAny;
use serenity::all::{
    CreateInteractionResponse, CreateInteractionResponseMessage, InteractionType, Permissions,
};
use tenax_adapter::AllowedUsers;
use tenax_core::inbound::{Audience, Choice, Event, Post, Thread};
use tracing::debug;

use crate::api::Api;
use crate::bot::TEXT_OPTION;
use crate::route::Route;
use crate::wire::{Argument, Interaction};
use crate::{send, snowflake};

/// The line that tells a stranger how to pair. The adapter does not know who has paired, so everyone
/// outside `allowed_users` gets this.
const PAIRING_HINT: &str = "\n-# No answer? Send me a direct message to get a pairing code.";

pub(crate) fn event(interaction: &Interaction) -> Option<Event> {
    let (sender, data) = (interaction.user()?.sender()?, &interaction.data);
    match interaction.kind {
        InteractionType::Command => Some(Event::Message(Post {
            id: interaction.id.to_string(),
            sender,
            text: as_typed(data.name.as_ref()?, &data.options),
            quote: None,
            files: Vec::new(),
            thread: Thread::default(),
            album: None,
            audience: if interaction.guild_id.is_some() { Audience::Mention } else { Audience::Direct },
            written_at: snowflake::time_of(interaction.id.get()),
        })),
        InteractionType::Component => {
            let (choice, approval) = Choice::from_button_value(data.custom_id.as_ref()?)?;
            Some(Event::Press { sender, approval, choice })
        }
        _ => None,
    }
}

/// Writes a slash command as a person would type it: its text, and then a `name: value` line for each
/// other option. Discord lists the options in the order in which they were filled in.
fn as_typed(command: &str, options: &[Argument]) -> String {
    let (mut first_line, mut labelled_lines) = (format!("/{command}"), String::new());
    for Argument { name, value } in options {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match value.trim() {
            "" => {}
            text if name == TEXT_OPTION => first_line.extend([" ", text]),
            value => labelled_lines.extend(["\n", name, ": ", value]),
        }
    }
    first_line + &labelled_lines
}

pub(crate) fn receipt(interaction: &Interaction, allowed: &AllowedUsers) -> CreateInteractionResponse {
    if interaction.kind != InteractionType::Command {
        // The buttons stay, as the press may be a stranger's. The gateway edits an answered request.
        return CreateInteractionResponse::Acknowledge;
    }
    let is_listed = interaction.user().is_some_and(|user| allowed.contains(&user.id.to_string()));
    let text = match missing_permissions(interaction) {
        Some(missing) => format!(
            "Received, but I can't answer here. Under Edit Channel > Permissions, allow me {missing}."
        ),
        None if is_listed || interaction.guild_id.is_none() => "Received.".to_owned(),
        None => format!("Received.{PAIRING_HINT}"),
    };
    let message = CreateInteractionResponseMessage::new().content(text).allowed_mentions(send::no_mentions());
    CreateInteractionResponse::Message(message.ephemeral(true))
}

/// Sends an interaction's receipt. Failing is no fault: the event is stored, and one that is replayed after
/// a gap is past answering.
pub(crate) async fn answer(api: Api, interaction: Interaction, receipt: CreateInteractionResponse) {
    let route = Route::InteractionResponse { interaction_id: interaction.id, token: &interaction.token };
    if let Err(failure) = api.submit::<IgnoredAny>(Method::POST, route, &receipt).await {
        debug!("an interaction was not acknowledged: {failure}");
    }
}

/// Returns the permissions that the bot lacks for an answer, by their names in Discord's settings. Slash
/// commands arrive even from where the bot can't write.
fn missing_permissions(interaction: &Interaction) -> Option<String> {
    let granted = interaction.guild_id.and(interaction.app_permissions)?;
    let to_write = match interaction.channel.thread_parent() {
        Some(_) => (Permissions::SEND_MESSAGES_IN_THREADS, "Send Messages in Threads"),
        None => (Permissions::SEND_MESSAGES, "Send Messages"),
    };
    let needed = [(Permissions::VIEW_CHANNEL, "View Channel"), to_write].into_iter();
    let missing: Vec<_> = needed.filter(|(bit, _)| !granted.contains(*bit)).map(|(_, name)| name).collect();
    (!missing.is_empty()).then(|| missing.join(" and "))
}
