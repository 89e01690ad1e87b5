//! The `platforms.sms` section, and the variables that stand in for it.

use std::num::NonZeroU64;

use secrecy::SecretString;
use serde::Deserialize;
use tenax_adapter::{AllowedUsers, ConfigError, NumberOrText, PhoneNumber, Setting, check_api_url};
use tenax_core::terms::{Detail, Terms};
use url::Url;

use crate::api::Api;
use crate::callback::{self, Endpoint};
use crate::{PLATFORM, Sms, recovery};

const DAILY_SEGMENTS: u64 = 200;

/// The platform's section of the config. Where a variable is named, it is read if the key is missing or
/// empty.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SmsConfig {
    /// The account's id, or else `TWILIO_ACCOUNT_SID`.
    pub account_sid: Option<String>,
    /// The account's token, or else `TWILIO_AUTH_TOKEN`.
    pub auth_token: Option<SecretString>,
    /// The bot's own number, or else `TWILIO_PHONE_NUMBER`.
    pub phone_number: Option<NumberOrText>,
    /// The public address that leads to `/webhooks/sms`, as Twilio was given it, or else `SMS_WEBHOOK_URL`.
    pub webhook_url: Option<String>,
    /// The API's address, in place of `https://api.twilio.com`.
    pub api_url: Option<Url>,
    /// The people who are admitted without pairing. `SMS_ALLOWED_USERS` adds to these.
    pub allowed_users: AllowedUsers,
    /// The owners, who are admitted too. `SMS_OWNERS` adds to these.
    pub owners: AllowedUsers,
    /// The only tools that the agent has in these chats.
    pub tools: Vec<String>,
    pub daily_segments: Option<NonZeroU64>,
}

impl Sms {
    /// Makes the adapter. It returns `None` without a number or an address of its own, since other programs
    /// use Twilio's credentials too. `variable` reads the environment. Nothing is dialled yet.
    pub fn from_config(
        config: SmsConfig,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, ConfigError> {
        let setting = |key, configured, name| Setting::read(PLATFORM, key, configured, name, variable);
        let account = setting("account_sid", config.account_sid, "TWILIO_ACCOUNT_SID");
        let token = Setting::secret(PLATFORM, "auth_token", config.auth_token, "TWILIO_AUTH_TOKEN", variable);
        let number =
            setting("phone_number", config.phone_number.map(|it| it.to_string()), "TWILIO_PHONE_NUMBER");
        let webhook = setting("webhook_url", config.webhook_url, "SMS_WEBHOOK_URL");
        if !(account.is_in_the_config() || number.is_given() || webhook.is_given()) {
            return Ok(None);
        }

        let account = account.parse("the Account SID (AC…) from Twilio's console", |sid| {
            let digits = sid.strip_prefix("AC")?;
            (digits.len() == 32 && digits.chars().all(|c| c.is_ascii_hexdigit())).then(|| sid.to_owned())
        })?;
        let token = token.parse("the Auth Token from Twilio's console", |token| {
            token.chars().all(|c| c.is_ascii_graphic()).then(|| SecretString::from(token))
        })?;
        let number = number.parse(
            "your Twilio number with + and its country code, as in +15550100001",
            PhoneNumber::parse,
        )?;
        let mut webhook = webhook
            .parse("the address that Twilio calls, as in https://your.host/webhooks/sms", |url| {
                Url::parse(url).ok().filter(is_web_address)
            })?;
        if webhook.path() == "/" {
            webhook.set_path(callback::PATH);
        }
        check_api_url(PLATFORM, config.api_url.as_ref(), "https://api.dublin.ie1.twilio.com")?;

        let allowed_users = config.allowed_users.with_variables(
            config.owners,
            PLATFORM,
            &["SMS_ALLOWED_USERS"],
            variable,
            numbers,
        )?;
        Ok(Some(Self {
            endpoint: Endpoint::new(webhook, account.clone(), token.clone()),
            api: Api::new(config.api_url, account, token),
            number,
            allowed_users,
            terms: Terms { tools: Some(config.tools), detail: Detail::Essentials, ..Terms::default() },
            daily_segments: config.daily_segments.map_or(DAILY_SEGMENTS, NonZeroU64::get),
            time_between_sweeps: recovery::TIME_BETWEEN_SWEEPS,
            store_failed: Default::default(),
        }))
    }
}

fn is_web_address(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

fn numbers(setting: &str, listed: AllowedUsers) -> Result<AllowedUsers, ConfigError> {
    listed.normalized(|id| Some(PhoneNumber::parse(id)?.to_string())).map_err(|found| {
        ConfigError(format!(
            "{setting} holds {found}, but takes only phone numbers; write each with + and its country code, \
             as in +15550100001, and put commas between them"
        ))
    })
}
