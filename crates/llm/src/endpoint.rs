//! Resolving settings and variables into one model at one address, with its key.

use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use tenax_core::effort::Effort;
use tenax_login::{ChatGptLogin, LoginError};
use url::Url;

use crate::config::{ApiMode, ConfigError, ModelConfig, OutputCapName, non_blank};
use crate::failure::Failure;
use crate::price::Price;
use crate::provider::Provider;
use crate::{address, catalogue, headers, ollama};

#[derive(Clone, Debug)]
pub(crate) struct Endpoint {
    pub provider: Provider,
    pub model: String,
    pub base_url: Url,
    pub key: Option<Key>,
    login: Option<ChatGptLogin>,
    pub headers: HeaderMap,
    pub context_length: Option<u64>,
    pub max_output_tokens: Option<u32>,
    pub effort: Option<Effort>,
    pub price: Option<Price>,
    pub output_cap_name: Option<OutputCapName>,
    pub api_mode: ApiMode,
}

#[derive(Clone, Debug)]
pub(crate) struct Key {
    pub secret: SecretString,
    /// The variable or setting that the key came from.
    pub source: &'static str,
}

impl Endpoint {
    pub fn resolve(
        config: &ModelConfig,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, ConfigError> {
        let read_url = |text: &str, source| address::parse(text).ok_or(ConfigError::MalformedBaseUrl(source));
        let written_url = config.base_url.as_deref().map(|text| read_url(text, "`base_url`")).transpose()?;
        let provider = match (config.provider, &written_url) {
            (None | Some(Provider::Custom), Some(url)) => address::owner(url).unwrap_or(Provider::Custom),
            (Some(provider), _) => provider,
            // A guess would hand the key to a stranger.
            (None, None) if config.api_key.is_some() => return Err(ConfigError::KeyWithoutProvider),
            (None, None) => Provider::ALL
                .into_iter()
                .find(|provider| Key::of(*provider, variable).is_some())
                .ok_or(ConfigError::NothingConfigured)?,
        };
        let base_url = match written_url {
            Some(url) => address::completed(url, provider),
            None if provider == Provider::Ollama => {
                read_url(&ollama::ollama_base_url(variable), ollama::HOST)?
            }
            None => address::default(provider).ok_or(ConfigError::MissingBaseUrl)?,
        };

        if provider == Provider::ChatGpt {
            check_for_plan(config)?;
        }
        let written_key = config.api_key.clone().map(|secret| Key { secret, source: "`api_key`" });
        let key = written_key.or_else(|| Key::of(provider, variable));
        let needs_key = !provider.key_variables().is_empty() && address::owner(&base_url) == Some(provider);
        match &key {
            None if needs_key => return Err(ConfigError::MissingKey(provider)),
            Some(key) if !key.is_well_formed() => return Err(ConfigError::MalformedKey(key.source)),
            _ => {}
        }

        let model = config.default.as_deref().or(provider.default_model());
        let model = model.ok_or(ConfigError::MissingModel(provider))?.to_owned();
        if !config.price.iter().all(Price::is_valid) {
            return Err(ConfigError::MalformedPrice);
        }
        let api_mode = config.api_mode.unwrap_or(match provider {
            Provider::Anthropic => ApiMode::Messages,
            Provider::ChatGpt => ApiMode::Responses,
            // Few of the proxies that pose as OpenAI have its newer format.
            Provider::OpenAi if address::owner(&base_url) == Some(provider) => ApiMode::Responses,
            Provider::OpenAi if catalogue::needs_responses(&model) => ApiMode::Responses,
            _ => ApiMode::ChatCompletions,
        });
        Ok(Self {
            price: config.price.clone().or_else(|| catalogue::price(provider, &model)),
            context_length: config.context_length.or_else(|| catalogue::context_length(provider, &model)),
            headers: config.headers.clone(),
            max_output_tokens: config.max_output_tokens,
            effort: config.reasoning_effort,
            output_cap_name: config.output_cap_name,
            provider,
            model,
            base_url,
            key,
            login: config.login.clone(),
            api_mode,
        })
    }

    /// Returns the key for the next request. On a ChatGPT plan that is the login's token, which is renewed if
    /// it has expired or is the one that was `refused`.
    pub async fn current_key(&self, refused: Option<&str>) -> Result<Option<SecretString>, LoginError> {
        if self.provider != Provider::ChatGpt {
            return Ok(self.key.as_ref().map(|key| key.secret.clone()));
        }
        let login = self.login.as_ref().ok_or(LoginError::SignedOut)?;
        Ok(Some(login.access_token(&self.base_url, refused).await?.into()))
    }

    /// Begins a request to `path` below the base URL, with the key and the configured headers.
    pub async fn request(&self, method: Method, path: &str) -> Result<RequestBuilder, Failure> {
        Ok(self.request_with(self.current_key(None).await?.as_ref(), method, path).await?)
    }

    pub async fn request_with(
        &self,
        key: Option<&SecretString>,
        method: Method,
        path: &str,
    ) -> reqwest::Result<RequestBuilder> {
        let url = address::join(&self.base_url, path);
        let request = tenax_net::client(&url).await?.request(method, url);
        let key = key.map(ExposeSecret::expose_secret);
        let request = if self.api_mode == ApiMode::Messages {
            let request = request.header("anthropic-version", "2023-06-01");
            key.and_then(headers::secret).into_iter().fold(request, |it, key| it.header("x-api-key", key))
        } else {
            key.into_iter().fold(request, RequestBuilder::bearer_auth)
        };
        Ok(request.headers(self.headers.clone()))
    }

    /// Lists the texts that no message may show.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let key = self.key.as_ref().map(|key| key.secret.expose_secret());
        let values = self.headers.values().filter_map(|value| value.to_str().ok());
        // A server may repeat a token without the `Bearer` before it.
        let values = values.flat_map(|value| [Some(value), value.rsplit(' ').next()]);
        [key, self.base_url.password(), self.base_url.query()].into_iter().chain(values).flatten()
    }

