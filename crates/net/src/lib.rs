//! The outgoing HTTP and WebSocket clients. Models and platforms share them, so that the process holds one
//! pool of connections and one copy of the root certificates. It depends on no other Tenax crate.

#[cfg(feature = "fake")]
pub mod multipart;
#[cfg(feature = "websocket")]
pub mod websocket;

use std::error::Error;
use std::time::Duration;

use reqwest::{Client, ClientBuilder, Response, redirect};
use tokio::sync::OnceCell;
use url::{Host, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Returns the shared client for `url`. It is built on first use, so that only a call over TLS pays for
/// loading the root certificates. It follows no redirect, and limits only the time to connect.
pub async fn client(url: &Url) -> reqwest::Result<&'static Client> {
    static CLIENTS: [[OnceCell<Client>; 2]; 2] = [const { [const { OnceCell::const_new() }; 2] }; 2];
    let (tls, loopback) = (url.scheme() == "https", is_loopback(url));
    CLIENTS[usize::from(tls)][usize::from(loopback)].get_or_try_init(|| async { build(tls, loopback) }).await
}

/// Reads the first `limit` bytes of the body, and returns them with whether that is all of it.
pub async fn read_at_most(mut response: Response, limit: usize) -> reqwest::Result<(Vec<u8>, bool)> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > limit {
            body.truncate(limit);
            return Ok((body, false));
        }
    }
    Ok((body, true))
}

/// Reads the body of an API's response, and cuts it off where it is far longer than any real one.
pub async fn read_answer(response: Response) -> reqwest::Result<Vec<u8>> {
    Ok(read_at_most(response, 64 << 20).await?.0)
}

/// Returns whether the request certainly did not reach the server, so that a repeat can do no harm.
pub fn never_left(error: &reqwest::Error) -> bool {
    error.is_connect() || error.is_builder()
}

/// Returns the innermost cause of `error`, such as `Connection refused`. Unlike the text of reqwest's own
/// errors it holds no URL, which may have a secret in it.
pub fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    causes.last().unwrap_or(&error).to_string()
}

/// Returns a builder with the shared clients' settings, for a client that can't be shared.
pub fn builder() -> ClientBuilder {
    choose_cryptography();
    Client::builder()
        .user_agent(concat!("tenax/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        // Keys and conversations go to the configured address and nowhere else.
        .redirect(redirect::Policy::none())
}

fn build(tls: bool, loopback: bool) -> reqwest::Result<Client> {
    let mut builder = builder();
    if !tls {
        builder = builder.tls_certs_only([]);
    }
    if loopback {
        builder = builder.no_proxy();
    }
    builder.build()
}

/// Installs the TLS back end, which must happen before any use of TLS. With more than one linked, rustls
/// panics rather than choose.
pub fn choose_cryptography() {
    // This fails only if a default is already installed, which serves as well.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with only a C compiler")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(ip)) => ip.is_loopback() || ip.is_unspecified(),
        Some(Host::Ipv6(ip)) => ip.to_canonical().is_loopback() || ip.is_unspecified(),
        None => false,
    }
}
