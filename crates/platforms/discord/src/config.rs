//! The `platforms.discord` section, and the variables that stand in for it.

use secrecy::SecretString;
use serde::Deserialize;
use tenax_adapter::{AllowedUsers, ConfigError, Setting, check_api_url};
use tokio::sync::OnceCell;
use url::Url;

use crate::api::{Api, DISCORD_API};
use crate::{Discord, PLATFORM};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DiscordConfig {
    /// The bot token, from the Developer Portal. `DISCORD_BOT_TOKEN` is read if this is missing or empty.
    pub token: Option<SecretString>,
    /// The API's address, in place of `https://discord.com/api/v10`.
    pub api_url: Option<Url>,
    /// The people who are admitted without pairing. `DISCORD_ALLOWED_USERS` adds to these.
    pub allowed_users: AllowedUsers,
    /// The owners, who are admitted too. `DISCORD_OWNERS` adds to these.
    pub owners: AllowedUsers,
}

const TOKEN: &str = "a Discord bot token, which has three parts with dots between them (the application id, \
    public key and client secret have none); at https://discord.com/developers/applications choose the \
    application, Bot and Reset Token, and copy all of it";
/// The longest that a username can be. A longer entry may be a secret in the wrong place.
const LONGEST_NAME: usize = 32;

impl Discord {
    /// Makes the adapter, or returns `None` if there is no token. `variable` reads the environment. Nothing
    /// is dialled yet.
    pub fn from_config(
        config: DiscordConfig,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, ConfigError> {
        let token = Setting::secret(PLATFORM, "token", config.token, "DISCORD_BOT_TOKEN", variable);
        let Some(token) = token.parse_if_given(TOKEN, read_token)? else { return Ok(None) };
        let allowed_users = config.allowed_users.with_variables(
            config.owners,
            PLATFORM,
            &["DISCORD_ALLOWED_USERS"],
            variable,
            check_users,
        )?;
        check_api_url(PLATFORM, config.api_url.as_ref(), DISCORD_API)?;
        let api =
            Api::new(config.api_url.unwrap_or_else(|| DISCORD_API.parse().expect("it is a URL")), token);
        Ok(Some(Self { api, allowed_users, bot: OnceCell::new(), menu: OnceCell::new() }))
    }
}

fn read_token(typed: &str) -> Option<SecretString> {
    let token = typed.strip_prefix("Bot ").unwrap_or(typed);
    let fits = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    let is_part = |part: &str| !part.is_empty() && part.chars().all(fits);
    (token.split('.').count() == 3 && token.split('.').all(is_part)).then(|| token.into())
}

/// Returns whether `id` is a user id. Ids are compared as text, so only Discord's own spelling of one could
/// ever match.
fn is_user_id(id: &str) -> bool {
    id.parse::<u64>().is_ok_and(|number| number.to_string() == id)
}

fn check_users(setting: &str, users: AllowedUsers) -> Result<AllowedUsers, ConfigError> {
    let Some(entry) = users.ids().filter(|id| !is_user_id(id)).min() else { return Ok(users) };
    let found = match entry.len() {
        ..=LONGEST_NAME => format!("`{entry}`"),
        _ => "what looks like a token".to_owned(),
    };
    Err(ConfigError(format!(
        "{setting} holds {found}, but takes only people's numeric ids (a username can pass to someone \
         else); in Discord turn on Settings > Advanced > Developer Mode, right-click the person and choose \
         Copy User ID, or remove the entry, write to the bot and run `tenax pair CODE` with the code that \
         it answers"
    )))
}
