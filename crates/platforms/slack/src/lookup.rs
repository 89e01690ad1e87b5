//! What Slack knows and a delivery does not say.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use slack_morphism::SlackChannelId;
use slack_morphism::api::{
    SlackApiConversationsInfoRequest, SlackApiConversationsRepliesRequest, SlackApiUsersInfoRequest,
};
use tenax_core::inbound::Sender;
use tracing::debug;
use url::Url;

use crate::address::Address;
use crate::api::Api;
use crate::failure::Failure;
use crate::message::Message;

/// The time limit of a look-up. Slack wants its acknowledgement within 3 s, and one delivery makes at most
/// two look-ups.
const TIMEOUT: Duration = Duration::from_secs(1);
const MAX_NAMES: usize = 1000;

#[derive(Deserialize)]
pub(crate) struct Identity {
    /// The bot's user id.
    pub user_id: String,
    /// The workspace's address.
    pub url: Url,
}

/// The names of the people who wrote lately, by their ids.
#[derive(Default)]
pub(crate) struct Names(Mutex<HashMap<String, String>>);

/// Runs a call within the short time limit of a look-up. A delivery waits for it, and can do without it.
pub(crate) async fn with_short_timeout<T>(call: impl Future<Output = Result<T, Failure>>) -> Option<T> {
    let outcome = tokio::time::timeout(TIMEOUT, call).await.ok()?;
    outcome.inspect_err(|failure| debug!("going on without a look-up: {failure}")).ok()
}

pub(crate) async fn identity(api: &Api) -> Result<Identity, Failure> {
    api.read("auth.test", &()).await
}

/// Returns the text of the first message of `thread`, if it is a thread.
pub(crate) async fn thread_root_text(api: &Api, thread: &Address) -> Option<String> {
    #[derive(Deserialize)]
    struct Answer {
        messages: Vec<Message>,
    }
    let first = thread.thread.as_ref()?;
    let request =
        SlackApiConversationsRepliesRequest::new(thread.channel.clone(), first.into()).with_limit(1);
    let Answer { messages } = with_short_timeout(api.read("conversations.replies", &request)).await?;
    messages.into_iter().find(|message| message.ts == *first).map(|message| message.text)
}

/// Returns whether Slack says that the bot is not in `channel`.
pub(crate) async fn is_outside(api: &Api, channel: &SlackChannelId) -> bool {
    #[derive(Deserialize)]
    struct Answer {
        channel: Channel,
    }
    #[derive(Deserialize)]
    struct Channel {
        is_member: Option<bool>,
    }
    let request = SlackApiConversationsInfoRequest::new(channel.clone());
    let is_outside = async {
        match api.read("conversations.info", &request).await {
            Err(failure) if failure.is_one_of(&["channel_not_found"]) => Ok(true),
            outcome => outcome.map(|Answer { channel }| channel.is_member == Some(false)),
        }
    };
    with_short_timeout(is_outside).await.unwrap_or(false)
}

impl Names {
    /// Returns the sender with this id. The id stands in for a name that can't be had.
    pub async fn sender(&self, api: &Api, id: &str) -> Sender {
        let known = self.0.lock().get(id).cloned();
        let name = match known {
            Some(name) => Some(name),
            None => self.fetch(api, id).await,
        };
        Sender { id: id.to_owned(), name: name.unwrap_or_else(|| id.to_owned()) }
    }

    async fn fetch(&self, api: &Api, id: &str) -> Option<String> {
        #[derive(Deserialize)]
        struct Answer {
            user: User,
        }
        #[derive(Deserialize)]
        struct User {
            real_name: Option<String>,
            name: String,
        }
        let Answer { user } =
            with_short_timeout(api.read("users.info", &SlackApiUsersInfoRequest::new(id.into()))).await?;
        let name = user.real_name.filter(|name| !name.is_empty()).unwrap_or(user.name);
        let mut names = self.0.lock();
        if names.len() >= MAX_NAMES {
            names.clear();
        }
        names.insert(id.to_owned(), name.clone());
        Some(name)
    }
}
