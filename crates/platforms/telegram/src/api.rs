//! One call to the Bot API.
//!
//! The requests and the models are teloxide's, but its client is not used: that
//! sleeps for 10 s on a 5xx, has one time-out for every method, and drops the status code by which
//! failures are sorted.

use std::time::Duration;

use reqwest::multipart::Form;
use reqwest::{Method, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use teloxide_core::net::TELEGRAM_API_URL;
use teloxide_core::requests::Payload;
use teloxide_core::types::ChatId;
use tenax_adapter::TransportError::BadResponse;
use tenax_adapter::{FILE_TIMEOUT, FetchError, json, retry_after};
use tenax_core::text::headline;
use tracing::warn;
use url::Url;

use crate::failure::Failure;

/// How long an answer may take.
const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub(crate) struct Api {
    token: SecretString,
    /// The API's address, without a closing slash.
    server: String,
}

#[derive(Deserialize)]
struct Answer<T> {
    result: Option<T>,
    error_code: Option<u16>,
    #[serde(default)]
    description: String,
    #[serde(default)]
    parameters: Parameters,
}

#[derive(Default, Deserialize)]
struct Parameters {
    retry_after: Option<u32>,
    migrate_to_chat_id: Option<ChatId>,
}

impl Api {
    pub fn new(server: Option<&Url>, token: &str) -> Self {
        let server = server.map_or(TELEGRAM_API_URL, Url::as_str).trim_end_matches('/').to_owned();
        Self { token: token.into(), server }
    }

    /// Makes one attempt. `T` is as much of the result as the caller needs.
    pub async fn call<T: DeserializeOwned, P: Payload + Serialize>(&self, payload: &P) -> Result<T, Failure> {
        let hold = payload.timeout_hint().filter(|hold| !hold.is_zero());
        // A long poll that takes twice the time it asked for is on a dead connection.
        let timeout = hold.map_or(TIMEOUT, |hold| hold * 2);
        self.exchange(self.request(Method::POST, "bot", P::NAME).await?.timeout(timeout).json(payload)).await
    }

    pub async fn upload<T: DeserializeOwned>(&self, method: &str, form: Form) -> Result<T, Failure> {
        self.exchange(self.request(Method::POST, "bot", method).await?.timeout(FILE_TIMEOUT).multipart(form))
            .await
    }

    /// Downloads the file at a path that `getFile` gave.
    pub async fn download(&self, path: &str) -> Result<Vec<u8>, FetchError> {
        tenax_adapter::download(self.request(Method::GET, "file/bot", path).await?).await
    }

    async fn request(&self, method: Method, prefix: &str, path: &str) -> Result<RequestBuilder, Failure> {
        let url = Url::parse(&format!("{}/{prefix}{}/{path}", self.server, self.token.expose_secret()))?;
        let client = tenax_net::client(&url).await?;
        Ok(client.request(method, url))
    }

    async fn exchange<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Failure> {
        let response = request.send().await?;
        let status = response.status().as_u16();
        let wait = retry_after(&response);
        self.read(status, wait, &tenax_net::read_answer(response).await?)
    }

    /// Waits out a 429, as the gateway's back-off would not know for how long.
    pub async fn call_waiting_out_limits<T: DeserializeOwned, P: Payload + Serialize>(
        &self,
        payload: &P,
    ) -> Result<T, Failure> {
        loop {
            let wait = match self.call(payload).await {
                Err(Failure::RateLimited(wait)) => wait,
                outcome => return outcome,
            };
            warn!("Telegram asks for a pause of {wait:?} before the next {}", P::NAME);
            tokio::time::sleep(wait).await;
        }
    }

    fn read<T: DeserializeOwned>(&self, status: u16, wait: Duration, body: &[u8]) -> Result<T, Failure> {
        match json::parse(body) {
            Ok(Answer { result: Some(result), .. }) => Ok(result),
            Ok(Answer { error_code: Some(429), parameters, .. }) => {
                let stated = parameters.retry_after.map(|seconds| Duration::from_secs(seconds.max(1).into()));
                Err(Failure::RateLimited(stated.unwrap_or(wait)))
            }
            Ok(Answer { parameters: Parameters { migrate_to_chat_id: Some(to), .. }, .. }) => {
                Err(Failure::Migrated(to))
            }
            Ok(Answer { error_code: Some(code), description, .. }) => {
                Err(Failure::Refused { code, description: self.scrubbed(&description) })
            }
            _ if status == 429 => Err(Failure::RateLimited(wait)),
            _ => Err(Failure::Transport(BadResponse(status))),
        }
    }

    /// Removes the token from a text. A proxy may repeat the URL, with or without its colon escaped.
    fn scrubbed(&self, text: &str) -> String {
        let secret = self.token.expose_secret().rsplit(':').next().unwrap_or_default();
        headline(&text.replace(secret, "<token>"), 300)
    }
}
