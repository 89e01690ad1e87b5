//! The causes of a failed attempt, and how a provider's error is sorted into one.
//!
//! Providers agree on neither statuses nor codes. So a known code or phrase decides first, then a status with
//! one meaning, then the gist of the message, and last the class of the status.

use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Unreachable,
    ConnectTimeout,
    Silent(Duration),
    BrokenOff,
    TooLarge,
    NotUnderstood,
    Key,
    Forbidden,
    NoCredit,
    /// The ChatGPT plan, or the share of it that Tenax was given, is used up for now.
    PlanLimit,
    NotFound,
    Overflow,
    RateLimited,
    Unavailable,
    NoTools,
    /// The model calls tools only in the Responses format.
    NeedsResponses,
    /// The server refused the definition of one tool.
    ToolSchema,
    /// Anthropic wants to be told the workspace, since the key belongs to none.
    Workspace,
    /// The server refused the level of reasoning.
    Effort,
    ChatTemplate,
    OutputCapName,
    OutputCapTooHigh,
    /// Replayed reasoning no longer fits the conversation before it.
    StaleReplay,
    Rejected,
    Empty,
    CutOff,
    MalformedCall,
    Filtered,
}

/// The codes that name a cause, in an error's `code` or `type`. The numbers are those of Z.AI and MiniMax.
const CODES: &[(Cause, &[&str])] = &[
    (Cause::Overflow, &["1261"]),
    (Cause::PlanLimit, &["subscription_sharing_usage_limit_exceeded"]),
    (Cause::Forbidden, &["subscription_sharing_user_not_eligible"]),
    (Cause::NoCredit, &["1008", "1113", "arrearage", "billing_error", "exceeded_current_quota_error"]),
];

/// The phrases that name a cause anywhere in an error. The first match wins.
const PHRASES: &[(Cause, &[&str])] = &[
    (
        Cause::NoCredit,
        &[
            "insufficient_quota",
            "credit balance is too low",
            "api usage limits",
            "limit: 0",
            "key limit exceeded",
        ],
    ),
    (Cause::MalformedCall, &["tool_use_failed", "error parsing tool call", "failed to parse tool call"]),
    (
        Cause::Overflow,
        &[
            "context_length_exceeded",
            "context length of only",
            "exceed_context_size_error",
            "exceeded model token limit",
            "exceeds the available context size",
            "exceeds the context window",
            "exceeds the maximum number of tokens",
            "`inputs` tokens + `max_new_tokens`",
            "maximum context length",
            "maximum context limit",
            "maximum input length",
            "maximum prompt length",
            "prompt is too long",
            "range of input length",
            "reduce the length of the messages",
            "request_too_large",
            // This comes as a rate limit, but the one request is over what a whole minute allows.
            "request too large for",
        ],
    ),
    (Cause::Workspace, &["anthropic-workspace-id"]),
    (Cause::Key, &["invalid_api_key", "authentication_error", "api key not valid", "pass a valid api key"]),
    (Cause::ChatTemplate, &["roles must alternate"]),
    (Cause::NeedsResponses, &["function tools with", "only supported in v1/responses"]),
    (Cause::NoTools, &["--jinja", "--enable-auto-tool-choice", "not support tools", "support tool use"]),
    (Cause::ToolSchema, &["invalid schema for function"]),
    (Cause::OutputCapName, &["unsupported parameter: 'max_", "use 'max_completion_tokens'"]),
    (
        Cause::OutputCapTooHigh,
        &[
            "max_tokens is too large",
            "maximum allowed number of output tokens",
            "range of max_tokens",
            "tokens` must be less than",
        ],
    ),
    (
        Cause::StaleReplay,
        &[
            "bound to a different conversation",
            "corrupted thought signature",
            "thought signature is not valid",
            "invalid_encrypted_content",
            "invalid `signature`",
        ],
    ),
    (Cause::NotFound, &["model_not_found", "not a valid model"]),
];

