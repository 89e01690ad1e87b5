//! A [`Model`] on the other end of an HTTP connection.
//!
//! A call is a series of attempts. Each posts the body that the wire format wrote, and hands the
//! events of the answer to the format's reader until that has a whole reply. A failed attempt voids
//! its text. If the server refused something that can be changed or left out, the next attempt follows at
//! once, and otherwise [`Retries`] decides whether there is one.

use std::sync::{Arc, Once};
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, Response};
use secrecy::{ExposeSecret, SecretString};
use tenax_core::effort::Effort;
use tenax_core::usage::Usage;
use tokio::io::{AsyncBufRead, AsyncReadExt};
use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::adjustments::Adjustments;
use crate::cause::Cause;
use crate::chat_completions::Dialect;
use crate::config::{ApiMode, ConfigError, ModelConfig};
use crate::endpoint::Endpoint;
use crate::events::{self, Event, Events};
use crate::failure::Failure;
use crate::format::{Draft, Format, Reader};
use crate::images::{self, RefusedImages};
use crate::listing;
use crate::messages::Messages;
use crate::model::{Completion, Delta, Model, ModelError, Request};
use crate::provider::Provider;
use crate::responses::Responses;
use crate::retry::{Retries, Timeouts};
use crate::stale::StaleReasoning;
use crate::upload::Upload;
use crate::{billing, refusal};

const LARGEST_ERROR: u64 = 64 << 10;
const ERROR_BODY_TIMEOUT: Duration = Duration::from_secs(5);
const DRAIN_TIMEOUT: Duration = Duration::from_millis(100);

/// Returns a client for the model that `config` names, without sending anything. `variable` looks up the
/// environment.
pub fn connect(
    config: &ModelConfig,
    variable: &dyn Fn(&str) -> Option<String>,
) -> Result<Arc<dyn Model>, ConfigError> {
    let endpoint = Endpoint::resolve(config, variable)?;
    let timeouts = Timeouts::for_provider(endpoint.provider);
    Ok(Arc::new(Client::new(endpoint, timeouts)))
}

pub(crate) struct Client {
    endpoint: Endpoint,
    format: Box<dyn Format>,
    /// The context window that the server reported, which is asked for after its first answer.
    window: OnceCell<Option<u64>>,
    timeouts: Timeouts,
    adjustments: Mutex<Adjustments>,
    refused_images: RefusedImages,
    stale_reasoning: StaleReasoning,
    truncation_warning: Once,
}

#[async_trait]
impl Model for Client {
    fn name(&self) -> &str {
        &self.endpoint.model
    }

    fn context_length(&self) -> Option<u64> {
        self.endpoint.context_length.or_else(|| *self.window.get()?)
    }

    fn price_tier(&self) -> Option<u64> {
        self.endpoint.price.as_ref()?.tiers.iter().map(|tier| tier.above).min()
    }

    fn is_priced(&self) -> bool {
        self.endpoint.price.is_some() || self.endpoint.provider == Provider::OpenRouter
    }

    fn effort(&self) -> Option<Effort> {
        self.endpoint.effort
    }

    async fn listed_models(&self) -> Option<Vec<String>> {
        listing::names(&self.endpoint).await
    }

    fn sibling(&self, name: &str) -> Arc<dyn Model> {
        Arc::new(Self::new(self.endpoint.sibling(name), self.timeouts))
    }

    async fn complete(
        &self,
        request: Request<'_>,
        on_delta: &(dyn Fn(Delta) + Sync),
    ) -> Result<Completion, ModelError> {
        let mut retries = Retries::new(self.timeouts, request.patience);
        let set_meter = |usage| request.meter.iter().for_each(|meter| meter.set(usage));
        let mut billed = None;
        let (mut adjustments, mut suspect_images) = (self.adjustments.lock().clone(), Vec::new());
        loop {
            let messages = self.refused_images.remove_from(request.messages, &suspect_images);
            let messages = self.stale_reasoning.remove_from(messages);
            let sent = adjustments.apply(Request { messages: &messages, ..request }, &self.endpoint);
            let body = Upload::new(self.format.body(sent, adjustments.output_cap_name), sent);
            let request_bytes = body.billable_bytes();
            let charge =
                move |usage| billing::total(billed, billing::priced(usage, self.endpoint.price.as_ref()));
            let on_growth = |bytes| set_meter(Some(charge(billing::estimate(request_bytes, bytes))));
            on_growth(0);
            let (mut reader, mut draft) = (self.format.reader(), Draft::new(on_delta, &on_growth));
            let streamed = self.attempt(body, &mut *reader, &mut draft).await;

            let estimate = billing::estimate(request_bytes, draft.bytes);
            let reported = draft.usage.inspect(|usage| self.warn_of_truncation(usage, &estimate));
            let usage = charge(reported.unwrap_or(estimate));
            if reported.is_some() || matches!(streamed, Ok(()) | Err(Failure { cause: Cause::Silent(_), .. }))
            {
                billed = Some(usage);
            }
            set_meter(billed);
            let failure = match streamed.and_then(|()| reader.reply(request.messages, &mut draft)) {
                Ok(reply) => {
                    self.adjustments.lock().keep(adjustments, sent, &self.endpoint);
                    self.refused_images.remember(&suspect_images);
                    self.learn_from_listing().await;
                    return Ok(Completion { reply, usage, stand_in: None });
                }
                Err(failure) => failure.naming_tool(request.tools),
            };

            let message = failure.explain(&self.endpoint);
            let more_suspects = images::suspects(&failure, &messages);
            let will_differ = self.stale_reasoning.learn_from(&failure, &messages)
                || adjustments.learn_from(&failure, sent, &self.endpoint)
                || !more_suspects.is_empty();
            suspect_images.extend(more_suspects);
            let wait = if will_differ { Some(Duration::ZERO) } else { retries.after(&failure) };
            let Some(wait) = wait else {
                return Err(ModelError { message, usage: billed, trouble: failure.trouble() });
            };
            tracing::info!(?wait, cause = message, "retrying a model call");
            draft.discard();
            sleep(wait).await;
        }
    }
}

