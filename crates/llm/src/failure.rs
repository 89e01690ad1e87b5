//! A failed attempt, and its wording for users. Nothing here depends on the wire format.

use std::error::Error;
use std::time::Duration;

use tenax_core::duration;
use tenax_core::text::headline;
use tenax_core::tool::ToolSpec;
use tenax_core::turn::Flaw;
use tenax_login::LoginError;

use crate::cause::Cause;
use crate::config::ApiMode;
use crate::endpoint::Endpoint;
use crate::model::Trouble;
use crate::provider::Provider;

const LONGEST_DETAIL: usize = 300;

#[derive(Debug)]
pub(crate) struct Failure {
    pub cause: Cause,
    pub status: Option<u16>,
    /// The error in the words of the provider or the operating system. It may hold the key.
    pub detail: String,
    /// The wait that the provider asked for.
    pub retry_after: Option<Duration>,
    /// Whether the provider said to try again.
    pub should_retry: Option<bool>,
}

impl Failure {
    pub fn new(cause: Cause, detail: impl Into<String>) -> Self {
        Self { cause, status: None, detail: detail.into(), retry_after: None, should_retry: None }
    }

    /// Makes a failure from the innermost error. The outer ones say little, and quote the URL.
    pub fn caused_by(cause: Cause, mut error: &dyn Error) -> Self {
        while let Some(source) = error.source() {
            error = source;
        }
        Self::new(cause, error.to_string())
    }

    /// Names the tool that a refusal points to only by its position among `tools`.
    pub fn naming_tool(self, tools: &[&ToolSpec]) -> Self {
        let position = ["function_declarations[", "tools[", "tools."].into_iter().find_map(|opening| {
            let (_, rest) = self.detail.split_once(opening)?;
            rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok()
        });
        match position.and_then(|position| tools.get(position)) {
            Some(tool) if self.cause == Cause::Rejected => {
                Self { cause: Cause::ToolSchema, detail: format!("{}: {}", tool.name, self.detail), ..self }
            }
            _ => self,
        }
    }

    /// Takes a secret that the endpoint does not know, such as a login's token, out of the provider's words.
    pub fn hiding(self, secret: Option<&str>) -> Self {
        Self { detail: hide(self.detail, secret.into_iter()), ..self }
    }

    pub fn trouble(&self) -> Trouble {
        use Cause::*;
        match self.cause {
            Unreachable | ConnectTimeout | Silent(_) | BrokenOff | RateLimited | Unavailable => {
                Trouble::Down { retry_after: self.retry_after }
            }
            NoCredit | PlanLimit => Trouble::NoCredit,
            Overflow => Trouble::Overflow,
            Empty => Trouble::Flawed(Flaw::Empty),
            CutOff => Trouble::Flawed(Flaw::CutOff),
            MalformedCall => Trouble::Flawed(Flaw::MalformedCall),
            _ => Trouble::Other,
        }
    }

    /// Returns one line with the cause and the cure, free of secrets.
    pub fn explain(&self, endpoint: &Endpoint) -> String {
        let (what, cure) = self.cause.wording(endpoint);
        let status = self.status.map(|status| format!("HTTP {status}"));
        let detail = Some(sanitized(&self.detail, endpoint)).filter(|detail| !detail.is_empty());
        let evidence: Vec<String> = status.into_iter().chain(detail).collect();
        let evidence =
            if evidence.is_empty() { String::new() } else { format!(" ({})", evidence.join(": ")) };
        let wait = self.retry_after.filter(|wait| !wait.is_zero());
        let wait = wait.map(|wait| format!(" and asked for a wait of {}", duration::show(wait)));
        let (model, server) = (headline(&endpoint.model, 100), endpoint.server());
        format!("{model} at {server} {what}{}{evidence}. {cure}.", wait.unwrap_or_default())
    }
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        Self::new(cause, "")
    }
}

impl From<LoginError> for Failure {
    fn from(error: LoginError) -> Self {
        let cause = match error {
            LoginError::Unreachable(_) => Cause::Unavailable,
            _ => Cause::Key,
        };
        Self::new(cause, error.to_string())
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let cause = match (error.is_connect() || error.is_builder(), error.is_timeout()) {
            (true, true) => Cause::ConnectTimeout,
            (true, false) => Cause::Unreachable,
            (false, _) => Cause::BrokenOff,
        };
        Self::caused_by(cause, &error.without_url())
    }
}