/// The phrases with which a refused request blames the level of reasoning.
const EFFORT_PHRASES: &[&str] = &[
    "adaptive thinking",
    "effort level",
    "effort parameter",
    "output_config",
    "reasoning effort",
    "reasoning.effort",
    "reasoning_effort",
    "reasoningeffort",
    "reasoning is mandatory",
    "reasoning value",
    "support thinking",
    "think value",
    "thinking level",
    "thinking.type",
];

/// What a provider's error says of its cause.
pub(crate) struct Clues<'a> {
    pub status: Option<u16>,
    /// The error's `type`.
    pub kind: &'a str,
    pub code: &'a str,
    /// The field of the request that the error blames. OpenAI's message may not name it.
    pub param: &'a str,
    pub message: &'a str,
    /// Whether the provider asked for a wait, which means that the trouble will pass.
    pub asks_for_wait: bool,
}

impl Clues<'_> {
    pub fn cause(&self) -> Cause {
        let text = format!("{} {} {}", self.kind, self.code, self.message).to_lowercase();
        let is_code = |code: &&str| [self.kind, self.code].iter().any(|own| own.eq_ignore_ascii_case(code));
        let coded = CODES.iter().find(|(_, codes)| codes.iter().any(is_code));
        let named = coded.or_else(|| PHRASES.iter().find(|(_, phrases)| has_any(&text, phrases)));
        match (named, self.status) {
            (Some((cause, _)), _) => *cause,
            (_, Some(300..=399)) => Cause::NotUnderstood,
            (_, Some(401)) => Cause::Key,
            (_, Some(402)) if self.asks_for_wait => Cause::RateLimited,
            (_, Some(402)) => Cause::NoCredit,
            (_, Some(404 | 405)) => Cause::NotFound,
            (_, Some(413)) => Cause::Overflow,
            (_, Some(408 | 409 | 501..)) => Cause::Unavailable,
            _ if !self.asks_for_wait && is_about_money(&text) => Cause::NoCredit,
            (_, Some(429)) => Cause::RateLimited,
            _ if !self.asks_for_wait && is_about_length(&text) => Cause::Overflow,
            (_, Some(403)) => Cause::Forbidden,
            (_, Some(500)) => Cause::Unavailable,
            (_, None) if self.kind != "invalid_request_error" => Cause::Unavailable,
            _ if self.param.starts_with("reasoning") || has_any(&text, EFFORT_PHRASES) => Cause::Effort,
            _ => Cause::Rejected,
        }
    }
}

/// Returns whether an error says, in whatever words, that money or an allowance has run out.
fn is_about_money(text: &str) -> bool {
    let text = spaced(text);
    let money = [
        " balance ",
        " billing hard limit",
        " billing limit",
        " budget ",
        " credit",
        " funds ",
        " spend",
        " usage limit",
    ];
    let lack = [
        "depleted",
        "exceed",
        "exhausted",
        "insufficient",
        " no credit",
        "not enough",
        "out of",
        "reached",
        "too low",
    ];
    has_any(&text, &money) && has_any(&text, &lack) && !has_any(&text, &["rate limit", "thinking"])
}

/// Returns whether an error says, in whatever words, that the conversation is too long.
fn is_about_length(text: &str) -> bool {
    let text = spaced(text);
    let subject = [" context ", " conversation ", " input ", " messages ", " prompt ", "too many tokens"];
    let measure = [" length ", " size ", " token", " window ", "too long"];
    let excess = [
        "exceed",
        "greater than",
        "larger than",
        "longer than",
        "overflow",
        "too large",
        "too long",
        "too many",
    ];
    // These are about one part of a request, or about a span of time.
    let other = ["array too long", "string too long", " image", "rate limit", " per min", "took too long"];
    has_any(&text, &subject) && has_any(&text, &measure) && has_any(&text, &excess) && !has_any(&text, &other)
}

/// Returns `text` with a space around every word and no punctuation, so that a code reads like a sentence.
fn spaced(text: &str) -> String {
    format!(" {} ", text.replace(|c: char| !c.is_alphanumeric(), " "))
}

fn has_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}
