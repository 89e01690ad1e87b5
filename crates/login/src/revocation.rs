//! Telling a service that a login is over (RFC 7009).

use reqwest::Method;
use url::Url;
use url::form_urlencoded::byte_serialize;

use crate::error::LoginError;
use crate::request;

/// The outcome of signing out. In every case no token is left on this machine.
#[derive(Debug)]
pub enum SignedOut {
    WasNotSignedIn,
    Revoked,
    /// The service may still honour the tokens, for this reason.
    NotRevoked(LoginError),
}

/// A request to revoke a token.
pub struct Revocation<'a> {
    /// The service's address for this, if it has one.
    pub endpoint: Option<Url>,
    pub client_id: &'a str,
    pub client_secret: Option<&'a str>,
    /// Whether the service takes the secret only in the form, and not in a header.
    pub posts_secret: bool,
    pub token: &'a str,
    /// `refresh_token` or `access_token`.
    pub kind: &'static str,
}

impl Revocation<'_> {
    /// Sends it, and once more if the service could not be reached.
    pub async fn send(&self) -> SignedOut {
        let sent = match self.attempt().await {
            Err(LoginError::Unreachable(_)) => self.attempt().await,
            sent => sent,
        };
        sent.map_or_else(SignedOut::NotRevoked, |()| SignedOut::Revoked)
    }

    async fn attempt(&self) -> Result<(), LoginError> {
        let Some(endpoint) = &self.endpoint else {
            return Err(LoginError::Unusable("the service has no address for that".into()));
        };
        let mut form =
            vec![("token", self.token), ("token_type_hint", self.kind), ("client_id", self.client_id)];
        let mut request = request::begin(Method::POST, endpoint).await?;
        let encoded = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
        match self.client_secret {
            Some(secret) if self.posts_secret => form.push(("client_secret", secret)),
            Some(secret) => request = request.basic_auth(encoded(self.client_id), Some(encoded(secret))),
            None => {}
        }
        request::send(request.form(&form)).await.map(drop)
    }
}
