//! Reading a provider's error, whether it comes with an HTTP status or in the middle of a stream.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::failure::{Cause, Failure};

/// The phrases that identify each cause, of which the first match wins. Providers agree on neither statuses
/// nor codes, so their words come first.
const PHRASES: &[(Cause, &[&str])] = &[
    (Cause::NoCredit, &["insufficient_quota", "credit balance is too low", "api usage limits", "limit: 0"]),
    (Cause::MalformedCall, &["tool_use_failed", "error parsing tool call", "failed to parse tool call"]),
    (
        Cause::Overflow,
        &[
            "context_length_exceeded",
            "exceed_context_size_error",
            "exceeds the available context size",
            "exceeds the context window",
            "exceeds the maximum number of tokens",
            "maximum context length",
            "prompt is too long",
            "request_too_large",
        ],
    ),
    (Cause::Key, &["invalid_api_key", "authentication_error", "api key not valid", "pass a valid api key"]),
    (Cause::ChatTemplate, &["roles must alternate"]),
    (
        Cause::NoTools,
        &[
            "--jinja",
            "--enable-auto-tool-choice",
            "not support tools",
            "support tool use",
            "function tools with",
        ],
    ),
    (Cause::OutputCapName, &["unsupported parameter: 'max_", "use 'max_completion_tokens'"]),
    (
        Cause::StaleReplay,
        &[
            "bound to a different conversation",
            "thought signature is not valid",
            "invalid_encrypted_content",
            "invalid `signature`",
        ],
    ),
    (Cause::NotFound, &["model_not_found", "not a valid model"]),
];

/// Classifies a response whose status is not a success.
pub(crate) fn from_response(status: u16, headers: &HeaderMap, body: &[u8]) -> Failure {
    let header = |name| headers.get(name)?.to_str().ok();
    let wait = header("retry-after-ms")
        .and_then(|milliseconds| length(milliseconds, 0.001))
        .or_else(|| header("retry-after").and_then(retry_after));
    let should_retry = header("x-should-retry").and_then(|flag| flag.parse().ok());
    Failure { should_retry, ..read(Some(status), wait, &json_or_text(body)) }
}

/// Classifies an error that came after HTTP 200.
pub(crate) fn from_stream(error: &Value) -> Failure {
    read(None, None, error)
}

pub(crate) fn json_or_text(body: &[u8]) -> Value {
    serde_json::from_slice(body).unwrap_or_else(|_| Value::String(String::from_utf8_lossy(body).into_owned()))
}

fn read(status: Option<u16>, wait: Option<Duration>, body: &Value) -> Failure {
    // Gemini wraps the body in an array.
    let body = body.get(0).unwrap_or(body);
    let error = body.get("error").unwrap_or(body);
    let coded = error["code"].as_u64().filter(|code| (400..600).contains(code));
    let status = status.or(coded.and_then(|code| code.try_into().ok()));
    let mut details = error["details"].as_array().into_iter().flatten();
    let retry_after = wait.or_else(|| {
        details.find_map(|detail| length(detail["retryDelay"].as_str()?.strip_suffix('s')?, 1.0))
    });

    let detail = words(error);
    let clues = format!("{} {} {detail}", error["type"], error["code"]).to_lowercase();
    let named = PHRASES.iter().find(|(_, phrases)| phrases.iter().any(|phrase| clues.contains(phrase)));
    let cause = match (named, status) {
        (Some((cause, _)), _) => *cause,
        (_, Some(300..=399)) => Cause::NotUnderstood,
        (_, Some(401)) => Cause::Key,
        (_, Some(402)) if retry_after.is_none() => Cause::NoCredit,
        (_, Some(402 | 429)) => Cause::RateLimited,
        (_, Some(403)) => Cause::Forbidden,
        (_, Some(404 | 405)) => Cause::NotFound,
        (_, Some(413)) => Cause::Overflow,
        (_, Some(408 | 409 | 500..)) => Cause::Unavailable,
        (_, None) if error["type"] != "invalid_request_error" => Cause::Unavailable,
        _ => Cause::Rejected,
    };
    Failure { cause, status, detail, retry_after, should_retry: None }
}

fn words(error: &Value) -> String {
    let message = [error, &error["message"], &error["detail"]].into_iter().find_map(Value::as_str);
    // OpenRouter's own message is only "Provider returned error".
    match (message, error["metadata"]["raw"].as_str()) {
        (Some(message), Some(upstream)) => format!("{message}: {upstream}"),
        (Some(page), None) if page.trim_start().starts_with('<') => "a web page".to_owned(),
        (Some(message), None) => message.to_owned(),
        (None, _) => error.to_string(),
    }
}

fn retry_after(text: &str) -> Option<Duration> {
    let until = |date: SystemTime| date.duration_since(SystemTime::now()).unwrap_or_default();
    length(text, 1.0).or_else(|| httpdate::parse_http_date(text).ok().map(until))
}

fn length(count: &str, unit_in_seconds: f64) -> Option<Duration> {
    let count = count.trim().parse::<f64>().ok().filter(|count| *count >= 0.0)?;
    Some(Duration::try_from_secs_f64(count * unit_in_seconds).unwrap_or(Duration::MAX))
}
