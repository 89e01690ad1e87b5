//! Model providers behind one trait, [`Model`].
//!
//! [`connect`] turns a [`ModelConfig`] into a streaming client. The wire formats are
//! `chat_completions`, `messages` and `responses`; transport, retries and the wording of errors know
//! them only as a `format`.
//!
//! It depends only on `tenax-core`, `tenax-login` and `tenax-net`.

mod address;
mod adjustments;
mod billing;
mod catalogue;
mod cause;
mod chat_completions;
mod client;
mod config;
mod endpoint;
mod events;
mod failure;
#[cfg(feature = "fake")]
pub mod fake;
mod fallback;
mod format;
mod headers;
mod images;
mod listing;
mod messages;
mod model;
mod ollama;
mod price;
mod provider;
mod refusal;
mod responses;
mod retry;
mod stale;
mod think;
mod transcription;
mod upload;

pub use client::connect;
pub use config::{ApiMode, ConfigError, ModelConfig, OutputCapName};
pub use fallback::with_fallbacks;
pub use model::{Completion, Delta, ImageStore, Meter, Model, ModelError, Request, StandIn, Trouble};
pub use ollama::{ollama_base_url, ollama_models};
pub use price::{Price, PriceTier};
pub use provider::Provider;
pub use transcription::Transcriber;