impl Cause {
    /// Returns what the model did, and what the user can do about it.
    fn wording(self, endpoint: &Endpoint) -> (String, String) {
        let is_ollama = endpoint.provider == Provider::Ollama;
        let is_on_plan = endpoint.provider == Provider::ChatGpt;
        let is_openais_older_format =
            endpoint.provider == Provider::OpenAi && endpoint.api_mode == ApiMode::ChatCompletions;
        let use_responses = "Set `api_mode: responses` in config.yaml, or choose another model";
        let another_model = "Try again, or choose another model in config.yaml";
        let if_it_lasts = "If it lasts, choose another model in config.yaml, or add `fallback_providers`";
        let (what, cure): (&str, &str) = match self {
            Self::Unreachable | Self::ConnectTimeout if is_ollama => {
                ("cannot be reached", "Start it with `ollama serve`, or correct `base_url` or OLLAMA_HOST")
            }
            Self::Unreachable | Self::ConnectTimeout => (
                "cannot be reached",
                "Check the network, that the server is running, and `base_url` in config.yaml",
            ),
            Self::Silent(limit) => (&format!("sent nothing for {}", duration::show(limit)), if_it_lasts),
            Self::BrokenOff => ("broke off its reply", "If it recurs, check the network"),
            Self::TooLarge => ("sent more than a reply may hold", another_model),
            Self::NotUnderstood => (
                "did not answer like a model server",
                "Check `base_url` in config.yaml, which usually ends in /v1",
            ),
            Self::Key if is_on_plan => ("needs a login", "Run `tenax login chatgpt`"),
            Self::Forbidden if is_on_plan => (
                "denied access",
                "Check that the account's ChatGPT plan may be used by apps, or choose another model in config.yaml",
            ),
            Self::PlanLimit => (
                "reached a limit of the ChatGPT plan",
                "See https://chatgpt.com/settings/usage, or add `fallback_providers`",
            ),
            Self::Key => match &endpoint.key {
                Some(key) => ("refused the API key", &format!("Put a valid key in {}", key.source)),
                None => ("wants an API key", "Set `api_key` in config.yaml"),
            },
            Self::Forbidden => (
                "denied access",
                "Check that the API key may use this model, or choose another in config.yaml",
            ),
            Self::NoCredit => ("found no credit on the account", "Add credit or raise the key's limit"),
            Self::NotFound if is_ollama => (
                "was not found",
                "Fetch it with `ollama pull`, or correct `default` or `base_url` in config.yaml",
            ),
            Self::NotFound => (
                "was not found",
                "Check the model's name in `default`, and `base_url` (which usually ends in /v1), in config.yaml",
            ),
            Self::Overflow => ("has no room for a conversation this long", "Start a fresh session with /new"),
            Self::RateLimited => ("hit a rate limit", "If it recurs, raise the account's limits"),
            Self::Unavailable => ("is unavailable", if_it_lasts),
            Self::NoTools => (
                "cannot call tools",
                "Turn on tool calls in the server, or set `default` in config.yaml to a model that has them",
            ),
            Self::NeedsResponses => ("cannot call tools through Chat Completions", use_responses),
            Self::Effort if is_openais_older_format => ("cannot turn its reasoning off", use_responses),
            Self::Effort => (
                "refused the level of reasoning",
                "Choose another with /reasoning, or with `reasoning_effort` in config.yaml",
            ),
            Self::ToolSchema => (
                "refused the definition of a tool",
                "If it is an MCP server's, add it to that server's `tools.exclude` in config.yaml",
            ),
            Self::Workspace => (
                "needs to be told a workspace",
                "Make a key for one workspace, or set `headers: {anthropic-workspace-id: ID}` in config.yaml",
            ),
            Self::OutputCapTooHigh => {
                ("refused the output limit", "Set a lower `max_output_tokens` in config.yaml")
            }
            Self::ChatTemplate => (
                "has a chat template that refuses this conversation",
                "Serve it with a template made for tool calls, or start a fresh session with /new",
            ),
            Self::OutputCapName => (
                "refused the name of the output limit",
                "Set `output_cap_name` in config.yaml to max_tokens or max_completion_tokens",
            ),
            Self::StaleReplay | Self::Rejected => (
                "refused the request",
                "Check the model's settings in config.yaml, or start a fresh session with /new",
            ),
            Self::Empty => ("sent an empty reply", another_model),
            Self::CutOff => (
                "reached its output limit before it had a usable reply",
                "Ask for smaller steps, raise `max_output_tokens` in config.yaml, or start a fresh session with /new",
            ),
            Self::MalformedCall => ("wrote a tool call that its provider could not read", another_model),
            Self::Filtered => (
                "withheld its reply under a content filter",
                "Reword the request, or start a fresh session with /new",
            ),
        };
        (what.to_owned(), cure.to_owned())
    }
}

fn hide<'a>(text: String, secrets: impl Iterator<Item = &'a str>) -> String {
    // Local servers are given stand-ins like `x`, and hiding those would garble every word.
    secrets.filter(|secret| secret.len() > 3).fold(text, |text, secret| text.replace(secret, "[hidden]"))
}

fn sanitized(detail: &str, endpoint: &Endpoint) -> String {
    let scrubbed = hide(detail.to_owned(), endpoint.secrets());
    headline(&scrubbed.replace(char::is_control, " "), LONGEST_DETAIL).trim_end_matches('.').to_owned()
}