    pub fn sibling(&self, model: &str) -> Self {
        let (price, context_length) =
            (catalogue::price(self.provider, model), catalogue::context_length(self.provider, model));
        Self { model: model.to_owned(), price, context_length, ..self.clone() }
    }

    /// Returns the tag that marks replay data as this model's.
    pub fn origin(&self) -> String {
        format!("{} {} {}", self.provider, self.server(), self.model)
    }

    /// Returns the host and port, which is the part of the URL that cannot hold a secret.
    pub fn server(&self) -> &str {
        &self.base_url[url::Position::BeforeHost..url::Position::AfterPort]
    }
}

/// Refuses the settings that OpenAI does not take on a ChatGPT plan.
fn check_for_plan(config: &ModelConfig) -> Result<(), ConfigError> {
    let settings = [
        ("`api_key`", config.api_key.is_some()),
        ("`max_output_tokens`", config.max_output_tokens.is_some()),
        ("this `api_mode`", config.api_mode.is_some_and(|mode| mode != ApiMode::Responses)),
    ];
    settings.into_iter().find(|(_, is_set)| *is_set).map_or(Ok(()), |(it, _)| Err(ConfigError::NotOnPlan(it)))
}

impl Key {
    fn of(provider: Provider, variable: &dyn Fn(&str) -> Option<String>) -> Option<Self> {
        let read = |&source| Some(Self { secret: variable(source).and_then(non_blank)?.into(), source });
        provider.key_variables().iter().find_map(read)
    }

