//! The `platforms.whatsapp` section, and the variables that stand in for it.

use secrecy::SecretString;
use serde::Deserialize;
use tenax_adapter::{AllowedUsers, ConfigError, NumberOrText, Setting, check_api_url};
use url::Url;

use crate::address::Address;
use crate::api::Api;
use crate::callback::Endpoint;
use crate::send::Template;
use crate::{PLATFORM, WhatsApp};

const TEMPLATE_LANGUAGE: &str = "en_US";

/// The platform's section of the config. Where a variable is named, it is read if the key is missing or
/// empty.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WhatsAppConfig {
    /// Meta's id for the bot's number, or else `WHATSAPP_CLOUD_PHONE_NUMBER_ID`.
    pub phone_number_id: Option<NumberOrText>,
    /// A system user's token, or else `WHATSAPP_CLOUD_ACCESS_TOKEN`.
    pub access_token: Option<SecretString>,
    /// The secret with which Meta signs its webhooks, or else `WHATSAPP_CLOUD_APP_SECRET`.
    pub app_secret: Option<SecretString>,
    /// A password that the owner gives to Meta with the webhook's address, or else
    /// `WHATSAPP_CLOUD_VERIFY_TOKEN`.
    pub verify_token: Option<SecretString>,
    /// The API's address, in place of `https://graph.facebook.com/<version>`.
    pub api_url: Option<Url>,
    /// The people who are admitted without pairing. `WHATSAPP_ALLOWED_USERS` and
    /// `WHATSAPP_CLOUD_ALLOWED_USERS` add to these.
    pub allowed_users: AllowedUsers,
    /// The owners, who are admitted too. `WHATSAPP_OWNERS` adds to these.
    pub owners: AllowedUsers,
    /// The name of an approved template, which asks a person to write when messages are held.
    pub template: Option<String>,
    pub template_language: Option<String>,
}

impl WhatsApp {
    /// Makes the adapter, or returns `None` if there are no credentials. `variable` reads the environment.
    /// Nothing is dialled yet.
    pub fn from_config(
        config: WhatsAppConfig,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, ConfigError> {
        let secret = |key, configured, name| Setting::secret(PLATFORM, key, configured, name, variable);
        let number_id = config.phone_number_id.map(|id| id.to_string());
        let number_id =
            Setting::read(PLATFORM, "phone_number_id", number_id, "WHATSAPP_CLOUD_PHONE_NUMBER_ID", variable);
        let token = secret("access_token", config.access_token, "WHATSAPP_CLOUD_ACCESS_TOKEN");
        let app_secret = secret("app_secret", config.app_secret, "WHATSAPP_CLOUD_APP_SECRET");
        let verify_token = secret("verify_token", config.verify_token, "WHATSAPP_CLOUD_VERIFY_TOKEN");
        if ![&number_id, &token, &app_secret, &verify_token].into_iter().any(Setting::is_given) {
            return Ok(None);
        }

        let number_id = number_id
            .parse("the Phone number ID under API Setup, which is not the phone number", |id| {
                id.chars().all(|c| c.is_ascii_digit()).then(|| id.to_owned())
            })?;
        let one_word =
            |word: &str| word.chars().all(|c| c.is_ascii_graphic()).then(|| SecretString::from(word));
        let token = token.parse("a system user's access token", one_word)?;
        let app_secret = app_secret.parse("the App secret under App settings, Basic", one_word)?;
        let verify_token =
            verify_token.parse("a password of your own that you give to Meta too", |it| Some(it.into()))?;
        check_api_url(PLATFORM, config.api_url.as_ref(), "https://graph.facebook.com/v25.0")?;

        let lists = ["WHATSAPP_ALLOWED_USERS", "WHATSAPP_CLOUD_ALLOWED_USERS"];
        let allowed_users =
            config.allowed_users.with_variables(config.owners, PLATFORM, &lists, variable, check_users)?;
        Ok(Some(Self {
            api: Api::new(config.api_url.as_ref(), &number_id, token),
            endpoint: Endpoint::new(app_secret, verify_token),
            number_id,
            allowed_users,
            template: template(config.template, config.template_language)?,
            recent: Default::default(),
            is_locked_out: Default::default(),
        }))
    }
}

fn check_users(setting: &str, listed: AllowedUsers) -> Result<AllowedUsers, ConfigError> {
    listed.normalized(|id| Some(Address::parse(id)?.to_string())).map_err(|found| {
        ConfigError(format!(
            "{setting} holds {found}, but takes only phone numbers with their country code, as in +15550100001, \
             and user ids, as in US.1349; mend it, or remove it and pair instead"
        ))
    })
}

/// Reads the template's settings. Meta's names are in lower case, and its languages are written like
/// `pt_BR`.
fn template(name: Option<String>, language: Option<String>) -> Result<Option<Template>, ConfigError> {
    let [name, language] =
        [name, language].map(|value| Some(value?.trim().to_lowercase()).filter(|value| !value.is_empty()));
    let is_word = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let mistake = |text| Err(ConfigError(format!("platforms.whatsapp.{text}")));
    let name = match name {
        Some(name) if is_word(&name) => name,
        Some(_) => {
            return mistake("template is not a template's name, such as reply_waiting; see WhatsApp Manager");
        }
        None if language.is_some() => {
            return mistake("template is missing; set it, or remove template_language");
        }
        None => return Ok(None),
    };
    let language = language.as_deref().unwrap_or(TEMPLATE_LANGUAGE);
    let language = match language.split_once(['_', '-']) {
        Some((tongue, region)) => format!("{tongue}_{}", region.to_uppercase()),
        None => language.to_owned(),
    };
    if !is_word(&language) || language.len() > "ar_ABC".len() {
        return mistake("template_language is not a language's code; write it like en_US or de");
    }
    Ok(Some(Template { name, language }))
}
