//! A model's settings as users write them.

use reqwest::header::HeaderMap;
use secrecy::SecretString;
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
use tenax_core::effort::Effort;
use tenax_login::ChatGptLogin;

use crate::price::Price;
use crate::provider::Provider;
use crate::{address, headers};

/// The `model` section, or one in `auxiliary`. An empty string reads as unset.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelConfig {
    /// The provider. `auto` reads as unset.
    #[serde(deserialize_with = "provider")]
    pub provider: Option<Provider>,
    /// The model's name at its provider.
    #[serde(alias = "model", deserialize_with = "text")]
    pub default: Option<String>,
    #[serde(deserialize_with = "text")]
    pub base_url: Option<String>,
    #[serde(deserialize_with = "text")]
    pub api_key: Option<SecretString>,
    /// Headers for every request. They replace Tenax's own of the same names.
    #[serde(deserialize_with = "headers::deserialize")]
    pub headers: HeaderMap,
    #[serde(deserialize_with = "token_count")]
    pub context_length: Option<u64>,
    /// The limit on one reply, including its reasoning.
    #[serde(deserialize_with = "token_count")]
    pub max_output_tokens: Option<u32>,
    #[serde(deserialize_with = "effort")]
    pub reasoning_effort: Option<Effort>,
    pub price: Option<Price>,
    pub output_cap_name: Option<OutputCapName>,
    pub api_mode: Option<ApiMode>,
    /// The login that the provider `chatgpt` uses. It comes from the home, and is no setting.
    #[serde(skip)]
    pub login: Option<ChatGptLogin>,
}

/// The wire format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ApiMode {
    ChatCompletions,
    #[serde(alias = "anthropic_messages")]
    Messages,
    #[serde(alias = "codex_responses")]
    Responses,
}

/// The request field that carries the limit on output tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OutputCapName {
    MaxTokens,
    MaxCompletionTokens,
}

/// Settings that name no usable model. The keys in the text are those of the model's own section.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// No provider, `base_url` or key is set, which starts the first-run set-up.
    #[error(
        "no model is configured; set one of {}, or set `model.provider` in config.yaml",
        Provider::ALL.map(Provider::key_variables).concat().join(", ")
    )]
    NothingConfigured,
    #[error(
        "`{0}` is not a provider; use one of {names} (any OpenAI-compatible server, with `base_url`)",
        names = Provider::ALL.map(Provider::name).join(", ")
    )]
    UnknownProvider(String),
    #[error("`api_key` is set, but not whose key it is; set `provider` or `base_url` beside it")]
    KeyWithoutProvider,
    #[error("{0} needs a key; set {variables}, or `api_key` in config.yaml", variables = .0.key_variables().join(" or "))]
    MissingKey(Provider),
    #[error("the key in {0} holds a space or a character that no key has; paste it again")]
    MalformedKey(&'static str),
    #[error("the provider {0} has no default model; set `default` to the name of a model that it serves")]
    MissingModel(Provider),
    #[error("the provider custom has no address; set `base_url`, as in http://localhost:8080/v1")]
    MissingBaseUrl,
    #[error("{0} is not an http:// or https:// address; write it like http://localhost:8080/v1")]
    MalformedBaseUrl(&'static str),
    #[error("`price` holds a negative or endless number; give US dollars per million tokens")]
    MalformedPrice,
    #[error("a ChatGPT plan does not allow {0}; remove that, or use the provider openai")]
    NotOnPlan(&'static str),
}

impl ModelConfig {
    /// Fills in what a secondary model, such as the judge, leaves unset from the `main` one.
    ///
    /// The key and the headers carry over only to the same provider and `base_url`, and the price and the
    /// limits only to the same model there. The level of reasoning never does, because a high one would
    /// make the judge run out of time.
    #[must_use]
    pub fn inherit(mut self, main: &Self) -> Self {
        let same_provider = self.provider.is_none() || self.provider == main.provider;
        let main_url = main.base_url.as_deref().or(main.provider.and_then(Provider::default_base_url));
        let elsewhere =
            self.base_url.as_deref().is_some_and(|own| !main_url.is_some_and(|url| address::same(own, url)));
        if same_provider {
            self.default = self.default.or_else(|| main.default.clone());
        }
        if elsewhere {
            // A provider's name would bring its key variable along. Without one, the address decides.
            self.provider = self.provider.filter(|provider| provider.key_variables().is_empty());
        }
        if elsewhere || !same_provider {
            return self;
        }
        let same_model = self.default == main.default;
        let mut headers = main.headers.clone();
        headers.extend(self.headers);
        Self {
            provider: main.provider,
            default: self.default,
            base_url: main.base_url.clone(),
            api_key: self.api_key.or_else(|| main.api_key.clone()),
            context_length: self.context_length.or(main.context_length.filter(|_| same_model)),
            max_output_tokens: self.max_output_tokens.or(main.max_output_tokens.filter(|_| same_model)),
            reasoning_effort: self.reasoning_effort,
            headers,
            price: self.price.or(main.price.clone().filter(|_| same_model)),
            output_cap_name: self.output_cap_name.or(main.output_cap_name),
            api_mode: self.api_mode.or(main.api_mode),
            login: self.login,
        }
    }
}

/// Trims `text`, and returns `None` if nothing is left.
pub(crate) fn non_blank(text: String) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn text<'de, D: Deserializer<'de>, T: From<String>>(deserializer: D) -> Result<Option<T>, D::Error> {
    Ok(Option::<String>::deserialize(deserializer)?.and_then(non_blank).map(T::from))
}

fn provider<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Provider>, D::Error> {
    let name = text::<D, String>(deserializer)?.filter(|name| !name.eq_ignore_ascii_case("auto"));
    name.map(|name| name.parse().map_err(de::Error::custom)).transpose()
}

fn effort<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Effort>, D::Error> {
    text::<D, String>(deserializer)?.map(|name| name.parse().map_err(de::Error::custom)).transpose()
}

fn token_count<'de, D: Deserializer<'de>, T: TryFrom<u64>>(deserializer: D) -> Result<Option<T>, D::Error> {
    let written = match Value::deserialize(deserializer)? {
        Value::Null => None,
        Value::String(text) => non_blank(text),
        other => Some(other.to_string()),
    };
    let read = |text: String| {
        let count = text.parse::<u64>().ok().filter(|&count| count > 0);
        count.and_then(|count| count.try_into().ok()).ok_or_else(|| {
            de::Error::custom(format!("`{text}` is not a number of tokens; write it like 128000"))
        })
    };
    written.map(read).transpose()
}
