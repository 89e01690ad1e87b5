//! Reading a platform's settings from its section of the config, or from the environment.

use std::fmt;

use secrecy::{ExposeSecret, SecretString};
use url::Url;

use crate::ConfigError;

/// A key of a platform's section, or the variable that is read if that is missing or empty.
pub struct Setting {
    key: String,
    variable: &'static str,
    configured: Option<String>,
    inherited: Option<String>,
}

impl Setting {
    pub fn read(
        platform: &str,
        key: &str,
        configured: Option<String>,
        variable: &'static str,
        environment: &dyn Fn(&str) -> Option<String>,
    ) -> Self {
        let [configured, inherited] =
            [configured, environment(variable)].map(|value| value.filter(|it| !it.trim().is_empty()));
        Self { key: format!("platforms.{platform}.{key}"), variable, configured, inherited }
    }

    pub fn secret(
        platform: &str,
        key: &str,
        configured: Option<SecretString>,
        variable: &'static str,
        environment: &dyn Fn(&str) -> Option<String>,
    ) -> Self {
        let configured = configured.map(|secret| secret.expose_secret().to_owned());
        Self::read(platform, key, configured, variable, environment)
    }

    pub fn is_in_the_config(&self) -> bool {
        self.configured.is_some()
    }

    pub fn is_given(&self) -> bool {
        self.configured.is_some() || self.inherited.is_some()
    }

    /// Parses the value, which must be given. `what` describes the value and where it is found. No error
    /// repeats the value itself.
    pub fn parse<T>(self, what: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T, ConfigError> {
        let Self { key, variable, configured, inherited } = self;
        let (name, value) = match (configured, inherited) {
            (Some(value), _) => (key.as_str(), value),
            (None, Some(value)) => (variable, value),
            (None, None) => {
                return Err(ConfigError(format!("{key} is missing; set it, or {variable}, to {what}")));
            }
        };
        parse(value.trim()).ok_or_else(|| ConfigError(format!("{name} holds something other than {what}")))
    }

    /// Parses the value as [`parse`](Self::parse) does, if it is given.
    pub fn parse_if_given<T>(
        self,
        what: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, ConfigError> {
        self.is_given().then(|| self.parse(what, parse)).transpose()
    }
}

/// A setting made of digits, which YAML reads as a number unless it is quoted.
#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(untagged, expecting = "a number, with or without quotes")]
pub enum NumberOrText {
    Bare(u64),
    Text(String),
}

impl fmt::Display for NumberOrText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bare(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// Refuses an `api_url` to which no path could be added. The error shows `example`.
pub fn check_api_url(platform: &str, url: Option<&Url>, example: &str) -> Result<(), ConfigError> {
    let is_api = |url: &Url| {
        matches!(url.scheme(), "http" | "https") && url.query().is_none() && url.fragment().is_none()
    };
    url.is_none_or(is_api).then_some(()).ok_or_else(|| {
        ConfigError(format!(
            "platforms.{platform}.api_url is not the address of an API; write it like {example}, or leave it out"
        ))
    })
}
