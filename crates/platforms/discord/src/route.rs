//! The resources of Discord's HTTP API that Tenax uses.
//!
//! serenity has these too, but only together with its own HTTP client and a second TLS stack.

use serenity::all::{ApplicationId, ChannelId, GuildId, InteractionId, MessageId};

#[derive(Clone, Copy)]
pub(crate) enum Route<'a> {
    Channel { channel_id: ChannelId },
    ChannelMessage { channel_id: ChannelId, message_id: MessageId },
    ChannelMessages { channel_id: ChannelId },
    ChannelTyping { channel_id: ChannelId },
    Commands { application_id: ApplicationId },
    CurrentApplication,
    CurrentUser,
    Gateway,
    GuildRoles { guild_id: GuildId },
    InteractionResponse { interaction_id: InteractionId, token: &'a str },
}

impl Route<'_> {
    /// Returns its path below the API's address.
    pub fn path(self) -> String {
        match self {
            Self::Channel { channel_id } => format!("channels/{channel_id}"),
            Self::ChannelMessage { channel_id, message_id } => {
                format!("channels/{channel_id}/messages/{message_id}")
            }
            Self::ChannelMessages { channel_id } => format!("channels/{channel_id}/messages"),
            Self::ChannelTyping { channel_id } => format!("channels/{channel_id}/typing"),
            Self::Commands { application_id } => format!("applications/{application_id}/commands"),
            Self::CurrentApplication => "oauth2/applications/@me".into(),
            Self::CurrentUser => "users/@me".into(),
            Self::Gateway => "gateway/bot".into(),
            Self::GuildRoles { guild_id } => format!("guilds/{guild_id}/roles"),
            Self::InteractionResponse { interaction_id, token } => {
                format!("interactions/{interaction_id}/{token}/callback")
            }
        }
    }
}
