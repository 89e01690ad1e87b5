//! Calls to Discord's HTTP API.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use reqwest::header::{AUTHORIZATION, HeaderValue, USER_AGENT};
use reqwest::multipart::Form;
use reqwest::{Method, RequestBuilder, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tenax_adapter::TransportError::BadResponse;
use tenax_adapter::{FILE_TIMEOUT, LONGEST_WAIT, ServiceClock, json, retry_after};
use url::Url;

use crate::failure::Failure;
use crate::route::Route;

pub(crate) const DISCORD_API: &str = "https://discord.com/api/v10";

const TIMEOUT: Duration = Duration::from_secs(20);
/// The most bytes of an answer that are read. A page of a hundred messages, each with the one that it
/// replies to, is well below this.
const MAX_RESPONSE_BYTES: usize = 16 << 20;

#[derive(Clone)]
pub(crate) struct Api {
    base: Url,
    token: SecretString,
    pub clock: ServiceClock,
}

/// The body of an answer that is no success.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ErrorBody {
    code: u32,
    message: Option<String>,
    retry_after: Option<f64>,
    global: Option<bool>,
}

impl Api {
    pub fn new(base: Url, token: SecretString) -> Self {
        Self { base, token, clock: ServiceClock::default() }
    }

    pub fn token(&self) -> &str {
        self.token.expose_secret()
    }

    pub fn is_encrypted(&self) -> bool {
        self.base.scheme() == "https"
    }

    /// Returns whether the address is on Discord's file servers, or on the configured one.
    pub fn serves_files_at(&self, url: &Url) -> bool {
        let is_cdn = matches!(url.host_str(), Some("cdn.discordapp.com" | "media.discordapp.net"));
        (is_cdn && url.scheme() == "https") || url.origin() == self.base.origin()
    }

    /// Posts a form, in one attempt.
    pub async fn upload<T: DeserializeOwned>(&self, route: Route<'_>, form: Form) -> Result<T, Failure> {
        self.answer(self.request(Method::POST, route).await?.timeout(FILE_TIMEOUT).multipart(form)).await
    }

    /// Gets a resource, in one attempt.
    pub async fn get_once<T: DeserializeOwned>(&self, route: Route<'_>) -> Result<T, Failure> {
        self.answer(self.request(Method::GET, route).await?).await
    }

    /// Sends a JSON body, in one attempt.
    pub async fn submit<T: DeserializeOwned>(
        &self,
        method: Method,
        route: Route<'_>,
        body: &impl Serialize,
    ) -> Result<T, Failure> {
        self.answer(self.request(method, route).await?.json(body)).await
    }

    /// Deletes a resource, in one attempt.
    pub async fn delete(&self, route: Route<'_>) -> Result<(), Failure> {
        self.answer(self.request(Method::DELETE, route).await?).await
    }

    /// Gets a resource in up to four attempts, as a failure here costs the connection. It waits out a 429.
    pub async fn get<T: DeserializeOwned>(
        &self,
        route: Route<'_>,
        query: &[(&str, u64)],
    ) -> Result<T, Failure> {
        let attempt = || async { self.answer(self.request(Method::GET, route).await?.query(query)).await };
        attempt
            .retry(ExponentialBuilder::new().with_min_delay(Duration::from_millis(250)))
            .when(Failure::is_transient)
            .adjust(|failure, planned| match failure {
                Failure::RateLimited { wait, .. } => planned.and(Some(*wait)),
                _ => planned,
            })
            .await
    }

    async fn request(&self, method: Method, route: Route<'_>) -> Result<RequestBuilder, Failure> {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(route.path().split('/'));
        }
        let client = tenax_net::client(&url).await?;
        // Discord blocks a bot whose agent does not begin with `DiscordBot (<url>, <version>)`.
        let agent = format!("{} tenax/{}", serenity::constants::USER_AGENT, env!("CARGO_PKG_VERSION"));
        let mut request = client.request(method, url).timeout(TIMEOUT).header(USER_AGENT, agent);
        if let Ok(mut credential) = HeaderValue::try_from(format!("Bot {}", self.token())) {
            credential.set_sensitive(true);
            request = request.header(AUTHORIZATION, credential);
        }
        Ok(request)
    }

    async fn answer<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Failure> {
        let response = request.send().await?;
        self.clock.set_by(&response);
        let status = response.status();
        let wait = retry_after(&response);
        let (body, _) = tenax_net::read_at_most(response, MAX_RESPONSE_BYTES).await?;
        let unreadable = Failure::Transport(BadResponse(status.as_u16()));
        if status.is_success() {
            return json::parse(if body.is_empty() { b"null" } else { &body }).map_err(|_| unreadable);
        }
        let error: ErrorBody = json::parse(&body).unwrap_or_default();
        Err(match error.message {
            _ if status == StatusCode::TOO_MANY_REQUESTS => Failure::RateLimited {
                wait: error.retry_after.and_then(from_seconds).unwrap_or(wait),
                // One that does not say comes from Discord's firewall, and is about our address.
                global: error.global.unwrap_or(true),
            },
            Some(message) => Failure::Refused { status: status.as_u16(), code: error.code, message },
            None => unreadable,
        })
    }
}

/// Reads the wait in a 429's body, which is finer than the one in its header.
fn from_seconds(seconds: f64) -> Option<Duration> {
    Some(Duration::try_from_secs_f64(seconds).ok()?.min(LONGEST_WAIT))
}
