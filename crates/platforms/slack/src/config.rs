//! The `platforms.slack` section, and the variables that stand in for it.

use std::sync::Arc;

use secrecy::SecretString;
use serde::Deserialize;
use tenax_adapter::{AllowedUsers, ConfigError, Setting, check_api_url};
use url::Url;

use crate::api::Api;
use crate::callback::Endpoint;
use crate::{PLATFORM, Slack, Transport, socket};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SlackConfig {
    /// The bot token. `SLACK_BOT_TOKEN` is read if this is missing or empty.
    pub bot_token: Option<SecretString>,
    /// The app token, which chooses Socket Mode. `SLACK_APP_TOKEN` is read if this is missing or empty.
    pub app_token: Option<SecretString>,
    /// The signing secret, which chooses the Events API if there is no app token. `SLACK_SIGNING_SECRET` is
    /// read if this is missing or empty.
    pub signing_secret: Option<SecretString>,
    /// The API's address, in place of `https://slack.com/api`.
    pub api_url: Option<Url>,
    /// The people who are admitted without pairing. `SLACK_ALLOWED_USERS` adds to these.
    pub allowed_users: AllowedUsers,
    /// The owners, who are admitted too. `SLACK_OWNERS` adds to these.
    pub owners: AllowedUsers,
}

/// One of the secrets that an app's pages show.
struct Credential {
    key: &'static str,
    variable: &'static str,
    prefix: &'static str,
    /// What it is, and where it is found.
    description: &'static str,
}

const BOT_TOKEN: Credential = Credential {
    key: "bot_token",
    variable: "SLACK_BOT_TOKEN",
    prefix: "xoxb-",
    description: "the Bot User OAuth Token (xoxb-…) from the app's page OAuth & Permissions",
};

const APP_TOKEN: Credential = Credential {
    key: "app_token",
    variable: "SLACK_APP_TOKEN",
    prefix: "xapp-",
    description: "an App-Level Token (xapp-…) from the app's page Basic Information",
};

const SIGNING_SECRET: Credential = Credential {
    key: "signing_secret",
    variable: "SLACK_SIGNING_SECRET",
    prefix: "",
    description: "the Signing Secret from the app's page Basic Information",
};

impl Slack {
    /// Makes the adapter, or returns `None` if there are no credentials. `variable` reads the environment.
    /// Nothing is dialled yet.
    pub fn from_config(
        config: SlackConfig,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, ConfigError> {
        let bot_token = BOT_TOKEN.read(config.bot_token, variable)?;
        let app_token = APP_TOKEN.read(config.app_token, variable)?;
        let signing_secret = SIGNING_SECRET.read(config.signing_secret, variable)?;
        let transport = app_token
            .map(|app_token| Transport::Socket { app_token, heartbeat: socket::HEARTBEAT })
            .or_else(|| Some(Transport::Callbacks(Arc::new(Endpoint::new(&signing_secret?)))));
        let (bot_token, transport) = match (bot_token, transport) {
            (Some(bot_token), Some(transport)) => (bot_token, transport),
            (None, None) => return Ok(None),
            (None, Some(_)) => {
                return Err(ConfigError(format!("Slack has no bot token; {}", BOT_TOKEN.cure())));
            }
            (Some(_), None) => {
                return Err(ConfigError(format!(
                    "Slack has a bot token but no way to receive messages; {}, or for the Events API {}",
                    APP_TOKEN.cure(),
                    SIGNING_SECRET.cure()
                )));
            }
        };

        let allowed_users = config.allowed_users.with_variables(
            config.owners,
            PLATFORM,
            &["SLACK_ALLOWED_USERS"],
            variable,
            check_users,
        )?;
        check_api_url(PLATFORM, config.api_url.as_ref(), "https://slack-gov.com/api")?;
        Ok(Some(Self {
            api: Api::new(config.api_url, bot_token),
            transport,
            allowed_users,
            identity: Default::default(),
            positions: Default::default(),
            names: Default::default(),
            reactions: Default::default(),
        }))
    }
}

impl Credential {
    fn read(
        &self,
        configured: Option<SecretString>,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Option<SecretString>, ConfigError> {
        let setting = Setting::secret(PLATFORM, self.key, configured, self.variable, variable);
        setting.parse_if_given(self.description, |value| {
            let rest = value.strip_prefix(self.prefix)?;
            (!rest.is_empty() && rest.chars().all(|c| c.is_ascii_graphic())).then(|| value.into())
        })
    }

    fn cure(&self) -> String {
        format!("set {} to {}", self.variable, self.description)
    }
}

fn is_member_id(id: &str) -> bool {
    id.starts_with(['U', 'W']) && id.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit())
}

fn check_users(setting: &str, listed: AllowedUsers) -> Result<AllowedUsers, ConfigError> {
    listed.normalized(|id| is_member_id(id).then(|| id.to_owned())).map_err(|found| {
        ConfigError(format!(
            "{setting} holds {found}, but takes only member IDs, such as U012AB3CD; open the person's \
             profile in Slack and choose ⋮ and Copy member ID, or remove the entry, write to the bot and run \
             `tenax pair CODE` with the code that it answers"
        ))
    })
}
