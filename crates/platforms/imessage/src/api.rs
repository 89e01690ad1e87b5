//! One call to the BlueBubbles server. The password is in every URL, so no error may repeat one.

use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use tenax_adapter::TransportError::BadResponse;
use tenax_adapter::{ServiceClock, json};
use tenax_core::text::headline;
use url::{Url, form_urlencoded};

use crate::failure::Failure;

const TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct Api {
    url: Url,
    password: SecretString,
    /// How long any answer but a send's may take.
    pub timeout: Duration,
    pub clock: ServiceClock,
}

#[derive(Deserialize)]
struct Answer {
    status: u16,
    #[serde(default)]
    message: String,
    data: Option<Box<RawValue>>,
    #[serde(default)]
    error: Value,
}

impl Api {
    pub fn new(url: Url, password: SecretString) -> Self {
        Self { url, password, timeout: TIMEOUT, clock: ServiceClock::default() }
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &[&str]) -> Result<T, Failure> {
        self.call(Method::GET, path, None, self.timeout).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &[&str], body: &Value) -> Result<T, Failure> {
        self.call(Method::POST, path, Some(body), self.timeout).await
    }

    /// Makes one attempt. `path` is the segments after `/api/v1`, and `T` is the answer's `data`.
    pub async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &[&str],
        body: Option<&Value>,
        timeout: Duration,
    ) -> Result<T, Failure> {
        let mut request = self.request(method, path).await?.timeout(timeout);
        if let Some(body) = body {
            request = request.json(body);
        }
        self.answer_to(request).await
    }

    pub async fn request(&self, method: Method, path: &[&str]) -> reqwest::Result<RequestBuilder> {
        let mut url = self.url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(["api", "v1"]).extend(path);
        }
        url.query_pairs_mut().append_pair("password", self.password.expose_secret());
        Ok(tenax_net::client(&url).await?.request(method, url))
    }

    pub async fn answer_to<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Failure> {
        let response = request.send().await?;
        self.clock.set_by(&response);
        let unreadable = Failure::Transport(BadResponse(response.status().as_u16()));
        let Ok(Answer { status, message, data, error }) =
            json::parse(&tenax_net::read_answer(response).await?)
        else {
            return Err(unreadable);
        };
        let data = data.as_deref().unwrap_or(RawValue::NULL).get();
        match status {
            200..300 => serde_json::from_str(data).map_err(|_| unreadable),
            401 => Err(Failure::WrongPassword),
            _ => Err(Failure::Refused {
                status,
                reason: self.scrubbed(error["message"].as_str().unwrap_or(&message)),
                message_error: json::get(data, &["error"]),
            }),
        }
    }

    fn scrubbed(&self, text: &str) -> String {
        let password = self.password.expose_secret();
        let in_url: String = form_urlencoded::byte_serialize(password.as_bytes()).collect();
        headline(&text.replace(&in_url, password).replace(password, "<password>"), 300)
    }
}
