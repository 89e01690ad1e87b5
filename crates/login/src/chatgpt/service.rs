//! OpenAI's sign-in service.

use reqwest::Method;
use serde::{Deserialize, Serialize};
use url::Url;

use super::CHATGPT_ISSUER;
use crate::error::LoginError;
use crate::request;

/// The API that the tokens are for.
pub const RESOURCE: &str = "https://api.openai.com/v1";

/// The service's addresses, as its OpenID configuration gives them.
#[derive(Clone, Serialize, Deserialize)]
pub struct Service {
    pub issuer: String,
    pub authorization_endpoint: Url,
    token_endpoint: Url,
    pub jwks_uri: Url,
    pub revocation_endpoint: Option<Url>,
}

/// The answer to a code or to a refresh token.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Grant {
    pub access_token: Option<String>,
    pub refresh_token: Option<String>,
    pub id_token: String,
    pub expires_in: i64,
    pub scope: String,
}

impl Service {
    pub async fn discover(issuer: &Url) -> Result<Self, LoginError> {
        let mut url = issuer.clone();
        url.set_path("/.well-known/openid-configuration");
        let service: Self = request::json(request::begin(Method::GET, &url).await?).await?;
        let endpoints = [&service.authorization_endpoint, &service.token_endpoint, &service.jwks_uri];
        let are_its_own = endpoints
            .into_iter()
            .chain(&service.revocation_endpoint)
            .all(|it| it.origin() == issuer.origin());
        if !are_its_own || service.issuer != issuer.origin().ascii_serialization() {
            return Err(LoginError::Unusable(
                "the sign-in service names addresses that are not its own".into(),
            ));
        }
        Ok(service)
    }

    pub async fn grant(&self, form: &[(&str, &str)]) -> Result<Grant, LoginError> {
        request::json(request::begin(Method::POST, &self.token_endpoint).await?.form(form)).await
    }

    /// Returns whether `url` is OpenAI's API. A stand-in for OpenAI gets only the tokens that it has issued.
    pub fn may_send_token_to(&self, url: &Url) -> bool {
        let api = if self.issuer == CHATGPT_ISSUER { RESOURCE } else { &self.issuer };
        Url::parse(api).is_ok_and(|api| api.origin() == url.origin())
    }
}
