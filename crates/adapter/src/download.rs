//! Fetching a file over HTTP, within limits of size and time. Every platform's download goes through here.

use std::time::Duration;

use reqwest::header::LOCATION;
use reqwest::{RequestBuilder, Response, StatusCode};
use tenax_core::file::LARGEST_FILE;
use tenax_net::root_cause;
use tokio::time::timeout;
use url::Url;

use crate::FetchError;

/// The longest that one file may take, in either direction.
pub const FILE_TIMEOUT: Duration = Duration::from_secs(300);
/// The longest that a download may go without a byte. The tests below don't wait that long.
const STALL_TIMEOUT: Duration = Duration::from_millis(if cfg!(test) { 500 } else { 30_000 });
const MAX_REDIRECTS: usize = 3;

/// Sends a request for a file, and reads the file.
pub async fn download(request: RequestBuilder) -> Result<Vec<u8>, FetchError> {
    read_file(start_download(request).await?).await
}

/// Sends a request for a file, and returns the response once its head has come.
pub async fn start_download(request: RequestBuilder) -> Result<Response, FetchError> {
    unless_stalled(request.timeout(FILE_TIMEOUT).send()).await
}

/// Follows a few redirects, but none from `https` to another scheme. No credentials go along, unless
/// `authorize` adds them for the new address.
pub async fn follow_redirects(
    mut response: Response,
    authorize: impl Fn(&Url, RequestBuilder) -> RequestBuilder,
) -> Result<Response, FetchError> {
    for _ in 0..MAX_REDIRECTS {
        let Some(url) = redirect_target(&response) else { break };
        let request = tenax_net::client(&url).await?.get(url.clone());
        response = start_download(authorize(&url, request)).await?;
    }
    Ok(response)
}

fn redirect_target(response: &Response) -> Option<Url> {
    let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection())?;
    let url = response.url().join(location.to_str().ok()?).ok()?;
    ["https", response.url().scheme()].contains(&url.scheme()).then_some(url)
}

/// Reads the file in a response, or returns the error that its status stands for.
pub async fn read_file(response: Response) -> Result<Vec<u8>, FetchError> {
    let status = response.status();
    let refusal = format!("the service answered {status}");
    if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS {
        return Err(FetchError::Transient(refusal));
    }
    if !status.is_success() {
        return Err(FetchError::Permanent(format!("{refusal}; send it again")));
    }
    read_body(response, LARGEST_FILE).await
}

/// Reads a body that holds a file, whatever its status. `limit` is the size of a body that holds the
/// largest file.
pub async fn read_body(mut response: Response, limit: usize) -> Result<Vec<u8>, FetchError> {
    let announced = response.content_length().unwrap_or(0).min(limit as u64);
    let mut body = Vec::with_capacity(announced as usize);
    while let Some(chunk) = unless_stalled(response.chunk()).await? {
        if body.len() + chunk.len() > limit {
            return Err(FetchError::TooLarge(LARGEST_FILE));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

async fn unless_stalled<T>(step: impl Future<Output = reqwest::Result<T>>) -> Result<T, FetchError> {
    let stalled = |_| FetchError::Transient(format!("its download stalled for {STALL_TIMEOUT:?}"));
    Ok(timeout(STALL_TIMEOUT, step).await.map_err(stalled)??)
}

impl From<reqwest::Error> for FetchError {
    fn from(error: reqwest::Error) -> Self {
        Self::Transient(root_cause(error))
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpListener;

    use super::*;

    #[tokio::test]
    async fn a_download_that_stalls_before_or_within_its_body_is_given_up_for_a_retry() {
        for sent in ["", "HTTP/1.1 200 OK\r\ncontent-length: 10\r\n\r\nhalf"] {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let url = format!("http://{}", listener.local_addr().unwrap()).parse().unwrap();
            let request = tenax_net::client(&url).await.unwrap().get(url);
            let server = async {
                let (mut connection, _) = listener.accept().await.unwrap();
                assert_ne!(connection.read(&mut [0; 1024]).await.unwrap(), 0);
                connection.write_all(sent.as_bytes()).await.unwrap();
                connection
            };
            let (outcome, _still_open) = tokio::join!(download(request), server);
            assert!(
                matches!(&outcome, Err(FetchError::Transient(why)) if why.contains("stalled")),
                "{outcome:?}"
            );
        }
    }
}
