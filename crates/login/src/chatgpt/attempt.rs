//! One sign-in, from the address that the user opens to the stored tokens.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::digest::{SHA256, digest};
use url::Url;
use uuid::Uuid;

use super::service::{RESOURCE, Service};
use super::{ChatGptLogin, Saved, Tokens, id_token};
use crate::error::LoginError;
use crate::file::LoginFile;
use crate::parameter;

/// OpenAI's stand-in for a client id, with which any app asks for one of its own.
const NEW_CLIENT: &str = "dynamic_agent_client";
const SCOPES: &str = "openid profile email offline_access resource.invoke chatgpt.tokens.use.direct";
/// The scope that allows requests on the plan. A user can sign in and still withhold it.
const PLAN_SCOPE: &str = "chatgpt.tokens.use.direct";

/// A sign-in that waits for the browser to come back.
pub struct ChatGptAttempt {
    /// The address that the user opens.
    pub address: Url,
    file: LoginFile,
    /// What will be stored. It has no tokens yet.
    saved: Saved,
    redirect_uri: String,
    verifier: String,
    nonce: String,
}

impl ChatGptLogin {
    /// Begins a sign-in. It is for the account that signed in before, unless `is_new_account`.
    pub async fn begin(
        &self,
        issuer: &Url,
        redirect_uri: &str,
        is_new_account: bool,
    ) -> Result<ChatGptAttempt, LoginError> {
        let saved = self.prepare(Service::discover(issuer).await?, is_new_account).await?;
        let [state, nonce, verifier] = [(); 3].map(|()| URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>()));
        let mut address = saved.service.authorization_endpoint.clone();
        let email = saved.account.as_ref().and_then(|account| account.email.as_deref());
        let was_declined = saved.client_id.is_some() && saved.account.is_none();
        address
            .query_pairs_mut()
            .extend_pairs([
                ("response_type", "code"),
                ("client_id", saved.client_id.as_deref().unwrap_or(NEW_CLIENT)),
                ("ext_agent_host_id", &saved.host_id),
                ("redirect_uri", redirect_uri),
                ("scope", SCOPES),
                ("resource", RESOURCE),
                ("state", &state),
                ("nonce", &nonce),
                ("code_challenge_method", "S256"),
                ("code_challenge", &URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.as_bytes()))),
            ])
            .extend_pairs(saved.client_id.is_none().then_some(("agent_name_hint", "Tenax")))
            .extend_pairs(email.map(|email| ("login_hint", email)))
            // A known client is not shown the permissions again unless it asks.
            .extend_pairs(was_declined.then_some(("prompt", "consent")));
        let (file, redirect_uri) = (self.file.clone(), redirect_uri.to_owned());
        Ok(ChatGptAttempt { address, file, saved, redirect_uri, verifier, nonce })
    }

    /// Returns the registration to sign in with. The host's id is stored before OpenAI first sees it.
    async fn prepare(&self, service: Service, is_new_account: bool) -> Result<Saved, LoginError> {
        let _lock = self.file.lock().await?;
        let unregistered = |host_id| Saved {
            service: service.clone(),
            host_id,
            client_id: None,
            account: None,
            tokens: None,
        };
        match self.file.read::<Saved>()? {
            None => {
                let saved = unregistered(Uuid::new_v4().urn().to_string());
                self.file.write(&saved).map(|()| saved)
            }
            Some(saved) if !is_new_account && saved.service.issuer == service.issuer => {
                Ok(Saved { service: service.clone(), tokens: None, ..saved })
            }
            Some(Saved { tokens: Some(_), .. }) => Err(LoginError::Unusable(
                "another account is signed in; run `tenax logout chatgpt` first".into(),
            )),
            Some(saved) => Ok(unregistered(saved.host_id)),
        }
    }
}

impl ChatGptAttempt {
    /// Trades the code in the `redirect` for tokens, stores them, and returns the account's name. The caller
    /// has compared the redirect's `state` with that of the [`address`](Self::address).
    pub async fn finish(mut self, redirect: &Url) -> Result<String, LoginError> {
        let _lock = self.file.lock().await?;
        let client_id = self.client_id(redirect)?;
        let form = [
            ("grant_type", "authorization_code"),
            ("client_id", &client_id),
            ("code", &parameter(redirect, "code").unwrap_or_default()),
            ("code_verifier", &self.verifier),
            ("redirect_uri", &self.redirect_uri),
            ("resource", RESOURCE),
        ];
        let grant = self.saved.service.grant(&form).await?;
        let account = id_token::verify(&grant.id_token, &self.saved.service, &client_id, &self.nonce).await?;
        if self.saved.account.as_ref().is_some_and(|known| known.subject != account.subject) {
            return Err(LoginError::Unusable(
                "that is not the account that signed in before; to change it, add --new-account".into(),
            ));
        }
        if !grant.scope.split_whitespace().any(|scope| scope == PLAN_SCOPE) {
            return Err(LoginError::Unusable(
                "the account did not let Tenax use its plan; sign in again and allow it, or use an API key"
                    .into(),
            ));
        }
        (self.saved.tokens, self.saved.account) = (Some(Tokens::of(grant, None)?), Some(account.clone()));
        self.file.write(&self.saved)?;
        Ok(account.name())
    }

    /// Returns the client's id. A new one is stored at once, so that a failure does not register Tenax twice.
    fn client_id(&mut self, redirect: &Url) -> Result<String, LoginError> {
        match (&self.saved.client_id, parameter(redirect, "client_id")) {
            (Some(known), issued) if issued.as_ref().is_none_or(|issued| issued == known) => {
                Ok(known.clone())
            }
            (None, Some(issued)) if issued != NEW_CLIENT => {
                self.saved.client_id = Some(issued.clone());
                self.file.write(&self.saved).map(|()| issued)
            }
            _ => Err(LoginError::Unusable("OpenAI did not register Tenax; sign in again".into())),
        }
    }
}
