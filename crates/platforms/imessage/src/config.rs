//! The `platforms.imessage` section, and the variables that stand in for it.

use std::sync::Arc;

use secrecy::SecretString;
use serde::Deserialize;
use tenax_adapter::{AllowedUsers, ConfigError, Setting};
use url::Url;

use crate::api::Api;
use crate::hints::{self, Hints};
use crate::{IMessage, PLATFORM, Timing, address};

/// Where a variable is named, it is read if the key is missing or empty.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct IMessageConfig {
    /// The BlueBubbles server's address. `BLUEBUBBLES_SERVER_URL`
    pub api_url: Option<String>,
    /// `BLUEBUBBLES_PASSWORD`
    pub password: Option<SecretString>,
    /// Tenax's HTTP port as the Mac reaches it. Without it, Tenax only polls. `IMESSAGE_WEBHOOK_URL`
    pub webhook_url: Option<String>,
    /// Phone numbers and email addresses. `IMESSAGE_ALLOWED_USERS` and `BLUEBUBBLES_ALLOWED_USERS` add
    /// to these.
    pub allowed_users: AllowedUsers,
}

impl IMessage {
    /// `None` if there is no password. `variable` reads the environment. Nothing is dialled yet.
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
        let allowed_users = config.allowed_users.with_variables(PLATFORM, &lists, variable, people)?;
        Ok(Some(Self {
            api: Api::new(url, password),
            allowed_users,
            hints: webhook.map(Hints::new).map(Arc::new),
            ledger: Default::default(),
            timing: Timing::default(),
        }))
    }
}

fn web_address(typed: &str) -> Option<Url> {
    Url::parse(typed).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.query().is_none())
}

fn people(setting: &str, listed: AllowedUsers) -> Result<AllowedUsers, ConfigError> {
    listed.respelled(address::person).map_err(|found| {
        ConfigError(format!(
            "{setting} holds {found}, but takes only email addresses and phone numbers with their country \
             code, as in +15550100001"
        ))
    })
}
