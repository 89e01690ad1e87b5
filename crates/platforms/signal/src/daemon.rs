//! signal-cli's HTTP interface: one call, or the opening of its event stream.

use std::fmt;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::{Method, RequestBuilder, Response};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tenax_adapter::{FetchError, json, read_body, start_download};
use tenax_core::file::LARGEST_FILE;
use tokio::task::spawn_blocking;
use url::Url;

use crate::failure::{Failure, Refusal, no_copy};

/// The size of the largest file in base64, with room for what stands around it.
const MAX_RESPONSE_BYTES: usize = LARGEST_FILE / 3 * 4 + 1024;

pub(crate) struct Daemon {
    url: Url,
    /// A phone number in the international form.
    pub account: String,
}

#[derive(Deserialize)]
struct Answer<T> {
    result: Option<T>,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Content {
    data: String,
}

/// Leaves the address out, as it may hold a proxy's password.
impl fmt::Debug for Daemon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Daemon").field("account", &self.account).finish_non_exhaustive()
    }
}

impl Daemon {
    pub fn new(url: Url, account: String) -> Self {
        Self { url, account }
    }

    /// Makes one attempt. `parameters` is an object.
    pub async fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        parameters: Value,
        timeout: Duration,
    ) -> Result<T, Failure> {
        let response = self.rpc(method, parameters).await?.timeout(timeout).send().await?;
        let status = response.status().as_u16();
        read_answer(status, &tenax_net::read_answer(response).await?)
    }

    /// Makes one call whose result is a file in base64, and returns the file.
    pub async fn download(&self, method: &str, parameters: Value) -> Result<Vec<u8>, FetchError> {
        let response = start_download(self.rpc(method, parameters).await?).await?;
        let status = response.status().as_u16();
        let body = read_body(response, MAX_RESPONSE_BYTES).await?;
        // Parsing and decoding 50 MB would stall every chat that shares the thread.
        let decoding = spawn_blocking(move || {
            let Content { data } = read_answer(status, &body)?;
            drop(body);
            let file = BASE64_STANDARD.decode(data).map_err(|_| no_copy())?;
            (file.len() <= LARGEST_FILE).then_some(file).ok_or(FetchError::TooLarge(LARGEST_FILE))
        });
        decoding.await.map_err(|_| no_copy())?
    }

    /// Opens the event stream. From now on the daemon takes the account's messages from Signal.
    pub async fn events(&self) -> Result<Response, Failure> {
        let request = self.request(Method::GET, "events").await?.query(&[("account", &self.account)]);
        let response = request.send().await?;
        let kind = response.headers().get("content-type");
        match response.status().as_u16() {
            200 if kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream")) => Ok(response),
            400 => Err(Failure::UnknownAccount),
            status => Err(Failure::of_status(status)),
        }
    }

    async fn rpc(&self, method: &str, mut parameters: Value) -> Result<RequestBuilder, Failure> {
        parameters["account"] = json!(self.account);
        let mut call = json!({ "jsonrpc": "2.0", "id": 1, "method": method });
        call["params"] = parameters;
        Ok(self.request(Method::POST, "rpc").await?.json(&call))
    }

    async fn request(&self, method: Method, endpoint: &str) -> Result<RequestBuilder, Failure> {
        let mut url = self.url.clone();
        url.set_path(&format!("{}/api/v1/{endpoint}", self.url.path().trim_end_matches('/')));
        Ok(tenax_net::client(&url).await?.request(method, url))
    }
}

fn read_answer<T: DeserializeOwned>(status: u16, body: &[u8]) -> Result<T, Failure> {
    match json::parse(body) {
        Ok(Answer { error: Some(refusal), .. }) => Err(Failure::Refused(refusal)),
        Ok(Answer { result: Some(result), .. }) => Ok(result),
        _ => Err(Failure::of_status(status)),
    }
}
