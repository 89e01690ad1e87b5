//! The [`Model`] trait and its types, which are all that the rest of Tenax knows about a model.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::stream::BoxStream;
use parking_lot::Mutex;
use tenax_core::effort::Effort;
use tenax_core::image::ImageRef;
use tenax_core::tool::ToolSpec;
use tenax_core::transcript::{Message, Reply};
use tenax_core::turn::Flaw;
use tenax_core::usage::Usage;

#[async_trait]
pub trait Model: Send + Sync {
    /// Returns the model's name at its provider.
    fn name(&self) -> &str;

    /// Returns the size of its context window in tokens, if that is known.
    fn context_length(&self) -> Option<u64>;

    /// Returns the length of a prompt, in tokens, above which its rates rise, if there is one.
    fn price_tier(&self) -> Option<u64> {
        None
    }

    /// Returns whether its calls come with a cost, which a money budget needs.
    fn is_priced(&self) -> bool;

    /// Returns the configured level of reasoning. `None` leaves it to the provider.
    fn effort(&self) -> Option<Effort> {
        None
    }

    /// Asks its server for the names of all its models. It gives `None` if the server does not list them.
    async fn listed_models(&self) -> Option<Vec<String>> {
        None
    }

    /// Returns another model at the same provider. Whether that model exists shows only when it is called.
    fn sibling(&self, name: &str) -> Arc<dyn Model>;

    /// Streams one reply, retrying what is transient. Dropping the future ends the request.
    async fn complete(
        &self,
        request: Request<'_>,
        on_delta: &(dyn Fn(Delta) + Sync),
    ) -> Result<Completion, ModelError>;
}

/// The place that has the content of the images which messages refer to.
pub trait ImageStore: Sync {
    /// Returns the image's base64, in parts. Nothing is read until the stream is polled.
    fn read(&self, image: &ImageRef) -> BoxStream<'static, io::Result<String>>;
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub messages: &'a [Message],
    /// It is needed if any of the messages has an image.
    pub images: Option<&'a dyn ImageStore>,
    pub tools: &'a [&'a ToolSpec],
    /// The limit on output, including reasoning, unless the model's settings have one. `None` leaves it to the
    /// provider.
    pub max_output_tokens: Option<u32>,
    /// The level of reasoning, in place of the model's configured one.
    pub effort: Option<Effort>,
    /// The most time that may be spent between attempts, in all. With zero there is no retry.
    pub patience: Duration,
    pub meter: Option<&'a Meter>,
}

impl<'a> Request<'a> {
    /// The patience for a few quick retries, after which somebody should hear of the failure.
    pub const QUICK_RETRIES: Duration = Duration::from_secs(4);

    /// Makes a request with no tools and no limit on output, which gets the quick retries.
    pub fn of(messages: &'a [Message]) -> Self {
        Self {
            messages,
            images: None,
            tools: &[],
            max_output_tokens: None,
            effort: None,
            patience: Self::QUICK_RETRIES,
            meter: None,
        }
    }
}

/// The usage of a call so far, by estimate. It is what to bill if the call is cancelled.
#[derive(Debug, Default)]
pub struct Meter(Mutex<Option<Usage>>);

impl Meter {
    pub fn set(&self, usage: Option<Usage>) {
        *self.0.lock() = usage;
    }

    pub fn take(&self) -> Option<Usage> {
        self.0.lock().take()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Delta {
    /// More of the reply's text, without reasoning.
    Text(String),
    /// The stream broke off and will be tried again, so the text so far is void.
    Discarded,
}

/// A reply that arrived whole. It has text or calls, or both.
#[derive(Clone, Debug, PartialEq)]
pub struct Completion {
    pub reply: Reply,
    pub usage: Usage,
    pub stand_in: Option<StandIn>,
}

/// A fallback that answered in the place of the model that was called.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StandIn {
    pub model: String,
    pub cause: String,
    /// Whether the fallback took over during this call.
    pub is_news: bool,
}

/// A call that failed despite its retries. The text is for users: one line with the cause and the cure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ModelError {
    pub message: String,
    /// The usage that the provider billed despite the failure, as it does for an empty reply.
    /// For a call that timed out it is an estimate.
    pub usage: Option<Usage>,
    pub trouble: Trouble,
}

/// The kind of a failure, which tells the caller what might still help.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// The provider is unavailable, so waiting or another provider might help.
    Down {
        /// The wait that it asked for.
        retry_after: Option<Duration>,
    },
    /// The account has no credit, so another provider might help.
    NoCredit,
    /// The reply can't be used, so telling the model might help.
    Flawed(Flaw),
    /// The prompt is too long, so a shorter conversation might help.
    Overflow,
    Other,
}
