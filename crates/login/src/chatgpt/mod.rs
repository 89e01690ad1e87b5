//! OpenAI's "Sign in with ChatGPT" for open-source apps, as <https://developers.openai.com/siwc> has it.
//!
//! Tenax has no client id of its own. The first sign-in registers this installation with the user's account,
//! and OpenAI issues an id for that registration, which later sign-ins use again.

mod attempt;
mod id_token;
mod service;

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::Url;

pub use self::attempt::ChatGptAttempt;
use self::id_token::Account;
use self::service::{Grant, RESOURCE, Service};
use crate::error::LoginError;
use crate::file::LoginFile;
use crate::revocation::{Revocation, SignedOut};

pub const CHATGPT_ISSUER: &str = "https://auth.openai.com";

/// An access token is renewed this many seconds before it expires.
const RENEWAL_MARGIN: i64 = 60;
/// The codes with which OpenAI says that a refresh token will never work again.
const ENDED: [&str; 6] = [
    "invalid_grant",
    "invalid_refresh_token",
    "refresh_token_expired",
    "refresh_token_invalidated",
    "refresh_token_reused",
    "token_expired",
];

/// The ChatGPT login of one home. It holds no token itself, so it sees at once what another process did.
#[derive(Clone, Debug)]
pub struct ChatGptLogin {
    file: LoginFile,
}

/// The content of the login's file. Signing out removes only the tokens.
#[derive(Serialize, Deserialize)]
struct Saved {
    service: Service,
    /// A random id by which OpenAI tells this installation from the user's others.
    host_id: String,
    client_id: Option<String>,
    account: Option<Account>,
    tokens: Option<Tokens>,
}

#[derive(Serialize, Deserialize)]
struct Tokens {
    access: String,
    refresh: String,
    /// In seconds since 1970.
    expires_at: i64,
}

impl Tokens {
    /// Takes the tokens of a grant. One that has no refresh token leaves the `previous` one in force.
    fn of(grant: Grant, previous: Option<String>) -> Result<Self, LoginError> {
        let incomplete = || LoginError::Unusable("OpenAI's answer lacks a token".into());
        Ok(Self {
            access: grant.access_token.ok_or_else(incomplete)?,
            refresh: grant.refresh_token.or(previous).ok_or_else(incomplete)?,
            expires_at: Timestamp::now().as_second().saturating_add(grant.expires_in),
        })
    }

    /// Returns whether the access token is not about to expire, and is not the one that the API has `refused`.
    fn are_usable(&self, refused: Option<&str>) -> bool {
        Timestamp::now().as_second() + RENEWAL_MARGIN < self.expires_at && refused != Some(&self.access)
    }
}

impl ChatGptLogin {
    pub fn in_home(home: &Path) -> Self {
        Self { file: LoginFile::new(home, "chatgpt") }
    }

    /// Returns the name of the account that is signed in, if one is.
    pub fn account(&self) -> Result<Option<String>, LoginError> {
        let saved = self.file.read::<Saved>()?.filter(|saved| saved.tokens.is_some());
        Ok(saved.and_then(|saved| saved.account).map(Account::name))
    }

    /// Returns a token for a request to `url`. It is renewed first if it is about to expire, or if it is the
    /// one that the API has just `refused`.
    pub async fn access_token(&self, url: &Url, refused: Option<&str>) -> Result<String, LoginError> {
        let saved = self.file.read::<Saved>()?.ok_or(LoginError::SignedOut)?;
        let tokens = saved.tokens.ok_or(LoginError::SignedOut)?;
        if !saved.service.may_send_token_to(url) {
            return Err(LoginError::Unusable("its token goes only to OpenAI; remove `base_url`".into()));
        }
        if tokens.are_usable(refused) {
            return Ok(tokens.access);
        }
        // The answer holds the only valid refresh token. A task of its own stores it even if the caller is cancelled.
        let renewal = tokio::spawn(self.clone().renew(refused.map(str::to_owned)));
        renewal.await.map_err(|cause| LoginError::Unreachable(cause.to_string()))?
    }

    async fn renew(self, refused: Option<String>) -> Result<String, LoginError> {
        let _lock = self.file.lock().await?;
        let mut saved = self.file.read::<Saved>()?.ok_or(LoginError::SignedOut)?;
        let (old, client_id) =
            saved.tokens.take().zip(saved.client_id.clone()).ok_or(LoginError::SignedOut)?;
        // Whoever held the lock before may have renewed them.
        if old.are_usable(refused.as_deref()) {
            return Ok(old.access);
        }
        let form = [
            ("grant_type", "refresh_token"),
            ("client_id", &client_id),
            ("refresh_token", &old.refresh),
            ("resource", RESOURCE),
        ];
        saved.tokens = match saved.service.grant(&form).await {
            Err(LoginError::Refused(code)) if ENDED.contains(&code.as_str()) => None,
            grant => Some(Tokens::of(grant?, Some(old.refresh))?),
        };
        self.file.write(&saved)?;
        saved.tokens.map(|tokens| tokens.access).ok_or(LoginError::SignedOut)
    }

    /// Deletes the tokens, and asks OpenAI to revoke them.
    pub async fn sign_out(&self) -> Result<SignedOut, LoginError> {
        let _lock = self.file.lock().await?;
        let Some(mut saved) = self.file.read::<Saved>()? else { return Ok(SignedOut::WasNotSignedIn) };
        let (Some(tokens), Some(client_id)) = (saved.tokens.take(), &saved.client_id) else {
            return Ok(SignedOut::WasNotSignedIn);
        };
        self.file.write(&saved)?;
        let revocation = Revocation {
            endpoint: saved.service.revocation_endpoint.clone(),
            client_id,
            client_secret: None,
            posts_secret: false,
            token: &tokens.refresh,
            kind: "refresh_token",
        };
        Ok(revocation.send().await)
    }
}
