//! Why a call failed, and what the gateway should make of it.

use std::time::Duration;

use tenax_adapter::{ConnectionError, FetchError, Peer, SendError, TransportError};

const PEER: Peer<'_> =
    Peer { name: "Slack", cure: "check the network, any proxy, and platforms.slack.api_url if you set it" };

/// The reason why a call failed. No text in here holds a token.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{}", .0.describe(PEER))]
    Transport(TransportError),
    #[error("Slack asks for a pause of {0:?}")]
    RateLimited(Duration),
    #[error("Slack refused {method} ({code}){}", cure(method, code, needed.as_deref()))]
    Refused { method: &'static str, code: String, needed: Option<String> },
}

pub(crate) const OPEN_SOCKET: &str = "apps.connections.open";

const BAD_TOKEN: &[&str] = &[
    "account_inactive",
    "invalid_auth",
    "not_allowed_token_type",
    "not_authed",
    "token_expired",
    "token_revoked",
];

/// The codes for a chat that is gone, or that the bot is out of.
const CHAT_IS_GONE: &[&str] =
    &["channel_not_found", "is_archived", "is_inactive", "not_in_channel", "thread_not_found"];
/// The codes for a setting that keeps the bot from writing, until an admin changes it.
const MAY_NOT_WRITE: &[&str] = &[
    "ekm_access_denied",
    "messages_tab_disabled",
    "restricted_action",
    "restricted_action_non_threadable_channel",
    "restricted_action_read_only_channel",
    "restricted_action_thread_locked",
    "restricted_action_thread_only_channel",
];

const MAY_HAVE_WORKED: &[&str] = &["fatal_error", "internal_error"];
const TRANSIENT: &[&str] =
    &["org_login_required", "request_timeout", "service_unavailable", "team_added_to_org"];

fn cure(method: &str, code: &str, needed: Option<&str>) -> String {
    let cure = match code {
        _ if method == OPEN_SOCKET && (BAD_TOKEN.contains(&code) || code == "missing_scope") => {
            "the app token is wrong or revoked; on the app's page Basic Information, generate an App-Level \
             Token with the scope connections:write, put it in SLACK_APP_TOKEN and reload Tenax"
        }
        _ if BAD_TOKEN.contains(&code) => {
            "the bot token is wrong or revoked; copy the Bot User OAuth Token from the app's page OAuth & \
             Permissions to SLACK_BOT_TOKEN and reload Tenax"
        }
        "missing_scope" => &format!(
            "the app lacks a permission; on its page OAuth & Permissions, add {} to the Bot Token Scopes, \
             and reinstall it",
            needed.unwrap_or("what the manifest lists")
        ),
        "not_in_channel" | "channel_not_found" => "the bot is not in that channel; add it there with /invite",
        "messages_tab_disabled" => "on the app's page App Home, turn on the Messages Tab",
        _ if MAY_NOT_WRITE.contains(&code) => "ask an admin of the workspace to let the app post there",
        _ => return String::new(),
    };
    format!(": {cure}")
}

impl Failure {
    pub fn is_one_of(&self, codes: &[&str]) -> bool {
        matches!(self, Self::Refused { code, .. } if codes.contains(&code.as_str()))
    }

    /// Returns whether the same call will be refused again, unless a person does something about it.
    pub fn is_permanent(&self) -> bool {
        matches!(self, Self::Refused { .. }) && !self.is_one_of(MAY_HAVE_WORKED) && !self.is_one_of(TRANSIENT)
    }

    fn is_about_credentials(&self) -> bool {
        self.is_one_of(BAD_TOKEN) || self.is_one_of(&["missing_scope"])
    }
}

/// Lets `?` take the errors of reqwest and of a URL too.
impl<E: Into<TransportError>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Transport(error.into())
    }
}

impl From<Failure> for SendError {
    fn from(failure: Failure) -> Self {
        let text = failure.to_string();
        match failure {
            // Posting is limited for each channel.
            Failure::RateLimited(wait) => Self::RateLimited { wait, whole_platform: false },
            Failure::Transport(error) => error.to_send_error(PEER),

            _ if failure.is_one_of(MAY_HAVE_WORKED) => Self::Uncertain(text),
            _ if failure.is_one_of(CHAT_IS_GONE) => Self::Unreachable(text),
            _ if failure.is_one_of(MAY_NOT_WRITE) => Self::Transient(text),
            _ if failure.is_permanent() && !failure.is_about_credentials() => Self::Permanent(text),
            _ => Self::Transient(text),
        }
    }
}

impl From<Failure> for ConnectionError {
    fn from(failure: Failure) -> Self {
        if failure.is_about_credentials() {
            Self::Fatal(failure.to_string())
        } else {
            Self::Transient(failure.to_string())
        }
    }
}

impl From<Failure> for FetchError {
    fn from(failure: Failure) -> Self {
        if failure.is_permanent() {
            Self::Permanent(failure.to_string())
        } else {
            Self::Transient(failure.to_string())
        }
    }
}
