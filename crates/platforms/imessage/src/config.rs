//! The `platforms.imessage` section, and the variables that stand in for it.

use std::sync::Arc;

use secrecy::SecretString;
use serde::Deserialize;
use tenax_adapter::{AllowedUsers, ConfigError, Setting};
use url::Url;

use crate::api::Api;
use crate::hints::{self, Hints};
use crate::{IMessage, PLATFORM, Timing, address};

/// The platform's section of the config. Where a variable is named, it is read if the key is missing or
/// empty.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct IMessageConfig {
    /// The BlueBubbles server's address, or else `BLUEBUBBLES_SERVER_URL`.
    pub api_url: Option<String>,
    /// The server's password, or else `BLUEBUBBLES_PASSWORD`.
    pub password: Option<SecretString>,
    /// Tenax's HTTP port as the Mac reaches it, or else `IMESSAGE_WEBHOOK_URL`. Without either, Tenax only
    /// polls.
    pub webhook_url: Option<String>,
    /// The phone numbers and email addresses that are admitted without pairing. `IMESSAGE_ALLOWED_USERS`
    /// and `BLUEBUBBLES_ALLOWED_USERS` add to these.
    pub allowed_users: AllowedUsers,
    /// The owners, who are admitted too. `IMESSAGE_OWNERS` adds to these.
    pub owners: AllowedUsers,
}

impl IMessage {
    /// Makes the adapter, or returns `None` if there is no password. `variable` reads the environment.
    /// Nothing is dialled yet.
    pub fn from_config(
        config: IMessageConfig,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, ConfigError> {
        let setting = |key, configured, name| Setting::read(PLATFORM, key, configured, name, variable);
        let password =
            Setting::secret(PLATFORM, "password", config.password, "BLUEBUBBLES_PASSWORD", variable);
        let password = password.parse_if_given("the server's password", |it| Some(SecretString::from(it)))?;
        let Some(password) = password else { return Ok(None) };
        let url = setting("api_url", config.api_url, "BLUEBUBBLES_SERVER_URL")
            .parse("the BlueBubbles server's address, as in http://localhost:1234", web_address)?;

        let webhook = setting("webhook_url", config.webhook_url, "IMESSAGE_WEBHOOK_URL");
        let what =
            format!("the address at which the Mac reaches Tenax, as in http://localhost:8787{}", hints::PATH);
        let webhook = webhook.parse_if_given(&what, web_address)?;

        let lists = ["IMESSAGE_ALLOWED_USERS", "BLUEBUBBLES_ALLOWED_USERS"];
        let allowed_users =
            config.allowed_users.with_variables(config.owners, PLATFORM, &lists, variable, check_users)?;
        Ok(Some(Self {
            api: Api::new(url, password),
            allowed_users,
            hints: webhook.map(Hints::new).map(Arc::new),
            send_log: Default::default(),
            timing: Timing::default(),
        }))
    }
}

fn web_address(typed: &str) -> Option<Url> {
    Url::parse(typed).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.query().is_none())
}

fn check_users(setting: &str, listed: AllowedUsers) -> Result<AllowedUsers, ConfigError> {
    listed.normalized(address::person).map_err(|found| {
        ConfigError(format!(
            "{setting} holds {found}, but takes only email addresses and phone numbers with their country \
             code, as in +15550100001"
        ))
    })
}
