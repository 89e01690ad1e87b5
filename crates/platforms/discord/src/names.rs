//! Mentions, which come as tags such as `<@id>`, and the names of roles and channels, which no message gives.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use futures::future::join_all;
use parking_lot::Mutex;
use serenity::all::{ChannelId, GuildId, RoleId, UserId};
use tokio::time::timeout;
use tracing::warn;

use crate::api::Api;
use crate::failure::Failure;
use crate::route::Route;
use crate::wire::{Channel, Role, User};

/// The most roles, and the most channels, that are remembered.
const MAX_NAMES: usize = 10_000;
/// The most channels that one message has looked up.
const MAX_LOOKUPS: usize = 10;
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(1);

pub(crate) struct Names {
    me: UserId,
    roles: Mutex<HashMap<RoleId, Role>>,
    channels: Mutex<HashMap<ChannelId, String>>,
}

impl Names {
    pub fn new(me: UserId) -> Self {
        Self { me, roles: Mutex::default(), channels: Mutex::default() }
    }

    /// Reads a server's roles if one of `wanted` is new. A resumed session is not told of them.
    pub async fn learn_roles(&self, api: &Api, guild_id: GuildId, wanted: &[RoleId]) -> Result<(), Failure> {
        if wanted.iter().all(|id| self.roles.lock().contains_key(id)) {
            return Ok(());
        }
        match api.get::<Vec<Role>>(Route::GuildRoles { guild_id }, &[]).await {
            Ok(roles) => {
                let mut known = self.roles.lock();
                if known.len() >= MAX_NAMES {
                    known.clear();
                }
                known.extend(roles.into_iter().map(|role| (role.id, role)));
            }
            Err(failure) if failure.is_transient() => return Err(failure),
            Err(failure) => warn!("could not tell whether a mentioned role is the bot's: {failure}"),
        }
        Ok(())
    }

    /// Looks up the channels that `text` mentions. One that can't be had keeps its id.
    pub async fn learn_channels(&self, api: &Api, text: &str) {
        let look_up =
            |channel_id| timeout(LOOKUP_TIMEOUT, api.get_once::<Channel>(Route::Channel { channel_id }));
        let found = join_all(self.unknown_channels(text).into_iter().map(look_up)).await;
        let mut known = self.channels.lock();
        if known.len() >= MAX_NAMES {
            known.clear();
        }
        known.extend(found.into_iter().flatten().flatten().filter_map(|it| Some((it.id, it.name?))));
    }

    fn unknown_channels(&self, text: &str) -> HashSet<ChannelId> {
        let known = self.channels.lock();
        let ids = text.split("<#").skip(1).filter_map(|rest| rest.split_once('>')?.0.parse().ok());
        ids.filter(|id| !known.contains_key(id)).take(MAX_LOOKUPS).collect()
    }

    /// Returns whether this is the role that Discord made for the bot. It has the bot's name, so people pick
    /// it in place of the bot.
    pub fn is_own_role(&self, id: RoleId) -> bool {
        self.roles.lock().get(&id).is_some_and(|role| role.tags["bot_id"] == self.me.to_string())
    }

    /// Removes the mentions of the bot, and of its role if that is among `roles`.
    pub fn without_own_mentions(&self, text: &str, roles: &[RoleId]) -> String {
        let own_roles = roles.iter().filter(|&&id| self.is_own_role(id)).map(|id| format!("<@&{id}>"));
        let tags = [format!("<@{}>", self.me), format!("<@!{}>", self.me)].into_iter().chain(own_roles);
        tags.fold(text.to_owned(), |text, tag| text.replace(&format!("{tag} "), "").replace(&tag, ""))
    }

    /// Returns `text` with a name for each tag that has a known one. `users` are those whom it mentions.
    pub fn spell(&self, text: &str, users: &[User]) -> String {
        let mut parts = text.split('<');
        let mut spelled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match part.split_once('>').and_then(|(tag, rest)| Some((self.name_for(tag, users)?, rest))) {
                Some((name, rest)) => spelled.extend([&name, rest]),
                None => spelled.extend(["<", part]),
            }
        }
        spelled.trim().to_owned()
    }

    fn name_for(&self, tag: &str, users: &[User]) -> Option<String> {
        if let Some(id) = tag.strip_prefix("@&") {
            Some(format!("@{}", self.roles.lock().get(&id.parse().ok()?)?.name))
        } else if let Some(id) = tag.strip_prefix('#') {
            Some(format!("#{}", self.channels.lock().get(&id.parse().ok()?)?))
        } else {
            let id: UserId = tag.strip_prefix('@')?.trim_start_matches('!').parse().ok()?;
            Some(format!("@{}", users.iter().find(|user| user.id == id)?.name()))
        }
    }
}
