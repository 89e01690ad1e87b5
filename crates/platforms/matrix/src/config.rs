//! The `platforms.matrix` section, and the variables that stand in for it.

use std::path::Path;

use matrix_sdk::ruma::{OwnedUserId, UserId};
use secrecy::SecretString;
use serde::Deserialize;
use tenax_adapter::{AllowedUsers, ConfigError, Setting};
use url::Url;

use crate::{Matrix, PLATFORM};

const HOMESERVER: &str = "the homeserver's address, like https://matrix.example.org, which Element shows under Settings > Help & About";
const USER_ID: &str = "the bot's whole Matrix id, like \"@tenax:example.org\"";
const ACCESS_TOKEN: &str = "an access token, which has no spaces";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MatrixConfig {
    /// The address of the client API, as in `https://matrix.example.org`, or else `MATRIX_HOMESERVER`.
    #[serde(alias = "api_url")]
    pub homeserver: Option<String>,
    /// The bot's account, as in `@tenax:example.org`, or else `MATRIX_USER_ID`.
    pub user_id: Option<String>,
    /// The account's password, or else `MATRIX_PASSWORD`.
    pub password: Option<SecretString>,
    /// The token of a device that no other program has used, or else `MATRIX_ACCESS_TOKEN`.
    pub access_token: Option<SecretString>,
    /// The key that unlocks the account's cross-signing keys if another client made them, or else
    /// `MATRIX_RECOVERY_KEY`.
    pub recovery_key: Option<SecretString>,
    /// The people who are admitted without pairing. `MATRIX_ALLOWED_USERS` adds to these.
    pub allowed_users: AllowedUsers,
    /// The owners, who are admitted too. `MATRIX_OWNERS` adds to these.
    pub owners: AllowedUsers,
}

pub(crate) struct Account {
    pub homeserver: Url,
    pub credential: Credential,
    pub recovery_key: Option<SecretString>,
}

pub(crate) enum Credential {
    Password {
        user: OwnedUserId,
        password: SecretString,
    },
    /// An access token. The user, if one is named, is checked against the token's owner.
    Token {
        user: Option<OwnedUserId>,
        token: SecretString,
    },
}

impl Matrix {
    /// Makes the adapter, or returns `None` if there is neither a password nor a token. The device and its
    /// keys will be kept in `folder`. Nothing is dialled or written yet.
    pub fn from_config(
        config: MatrixConfig,
        environment: &dyn Fn(&str) -> Option<String>,
        folder: &Path,
    ) -> Result<Option<Self>, ConfigError> {
        let setting = |key, value, variable| Setting::read(PLATFORM, key, value, variable, environment);
        let hidden = |key, value, variable| Setting::secret(PLATFORM, key, value, variable, environment);
        let secret = |text: &str| Some(SecretString::from(text));

        let user = setting("user_id", config.user_id, "MATRIX_USER_ID");
        let token = hidden("access_token", config.access_token, "MATRIX_ACCESS_TOKEN");
        let password = hidden("password", config.password, "MATRIX_PASSWORD");
        let credential = if token.is_given() {
            Credential::Token {
                user: user.parse_if_given(USER_ID, user_id)?,
                token: token.parse(ACCESS_TOKEN, access_token)?,
            }
        } else if password.is_given() {
            Credential::Password {
                user: user.parse(USER_ID, user_id)?,
                password: password.parse("a password", secret)?,
            }
        } else {
            return Ok(None);
        };

        let homeserver =
            setting("homeserver", config.homeserver, "MATRIX_HOMESERVER").parse(HOMESERVER, homeserver)?;
        let key = hidden("recovery_key", config.recovery_key, "MATRIX_RECOVERY_KEY");
        let recovery_key = key.parse_if_given("a recovery key", secret)?;

        let allowed_users = config.allowed_users.with_variables(
            config.owners,
            PLATFORM,
            &["MATRIX_ALLOWED_USERS"],
            environment,
            check_users,
        )?;
        Ok(Some(Self::new(
            Account { homeserver, credential, recovery_key },
            folder.to_owned(),
            allowed_users,
        )))
    }
}

fn user_id(id: &str) -> Option<OwnedUserId> {
    UserId::parse(id).ok()
}

fn access_token(token: &str) -> Option<SecretString> {
    token.chars().all(|c| c.is_ascii_graphic()).then(|| token.into())
}

fn homeserver(address: &str) -> Option<Url> {
    let scheme = if address.contains("://") { "" } else { "https://" };
    let url: Url = format!("{scheme}{address}").parse().ok()?;
    let has_more = url.query().is_some() || url.fragment().is_some() || address.contains('@');
    (matches!(url.scheme(), "http" | "https") && !has_more).then_some(url)
}

/// Checks a list of user ids. Ids are in lower case, except those of some very old accounts, so both
/// spellings are admitted.
fn check_users(setting: &str, mut typed: AllowedUsers) -> Result<AllowedUsers, ConfigError> {
    let lowered = typed.normalized(|id| user_id(id).map(|_| id.to_ascii_lowercase())).map_err(|entry| {
        ConfigError(format!(
            "{setting} holds {entry}, but takes only whole Matrix ids, like \"@you:example.org\""
        ))
    })?;
    typed.extend(lowered);
    Ok(typed)
}
