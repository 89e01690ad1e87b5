//! Finding out which device the bot is. The SDK can't be asked: its store belongs to one device, which
//! must be known before that is opened.

use std::time::Duration;

use matrix_sdk::ruma::api::EndpointError;
use matrix_sdk::ruma::api::error::Error as ApiError;
use matrix_sdk::ruma::exports::http;
use matrix_sdk::ruma::{OwnedDeviceId, OwnedUserId, UserId};
use reqwest::{Method, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tenax_adapter::TransportError::BadResponse;
use url::Url;

use crate::config::Credential;
use crate::device::Device;
use crate::failure::Failure;

const DEVICE_NAME: &str = "Tenax";

pub(crate) struct Login<'a> {
    pub http: &'a reqwest::Client,
    pub homeserver: &'a Url,
    pub timeout: Duration,
}

#[derive(Deserialize)]
struct Owner {
    user_id: OwnedUserId,
    device_id: Option<OwnedDeviceId>,
}

impl Login<'_> {
    /// Returns the saved device while that is valid and belongs to `credential`, and otherwise a new one.
    pub async fn device(&self, credential: &Credential, saved: Option<&Device>) -> Result<Device, Failure> {
        match credential {
            Credential::Password { user, password } => {
                if let Some(saved) = saved.filter(|saved| is_same(&saved.user_id, user)) {
                    match self.owner_of(&saved.access_token).await {
                        Err(Failure::SignedOut) => tracing::warn!("the Matrix device was signed out"),
                        checked => return checked.map(|_| saved.clone()),
                    }
                }
                self.with_password(user, password).await
            }
            Credential::Token { user, token } => {
                let device = self.with_token(user.as_deref(), token.expose_secret()).await?;
                if !saved.is_some_and(|saved| saved.is(&device)) {
                    self.ensure_unused(&device).await?;
                }
                Ok(device)
            }
        }
    }

    /// Signs a device out, so that the server forgets it.
    pub async fn sign_out(&self, device: &Device) -> Result<(), Failure> {
        let request = self.request(Method::POST, "logout").bearer_auth(&device.access_token);
        answer::<Value>(request.json(&json!({}))).await.map(drop)
    }

    async fn with_password(&self, user: &UserId, password: &SecretString) -> Result<Device, Failure> {
        let body = json!({
            "type": "m.login.password",
            "identifier": {"type": "m.id.user", "user": user},
            "password": password.expose_secret(),
            "initial_device_display_name": DEVICE_NAME,
        });
        answer(self.request(Method::POST, "login").json(&body)).await.map_err(|failure| match failure {
            Failure::Refused { status: 400 | 403, .. } => Failure::Setup(format!(
                "could not sign in as {user}: {failure}; check MATRIX_USER_ID and MATRIX_PASSWORD, or set \
                 MATRIX_ACCESS_TOKEN if the server takes no passwords, and reload Tenax"
            )),
            other => other,
        })
    }

    async fn with_token(&self, expected: Option<&UserId>, token: &str) -> Result<Device, Failure> {
        let Owner { user_id, device_id } = self.owner_of(token).await?;
        if let Some(expected) = expected.filter(|expected| !is_same(expected, &user_id)) {
            return Err(Failure::Setup(format!(
                "the access token is that of {user_id}, but MATRIX_USER_ID is {expected}; correct one of them"
            )));
        }
        let device_id = device_id.ok_or_else(|| unfit_token("has no device, which encryption needs"))?;
        Ok(Device { user_id, device_id, access_token: token.to_owned() })
    }

    /// Refuses a device that already has keys. New keys for a device that has some would leave both
    /// programs unable to decrypt.
    async fn ensure_unused(&self, device: &Device) -> Result<(), Failure> {
        let Device { user_id, device_id, access_token } = device;
        let query = json!({"device_keys": {user_id.as_str(): [device_id]}});
        let request = self.request(Method::POST, "keys/query").bearer_auth(access_token).json(&query);
        match answer::<Value>(request).await?["device_keys"][user_id.as_str()].get(device_id.as_str()) {
            Some(_) => Err(unfit_token("is that of a device whose encryption keys another program holds")),
            None => Ok(()),
        }
    }

    async fn owner_of(&self, token: &str) -> Result<Owner, Failure> {
        answer(self.request(Method::GET, "account/whoami").bearer_auth(token)).await
    }

    fn request(&self, method: Method, endpoint: &str) -> RequestBuilder {
        let base = self.homeserver.as_str().trim_end_matches('/');
        self.http.request(method, format!("{base}/_matrix/client/v3/{endpoint}")).timeout(self.timeout)
    }
}

async fn answer<T: DeserializeOwned>(request: RequestBuilder) -> Result<T, Failure> {
    let response = request.send().await?;
    let status = response.status();
    let body = tenax_net::read_answer(response).await?;
    if status.is_success() {
        return serde_json::from_slice(&body).map_err(|_| Failure::Transport(BadResponse(status.as_u16())));
    }
    let mut refusal = http::Response::new(body);
    *refusal.status_mut() = status;
    Err((&ApiError::from_http_response(refusal)).into())
}

/// Returns whether two ids name the same account. Servers sign a person in whatever the letter case.
fn is_same(one: &UserId, other: &UserId) -> bool {
    one.as_str().eq_ignore_ascii_case(other.as_str())
}

fn unfit_token(fault: &str) -> Failure {
    Failure::Setup(format!(
        "the access token {fault}; remove MATRIX_ACCESS_TOKEN and set MATRIX_USER_ID and MATRIX_PASSWORD, \
         or use the token of a fresh login"
    ))
}
