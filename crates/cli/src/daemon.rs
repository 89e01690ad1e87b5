//! Finding and calling the daemon that runs on this home.

use std::fs::{self, File};
use std::future::ready;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use eventsource_stream::{Event, Eventsource};
use futures::StreamExt;
use futures::stream::BoxStream;
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tenax_config::{Home, Installation, write_private};
use url::Url;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);

/// The file that holds the daemon's address, locked for as long as the daemon runs. The lock ensures that the
/// token is never sent to another program that has the port after a crash.
pub struct AddressFile {
    _locked: File,
}

impl AddressFile {
    pub fn write(home: &Home, mut address: SocketAddr) -> Result<Self> {
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                Ipv4Addr::LOCALHOST.into()
            } else {
                Ipv6Addr::LOCALHOST.into()
            });
        }
        let path = home.address_file();
        write_private(&path, &format!("http://{address}\n"))?;
        let locked = File::open(&path).and_then(|file| file.lock().map(|()| file));
        Ok(Self { _locked: locked.with_context(|| format!("{} can't be locked", path.display()))? })
    }
}

#[derive(Clone)]
pub struct Daemon {
    client: &'static Client,
    pub url: Url,
    token: SecretString,
}

/// An error response of the daemon's API.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ApiFailure {
    pub status: StatusCode,
    message: String,
}

impl Daemon {
    /// Returns a client for the daemon that runs on this home, if there is one.
    pub async fn find(installation: &Installation) -> Result<Option<Self>> {
        let path = installation.home.address_file();
        if !File::open(&path).is_ok_and(|file| file.try_lock_shared().is_err()) {
            return Ok(None);
        }
        Self::at(fs::read_to_string(&path)?.trim().parse()?, installation.http_token()?).await.map(Some)
    }

    pub async fn at(url: Url, token: SecretString) -> Result<Self> {
        Ok(Self { client: tenax_net::client(&url).await?, url, token })
    }

    pub async fn require(installation: &Installation) -> Result<Self> {
        let home = installation.home.root().display();
        let none =
            || format!("no daemon is running on {home}, unless it stands by. Start one with `tenax serve`");
        Self::find(installation).await?.with_context(none)
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &[&str], query: &[(&str, &str)]) -> Result<T> {
        Ok(self
            .send(self.request(Method::GET, path).query(query).timeout(ANSWER_TIMEOUT))
            .await?
            .json()
            .await?)
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &[&str], body: Value) -> Result<T> {
        let request = self.request(Method::POST, path).json(&body).timeout(ANSWER_TIMEOUT);
        Ok(self.send(request).await?.json().await?)
    }

    pub async fn put(&self, path: &[&str], body: Value) -> Result<()> {
        self.send(self.request(Method::PUT, path).json(&body).timeout(ANSWER_TIMEOUT)).await.map(drop)
    }

    pub async fn delete(&self, path: &[&str]) -> Result<()> {
        self.send(self.request(Method::DELETE, path).timeout(ANSWER_TIMEOUT)).await.map(drop)
    }

    /// Opens an event stream, which ends when the connection does. `after` is the id of the last event that
    /// was read.
    pub async fn events(&self, path: &[&str], after: &str) -> Result<BoxStream<'static, Event>> {
        let response = self.send(self.request(Method::GET, path).header("Last-Event-ID", after)).await?;
        Ok(response.bytes_stream().eventsource().scan((), |(), event| ready(event.ok())).boxed())
    }

    fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.push("api").extend(path);
        }
        self.client.request(method, url).bearer_auth(self.token.expose_secret())
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let response = request.send().await.map_err(|error| {
            anyhow!(
                "the daemon at {} does not answer: {}. See its log",
                self.url,
                tenax_net::root_cause(error)
            )
        })?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let body: Value = response.json().await.unwrap_or_default();
        Err(ApiFailure {
            status,
            message: body["error"]["message"].as_str().unwrap_or(status.as_str()).to_owned(),
        }
        .into())
    }
}
