//! The `platforms.telegram` section, and the variables that stand in for it.

use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use tenax_adapter::{AllowedUsers, ConfigError, Setting, check_api_url};
use tokio::sync::OnceCell;
use url::Url;

use crate::api::Api;
use crate::receiving::HEARTBEAT;
use crate::webhook::{self, Webhook};
use crate::{PLATFORM, Telegram};

const TOKEN: &str = "a Telegram bot token, which looks like 123456789:AAH3k…; send /mybots to @BotFather, \
    choose the bot and API Token, and copy all of it";
const WEBHOOK_URL: &str = "an https address; write it like https://bot.example.com, or leave it out to poll";
const WEBHOOK_SECRET: &str = "up to 256 letters, digits, - and _; mend it, or leave it out to have one made";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TelegramConfig {
    /// The bot token, from @BotFather. `TELEGRAM_BOT_TOKEN` is read if this is missing or empty.
    pub token: Option<SecretString>,
    /// A Bot API server other than Telegram's own.
    pub api_url: Option<Url>,
    /// The people who are admitted without pairing. `TELEGRAM_ALLOWED_USERS` adds to these.
    pub allowed_users: AllowedUsers,
    /// The owners, who are admitted too. `TELEGRAM_OWNERS` adds to these.
    pub owners: AllowedUsers,
    /// The public address to which Telegram posts updates. Without it or `TELEGRAM_WEBHOOK_URL`,
    /// Tenax polls.
    pub webhook_url: Option<Url>,
    /// The secret that Telegram sends with each update. Without it or `TELEGRAM_WEBHOOK_SECRET`, one is
    /// derived from the token.
    pub webhook_secret: Option<SecretString>,
}

impl Telegram {
    /// Makes the adapter, or returns `None` if there is no token. `variable` reads the environment. Nothing
    /// is dialled yet.
    pub fn from_config(
        config: TelegramConfig,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, ConfigError> {
        let token = Setting::secret(PLATFORM, "token", config.token.clone(), "TELEGRAM_BOT_TOKEN", variable);
        let token = token.parse_if_given(TOKEN, |it| is_token(it).then(|| SecretString::from(it)))?;
        let Some(token) = token.as_ref().map(ExposeSecret::expose_secret) else { return Ok(None) };
        let webhook = read_webhook(&config, token, variable)?;
        let allowed_users = config.allowed_users.with_variables(
            config.owners,
            PLATFORM,
            &["TELEGRAM_ALLOWED_USERS"],
            variable,
            check_users,
        )?;
        check_api_url(PLATFORM, config.api_url.as_ref(), "http://localhost:8081")?;
        let api = Api::new(config.api_url.as_ref(), token);
        Ok(Some(Self { api, allowed_users, webhook, heartbeat: HEARTBEAT, me: OnceCell::new() }))
    }
}

fn read_webhook(
    config: &TelegramConfig,
    token: &str,
    variable: &dyn Fn(&str) -> Option<String>,
) -> Result<Option<Webhook>, ConfigError> {
    // A Bot API server of one's own may call without TLS.
    let can_be_called =
        |url: &Url| url.scheme() == "https" || config.api_url.is_some() && url.scheme() == "http";
    let url = config.webhook_url.as_ref().map(Url::to_string);
    let url = Setting::read(PLATFORM, "webhook_url", url, "TELEGRAM_WEBHOOK_URL", variable)
        .parse_if_given(WEBHOOK_URL, |url| Url::parse(url).ok().filter(can_be_called))?;
    let Some(mut url) = url else { return Ok(None) };
    if url.path() == "/" {
        url.set_path(webhook::PATH);
    }

    let secret = config.webhook_secret.clone();
    let secret = Setting::secret(PLATFORM, "webhook_secret", secret, "TELEGRAM_WEBHOOK_SECRET", variable)
        .parse_if_given(WEBHOOK_SECRET, |it| is_secret(it).then(|| it.into()))?
        .unwrap_or_else(|| webhook::digest(&format!("webhook secret of {token}")).into());
    Ok(Some(Webhook { url, secret }))
}

fn is_token(token: &str) -> bool {
    token.split_once(':').is_some_and(|(bot, secret)| is_user_id(bot) && is_secret(secret))
}

fn is_secret(secret: &str) -> bool {
    let fits = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    (1..=256).contains(&secret.len()) && secret.chars().all(fits)
}

/// Returns whether `id` is a user id. Ids are compared as text, so only Telegram's own spelling of one
/// could ever match.
fn is_user_id(id: &str) -> bool {
    id.parse::<u64>().is_ok_and(|number| number.to_string() == id)
}

fn check_users(setting: &str, users: AllowedUsers) -> Result<AllowedUsers, ConfigError> {
    let Some(entry) = users.ids().filter(|id| !is_user_id(id)).min() else { return Ok(users) };
    let found = if entry.contains(':') {
        "what looks like a bot token".to_owned()
    } else if entry.starts_with('-') {
        format!("`{entry}`, which is a group")
    } else {
        format!("`{entry}`")
    };
    Err(ConfigError(format!(
        "{setting} holds {found}, but takes only people's numeric ids, such as 12345 (an @name can \
         pass to someone else); use the id, or remove the entry, write to the bot and run \
         `tenax pair CODE` with the code that it answers"
    )))
}
