//! Messages and the typing indicator.

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tenax_adapter::{SendError, Sent, Typing};
use tenax_core::outbound::Piece;
use tracing::warn;

use crate::Signal;
use crate::address::Address;
use crate::failure::Delivery;

/// The time limit of a send. The first message to a large group sets up a session with each member.
const SEND_TIMEOUT: Duration = Duration::from_secs(60);
/// The time limit for setting the typing indicator, behind which the chat's next message waits.
const TYPING_TIMEOUT: Duration = Duration::from_secs(5);
/// How often the typing indicator is renewed. It shows for 15 seconds.
const TYPING_RENEWAL: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
struct Receipt {
    /// The time of sending, in milliseconds. It is also the message's id.
    timestamp: i64,
    #[serde(default)]
    results: Vec<Delivery>,
}

impl Signal {
    pub(crate) async fn send_piece(&self, to: &Address, piece: &Piece) -> Result<Sent, SendError> {
        let (styles, message) = crate::markup::styles_and_message(&piece.text);
        let content = [("message", json!(message)), ("textStyle", styles.split_whitespace().collect())];
        self.send_content(to, piece, content, SEND_TIMEOUT).await
    }

    pub(crate) async fn send_content(
        &self,
        to: &Address,
        piece: &Piece,
        content: [(&str, Value); 2],
        timeout: Duration,
    ) -> Result<Sent, SendError> {
        let mut parameters = to.parameters();
        for (name, value) in content {
            parameters[name] = value;
        }
        // Otherwise a note to self never rings.
        parameters["notifySelf"] = json!(self.is_note_to_self(to) && !piece.silent);
        let Receipt { timestamp, results } = self.daemon.call("send", parameters, timeout).await?;

        let (reached, missed): (Vec<_>, Vec<_>) = results.into_iter().partition(Delivery::succeeded);
        match Delivery::error_of(&missed) {
            Some(error) if reached.is_empty() => return Err(error),
            // A repeat would go to all the others again.
            Some(error) => warn!(chat = %to, "a message missed {} of the group: {error}", missed.len()),
            None => {}
        }
        let at = Timestamp::from_millisecond(timestamp).unwrap_or_else(|_| Timestamp::now());
        Ok(Sent { id: timestamp.to_string(), at })
    }

    fn is_note_to_self(&self, chat: &Address) -> bool {
        matches!(chat, Address::Person(id) if self.is_me(Some(id)))
    }
}

#[async_trait]
impl Typing for Signal {
    fn renew_every(&self) -> Duration {
        TYPING_RENEWAL
    }

    async fn set(&self, chat: &str, working: bool) -> Result<(), SendError> {
        let to = chat.parse()?;
        if !self.is_note_to_self(&to) {
            let mut parameters = to.parameters();
            parameters["stop"] = json!(!working);
            self.daemon.call::<IgnoredAny>("sendTyping", parameters, TYPING_TIMEOUT).await?;
        }
        Ok(())
    }
}
