//! The Graph API's nodes for one business number and its media. Each call makes one attempt.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tenax_adapter::TransportError::BadResponse;
use tenax_adapter::{FILE_TIMEOUT, FetchError, Sent, answered_at, download};
use tenax_core::file::Document;
use url::Url;

use crate::failure::{Code, Failure};

const GRAPH: &str = "https://graph.facebook.com/v25.0";
/// The domains where Meta keeps media, and asks for the token.
const MEDIA_DOMAINS: [&str; 3] = [".fbsbx.com", ".facebook.com", ".whatsapp.net"];
const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_RESPONSE_BYTES: usize = 1 << 20;

pub(crate) struct Api {
    server: String,
    number_id: String,
    token: SecretString,
}

#[derive(Deserialize)]
struct Receipt {
    messages: [Node; 1],
}

#[derive(Deserialize)]
struct Node {
    id: String,
}

#[derive(Deserialize)]
struct Number {
    display_phone_number: String,
}

#[derive(Deserialize)]
struct Media {
    /// The file's address, which is good for five minutes.
    url: Url,
}

#[derive(Deserialize)]
struct Refusal {
    error: Code,
}

impl Api {
    pub fn new(server: Option<&Url>, number_id: &str, token: SecretString) -> Self {
        let server = server.map_or(GRAPH, Url::as_str).trim_end_matches('/');
        Self { server: server.to_owned(), number_id: number_id.to_owned(), token }
    }

    pub async fn check_token(&self) -> Result<(), Failure> {
        answer_to::<Node>(self.request(Method::GET, "?fields=id").await?).await.map(drop)
    }

    /// Returns the phone number as people would write it.
    pub async fn own_number(&self) -> Result<String, Failure> {
        let request = self.request(Method::GET, "?fields=display_phone_number").await?;
        answer_to(request).await.map(|(Number { display_phone_number }, _)| display_phone_number)
    }

    pub async fn send(&self, message: &Value) -> Result<Sent, Failure> {
        let (Receipt { messages: [Node { id }] }, at) = self.post(message).await?;
        Ok(Sent { id, at })
    }

    /// Shows the typing indicator, which also marks the person's message as read.
    pub async fn show_typing(&self, message_id: &str) -> Result<(), Failure> {
        let status = json!({
            "messaging_product": "whatsapp",
            "status": "read",
            "message_id": message_id,
            "typing_indicator": { "type": "text" },
        });
        self.post::<IgnoredAny>(&status).await.map(drop)
    }

    /// Uploads a file, and returns its media id.
    pub async fn upload(&self, file: Document, media_type: &'static str) -> Result<String, Failure> {
        let part = Part::bytes(file.content).file_name(file.name).mime_str(media_type)?;
        let form =
            Form::new().text("messaging_product", "whatsapp").text("type", media_type).part("file", part);
        let request = self.request(Method::POST, "/media").await?.multipart(form).timeout(FILE_TIMEOUT);
        let (Node { id }, _) = answer_to(request).await?;
        Ok(id)
    }

    pub async fn download(&self, media_id: &str) -> Result<Vec<u8>, FetchError> {
        let (Media { url }, _) = answer_to(self.authorized(Method::GET, self.url(media_id)?).await?).await?;
        if !is_metas(&url) && url.origin() != self.url("")?.origin() {
            let cause =
                "WhatsApp named an address for it that is not Meta's; check platforms.whatsapp.api_url";
            return Err(FetchError::Permanent(cause.to_owned()));
        }
        download(self.authorized(Method::GET, url).await?).await
    }

    async fn post<T: DeserializeOwned>(&self, body: &Value) -> Result<(T, Timestamp), Failure> {
        answer_to(self.request(Method::POST, "/messages").await?.json(body)).await
    }

    async fn request(&self, method: Method, rest: &str) -> Result<RequestBuilder, Failure> {
        self.authorized(method, self.url(&format!("{}{rest}", self.number_id))?).await
    }

    fn url(&self, path: &str) -> Result<Url, Failure> {
        Ok(Url::parse(&format!("{}/{path}", self.server))?)
    }

    async fn authorized(&self, method: Method, url: Url) -> Result<RequestBuilder, Failure> {
        let request = tenax_net::client(&url).await?.request(method, url);
        Ok(request.bearer_auth(self.token.expose_secret()).timeout(TIMEOUT))
    }
}

fn is_metas(url: &Url) -> bool {
    let host = url.domain().unwrap_or_default();
    url.scheme() == "https" && MEDIA_DOMAINS.iter().any(|domain| host.ends_with(domain))
}

/// Sends a request, and returns its answer with the time by Meta's clock, which only the `Date` header
/// tells.
async fn answer_to<T: DeserializeOwned>(request: RequestBuilder) -> Result<(T, Timestamp), Failure> {
    let response = request.send().await?;
    let status = response.status();
    let at = answered_at(&response).unwrap_or_else(Timestamp::now);
    let (body, _) = tenax_net::read_at_most(response, MAX_RESPONSE_BYTES).await.unwrap_or_default();
    match (serde_json::from_slice(&body), serde_json::from_slice(&body)) {
        (Ok(Refusal { error }), _) => Err(Failure::Refused(error)),
        (_, Ok(answer)) if status.is_success() => Ok((answer, at)),
        _ => Err(Failure::Transport(BadResponse(status.as_u16()))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_metas_own_hosts_over_tls_may_have_the_token() {
        for (url, may) in [
            ("https://lookaside.fbsbx.com/whatsapp_business/attachments/?mid=1", true),
            ("http://lookaside.fbsbx.com/", false),
            ("https://lookaside.fbsbx.com.example/", false),
            ("https://lookaside.fbsbx.com@example.com/", false),
            ("https://notfbsbx.com/", false),
        ] {
            assert_eq!(is_metas(&url.parse().expect("a URL")), may, "{url}");
        }
    }
}
