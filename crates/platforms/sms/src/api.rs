//! Twilio's Messages resource. Each call makes one attempt.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::{Method, RequestBuilder, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use tenax_adapter::TransportError::BadResponse;
use tenax_adapter::{PhoneNumber, ServiceClock, json, retry_after};
use url::Url;

use crate::failure::{Code, Failure};

const TWILIO: &str = "https://api.twilio.com";
const TIMEOUT: Duration = Duration::from_secs(20);

const MAX_RESPONSE_BYTES: usize = 8 << 20;
const PAGE_SIZE: &str = "200";

pub(crate) struct Api {
    /// The address of the Messages resource, without its `.json`.
    messages_url: String,
    account: String,
    token: SecretString,
    pub clock: ServiceClock,
}

#[derive(Deserialize)]
pub(crate) struct Message {
    pub sid: String,
    #[serde(deserialize_with = "rfc_2822")]
    pub date_created: Timestamp,
    pub direction: Option<String>,
    pub status: Option<String>,
    pub from: Option<String>,
    pub to: Option<String>,
    pub body: Option<String>,
    pub num_media: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Page {
    /// The messages, newest first. Each is read by itself, so that an odd one spoils no other.
    pub messages: Vec<Box<RawValue>>,
    next_page_uri: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Media {
    pub sid: String,
    pub content_type: Option<String>,
}

#[derive(Deserialize)]
struct MediaPage {
    media_list: Vec<Media>,
}

#[derive(Deserialize)]
struct Refusal {
    code: u32,
}

impl Api {
    pub fn new(server: Option<Url>, account: String, token: SecretString) -> Self {
        let server = server.as_ref().map_or(TWILIO, Url::as_str).trim_end_matches('/');
        let messages_url = format!("{server}/2010-04-01/Accounts/{account}/Messages");
        Self { messages_url, account, token, clock: ServiceClock::default() }
    }

    pub async fn send(
        &self,
        from: &PhoneNumber,
        to: &PhoneNumber,
        text: &str,
        status_url: &Url,
    ) -> Result<Message, Failure> {
        let (from, to) = (from.to_string(), to.to_string());
        let form =
            [("From", from.as_str()), ("To", &to), ("Body", text), ("StatusCallback", status_url.as_str())];
        self.answer_to(self.request(Method::POST, ".json").await?.form(&form)).await
    }

    /// Tries the credentials and sets the clock. Listing texts costs nothing and uses none up.
    pub async fn check_credentials(&self, number: &PhoneNumber) -> Result<(), Failure> {
        self.first_page(number, self.clock.now()).await.map(drop)
    }

    pub async fn first_page(&self, to: &PhoneNumber, since: Timestamp) -> Result<Page, Failure> {
        let (to, since) = (to.to_string(), since.to_string());
        let query = [("To", to.as_str()), ("DateSent>", &since), ("PageSize", PAGE_SIZE)];
        self.answer_to(self.request(Method::GET, ".json").await?.query(&query)).await
    }

    /// Returns the next page, if there is one. Only the query of Twilio's link is used, so the credentials
    /// go nowhere but to our own address.
    pub async fn page_after(&self, page: &Page) -> Result<Option<Page>, Failure> {
        let Some((_, query)) = page.next_page_uri.as_ref().and_then(|link| link.split_once('?')) else {
            return Ok(None);
        };
        self.answer_to(self.request(Method::GET, &format!(".json?{query}")).await?).await.map(Some)
    }

    pub async fn media_of(&self, message_sid: &str) -> Result<Vec<Media>, Failure> {
        let request = self.request(Method::GET, &format!("/{message_sid}/Media.json")).await?;
        self.answer_to(request).await.map(|MediaPage { media_list }| media_list)
    }

    pub async fn media_request(&self, message_sid: &str, media_sid: &str) -> Result<RequestBuilder, Failure> {
        self.request(Method::GET, &format!("/{message_sid}/Media/{media_sid}")).await
    }

    async fn request(&self, method: Method, rest: &str) -> Result<RequestBuilder, Failure> {
        let url = Url::parse(&format!("{}{rest}", self.messages_url))?;
        let request = tenax_net::client(&url).await?.request(method, url);
        Ok(request.basic_auth(&self.account, Some(self.token.expose_secret())).timeout(TIMEOUT))
    }

    async fn answer_to<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Failure> {
        let response = request.send().await?;
        self.clock.set_by(&response);
        let status = response.status();
        if status == StatusCode::TOO_MANY_REQUESTS {
            return Err(Failure::RateLimited(retry_after(&response)));
        }
        let (body, _) = tenax_net::read_at_most(response, MAX_RESPONSE_BYTES).await.unwrap_or_default();
        let unreadable = Failure::Transport(BadResponse(status.as_u16()));
        if status.is_success() {
            return json::parse(&body).map_err(|_| unreadable);
        }
        Err(match json::parse(&body) {
            Ok(Refusal { code: 20003 | 20005 | 20008 }) => Failure::Credentials,
            Ok(Refusal { code }) if status.is_client_error() => Failure::Refused(Code(code)),
            _ => unreadable,
        })
    }
}

fn rfc_2822<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
    DateTimeParser::new().parse_timestamp(String::deserialize(deserializer)?).map_err(de::Error::custom)
}
