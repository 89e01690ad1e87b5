//! Connecting an account of signal-cli, and trying it.

use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::json;
use tenax_adapter::{Guide, OwnerQuestion, Question, Verified};

use crate::Signal;
use crate::failure::Failure;

const TIMEOUT: Duration = Duration::from_secs(20);

pub const GUIDE: Guide = Guide {
    steps: &[
        "Install signal-cli. Register a spare number with it, or link your own account with `signal-cli link \
         -n Tenax`. A spare number is safer: whatever reaches signal-cli's port can act as the account.",
        "Keep this running: signal-cli daemon --http --receive-mode=on-connection --no-receive-stdout",
    ],
    questions: &[
        Question::plain("The number that signal-cli has (+15550100000)", "account", "SIGNAL_ACCOUNT"),
        Question::plain("Its address, unless that is http://localhost:8080", "api_url", "SIGNAL_HTTP_URL")
            .optional(),
    ],
    // On a linked account that is not listed, all who write would get a pairing code in the owner's name.
    owner: Some(OwnerQuestion {
        label: "Your own number (the same, if you linked your account)",
        variable: "SIGNAL_ALLOWED_USERS",
    }),
};

/// Tries the account. It leaves the event stream shut, since what comes on that comes only once. The list
/// of devices is fetched from Signal, so it shows that the account is still registered.
pub(crate) async fn verify(signal: &Signal) -> Result<Verified, Failure> {
    match signal.daemon.call::<IgnoredAny>("listDevices", json!({}), TIMEOUT).await {
        Err(Failure::Refused(refusal)) if refusal.is_about_the_account() => Err(Failure::UnknownAccount),
        outcome => outcome,
    }?;
    let account = signal.daemon.account.clone();
    let chat =
        if signal.is_personal() { "Note to Self".to_owned() } else { format!("a chat with {account}") };
    Ok(Verified { account, directions: vec![format!("In Signal, open {chat}.")], warnings: Vec::new() })
}