impl Client {
    pub fn new(endpoint: Endpoint, timeouts: Timeouts) -> Self {
        Self {
            format: format_of(&endpoint),
            adjustments: Mutex::new(Adjustments::none(&endpoint)),
            endpoint,
            window: OnceCell::new(),
            timeouts,
            refused_images: RefusedImages::default(),
            stale_reasoning: StaleReasoning::default(),
            truncation_warning: Once::new(),
        }
    }

    /// Sends the request once, and succeeds when `reader` has seen the proper end of a reply.
    async fn attempt(
        &self,
        body: Upload<'_>,
        reader: &mut dyn Reader,
        draft: &mut Draft<'_>,
    ) -> Result<(), Failure> {
        let silence = self.timeouts.silence;
        let response = timeout(silence, self.post(&body)).await.map_err(|_| Cause::Silent(silence))??;
        read_answer(events::reader(response), reader, draft, self.timeouts).await
    }

    /// Returns the response, if it is a success. A login's token that is refused is renewed once.
    async fn post(&self, body: &Upload<'_>) -> Result<Response, Failure> {
        let key = self.endpoint.current_key(None).await?;
        let Some(token) = key.as_ref().filter(|_| self.endpoint.provider == Provider::ChatGpt) else {
            return self.post_with(key.as_ref(), body).await;
        };
        match self.post_with(Some(token), body).await {
            Err(Failure { status: Some(401), .. }) => {
                let renewed = self.endpoint.current_key(Some(token.expose_secret())).await?;
                self.post_with(renewed.as_ref(), body).await
            }
            outcome => outcome,
        }
    }

    async fn post_with(&self, key: Option<&SecretString>, body: &Upload<'_>) -> Result<Response, Failure> {
        let request = self.endpoint.request_with(key, Method::POST, self.format.path()).await?;
        let response = body.attach_to(request.header(CONTENT_TYPE, "application/json")).send().await?;
        if response.status().is_success() {
            return Ok(response);
        }
        Err(refused(response).await.hiding(key.map(ExposeSecret::expose_secret)))
    }

    /// Learns the context window and the server's other models, once it has shown that it answers.
    async fn learn_from_listing(&self) {
        if self.endpoint.context_length.is_none() {
            self.window.get_or_init(|| listing::window(&self.endpoint)).await;
        }
    }

    /// Warns once if Ollama seems to drop input. It silently drops what overflows its window, and the only
    /// sign is a short prompt count.
    fn warn_of_truncation(&self, reported: &Usage, estimate: &Usage) {
        if self.endpoint.provider == Provider::Ollama && reported.input < estimate.input / 2 {
            self.truncation_warning.call_once(|| {
                tracing::warn!(
                    read = reported.input,
                    sent = estimate.input,
                    "Ollama seems to drop part of the conversation; restart it with a larger OLLAMA_CONTEXT_LENGTH"
                );
            });
        }
    }
}

pub(crate) fn format_of(endpoint: &Endpoint) -> Box<dyn Format> {
    match endpoint.api_mode {
        ApiMode::ChatCompletions => Box::new(Dialect::of(endpoint)),
        ApiMode::Messages => Box::new(Messages::of(endpoint)),
        ApiMode::Responses => Box::new(Responses::of(endpoint)),
    }
}

/// Feeds a response body to `reader`, within both of the time limits.
pub(crate) async fn read_answer(
    body: impl AsyncBufRead + Unpin,
    reader: &mut dyn Reader,
    draft: &mut Draft<'_>,
    Timeouts { silence, keep_alive, .. }: Timeouts,
) -> Result<(), Failure> {
    let (mut events, mut grew_at) = (Events::new(body), Instant::now());
    loop {
        let bytes_before = draft.bytes;
        let (deadline, limit) = (Instant::now() + silence, silence).min((grew_at + keep_alive, keep_alive));
        match timeout_at(deadline, events.next()).await.map_err(|_| Cause::Silent(limit))?? {
            Some(Event::Data(data)) => {
                if reader.event(&data, draft)? {
                    break;
                }
                if draft.bytes > bytes_before {
                    grew_at = Instant::now();
                }
            }
            Some(Event::KeepAlive) => {}
            Some(Event::Document(document)) => return reader.document(&document, draft),
            None if reader.may_close(draft) => return Ok(()),
            None => return Err(Cause::BrokenOff.into()),
        }
    }
    // Only a connection whose body was read to the end is used again.
    let _ = timeout(DRAIN_TIMEOUT, events.next()).await;
    Ok(())
}

pub(crate) async fn refused(response: Response) -> Failure {
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    let mut body = Vec::new();
    // If the body stalls or breaks, the status still says enough.
    let _ = timeout(ERROR_BODY_TIMEOUT, events::reader(response).take(LARGEST_ERROR).read_to_end(&mut body))
        .await;
    refusal::from_response(status, &headers, &body)
}
