//! The providers that Tenax knows by name, and their defaults.

use std::fmt;
use std::str::FromStr;

use crate::config::ConfigError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    OpenRouter,
    OpenAi,
    /// OpenAI, paid by a ChatGPT plan. It has a login in the place of a key.
    ChatGpt,
    Anthropic,
    Gemini,
    Ollama,
    /// Any other server that speaks Chat Completions.
    Custom,
}

impl Provider {
    /// All providers. When none is named, the first of these whose key is set is used.
    pub const ALL: [Self; 7] = [
        Self::OpenRouter,
        Self::OpenAi,
        Self::ChatGpt,
        Self::Anthropic,
        Self::Gemini,
        Self::Ollama,
        Self::Custom,
    ];

    /// Returns the name as it is written in the config.
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenRouter => "openrouter",
            Self::OpenAi => "openai",
            Self::ChatGpt => "chatgpt",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
            Self::Ollama => "ollama",
            Self::Custom => "custom",
        }
    }

    /// Returns the variables that may hold its key, the preferred one first, or none if it needs no key.
    pub fn key_variables(self) -> &'static [&'static str] {
        match self {
            Self::OpenRouter => &["OPENROUTER_API_KEY"],
            Self::OpenAi => &["OPENAI_API_KEY"],
            Self::Anthropic => &["ANTHROPIC_API_KEY"],
            Self::Gemini => &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
            Self::ChatGpt | Self::Ollama | Self::Custom => &[],
        }
    }

    pub fn default_base_url(self) -> Option<&'static str> {
        match self {
            Self::OpenRouter => Some("https://openrouter.ai/api/v1"),
            Self::OpenAi | Self::ChatGpt => Some("https://api.openai.com/v1"),
            Self::Anthropic => Some("https://api.anthropic.com/v1"),
            Self::Gemini => Some("https://generativelanguage.googleapis.com/v1beta/openai"),
            Self::Ollama => Some("http://127.0.0.1:11434/v1"),
            Self::Custom => None,
        }
    }

    /// Returns the default model, or `None` if the models are whichever the user has installed.
    pub fn default_model(self) -> Option<&'static str> {
        match self {
            Self::OpenRouter => Some("anthropic/claude-sonnet-5.5"),
            Self::OpenAi | Self::ChatGpt => Some("gpt-6.2-sol"),
            Self::Anthropic => Some("claude-sonnet-5-5"),
            Self::Gemini => Some("gemini-flash-latest"),
            Self::Ollama | Self::Custom => None,
        }
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Provider {
    type Err = ConfigError;

    fn from_str(name: &str) -> Result<Self, ConfigError> {
        Self::ALL
            .into_iter()
            .find(|provider| provider.name().eq_ignore_ascii_case(name.trim()))
            .ok_or_else(|| ConfigError::UnknownProvider(name.to_owned()))
    }
}