    fn is_well_formed(&self) -> bool {
        self.secret.expose_secret().bytes().all(|byte| byte.is_ascii_graphic())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const KEYS: &[(&str, &str)] = &[("OPENROUTER_API_KEY", "router-key"), ("OPENAI_API_KEY", "openai-key")];

    fn read(settings: Value) -> ModelConfig {
        serde_json::from_value(settings).unwrap()
    }

    fn resolve(config: &ModelConfig, variables: &[(&str, &str)]) -> Result<Endpoint, ConfigError> {
        Endpoint::resolve(config, &|name| variables.iter().find(|v| v.0 == name).map(|v| v.1.to_owned()))
    }

    fn key(endpoint: &Endpoint) -> Option<&str> {
        endpoint.key.as_ref().map(|key| key.secret.expose_secret())
    }

    #[test]
    fn one_key_variable_is_enough() {
        for provider in Provider::ALL {
            for variable in provider.key_variables() {
                let variables = [(*variable, " key\r\n"), ("OPENROUTER_API_KEY", "")];
                let endpoint = resolve(&ModelConfig::default(), &variables).unwrap();
                assert_eq!((endpoint.provider, key(&endpoint)), (provider, Some("key")));
                assert_eq!(Some(endpoint.base_url.as_str()), provider.default_base_url());
                assert_eq!(Some(endpoint.model.as_str()), provider.default_model());
            }
        }
    }

    #[test]
    fn an_address_alone_gets_only_its_owners_key() {
        for (base_url, expected) in [
            ("https://api.openai.com", Some("openai-key")),
            ("https://openrouter.ai/api/v1/", Some("router-key")),
            ("http://openrouter.ai/api/v1", None),
            ("https://openrouter.ai.example/api/v1", None),
        ] {
            for provider in ["auto", "custom"] {
                let config = read(json!({"provider": provider, "base_url": base_url, "model": "m"}));
                assert_eq!(key(&resolve(&config, KEYS).unwrap()), expected, "{base_url}");
            }
        }
    }

    #[test]
    fn a_judge_at_another_address_gets_no_key_of_the_main_model() {
        let mains =
            [json!({}), json!({"provider": "openrouter"}), json!({"provider": "openrouter", "api_key": "k"})];
        for main in mains.map(read) {
            for provider in ["", "openrouter"] {
                let judge =
                    read(json!({"provider": provider, "base_url": "https://other.example/v1", "model": "m"}));
                assert_eq!(key(&resolve(&judge.inherit(&main), KEYS).unwrap()), None);
            }
        }
    }

    #[test]
    fn a_judge_at_another_provider_gets_that_providers_key_and_model() {
        let main = read(json!({"provider": "openrouter", "api_key": "main-key", "default": "big"}));
        let judge = resolve(&read(json!({"provider": "openai"})).inherit(&main), KEYS).unwrap();
        assert_eq!(key(&judge), Some("openai-key"));
        assert_eq!(Some(judge.model.as_str()), Provider::OpenAi.default_model());
    }

    #[test]
    fn a_path_is_completed_only_on_the_providers_own_server() {
        for (written, expected) in [
            ("https://generativelanguage.googleapis.com/v1beta", "/v1beta/openai"),
            ("https://proxy.example/v1", "/v1"),
        ] {
            let config = read(json!({"provider": "gemini", "base_url": written, "api_key": "k"}));
            assert_eq!(resolve(&config, &[]).unwrap().base_url.path(), expected);
        }
    }

    #[test]
    fn openai_behind_a_proxy_gets_responses_only_for_a_model_that_needs_it() {
        for (model, expected) in
            [("gpt-6.2-sol", ApiMode::Responses), ("gpt-6-sol", ApiMode::ChatCompletions)]
        {
            let config =
                read(json!({"provider": "openai", "base_url": "https://proxy.example/v1", "model": model}));
            assert_eq!(resolve(&config, KEYS).unwrap().api_mode, expected);
        }
    }

    #[test]
    fn ollama_is_found_through_its_variable() {
        let config = read(json!({"provider": "ollama", "model": "m"}));
        let endpoint = resolve(&config, &[("OLLAMA_HOST", "box:11500")]).unwrap();
        assert_eq!(endpoint.base_url.as_str(), "http://box:11500/v1");
    }
}
