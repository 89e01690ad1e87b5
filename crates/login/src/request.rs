//! Requests to a sign-in service.

use std::time::Duration;

use reqwest::{Method, RequestBuilder};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tenax_core::text::headline;
use url::Url;

use crate::error::LoginError;

const TIMEOUT: Duration = Duration::from_secs(30);
const LARGEST_ANSWER: usize = 1 << 20;

pub async fn begin(method: Method, url: &Url) -> Result<RequestBuilder, LoginError> {
    Ok(tenax_net::client(url).await?.request(method, url.clone()).timeout(TIMEOUT))
}

/// Sends the request, and returns the body of a successful answer.
pub async fn send(request: RequestBuilder) -> Result<Vec<u8>, LoginError> {
    let response = request.send().await?;
    let status = response.status();
    let (body, _) = tenax_net::read_at_most(response, LARGEST_ANSWER).await?;
    if status.is_success() {
        return Ok(body);
    }
    let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
    match answer["error"].as_str().or(answer["error"]["code"].as_str()) {
        Some(code) if matches!(status.as_u16(), 400..=403) => Err(LoginError::Refused(headline(code, 60))),
        _ => Err(LoginError::Unreachable(format!("the sign-in service answered with HTTP {status}"))),
    }
}

pub async fn json<T: DeserializeOwned>(request: RequestBuilder) -> Result<T, LoginError> {
    serde_json::from_slice(&send(request).await?)
        .map_err(|_| LoginError::Unusable("the sign-in service's answer is not understood".into()))
}
