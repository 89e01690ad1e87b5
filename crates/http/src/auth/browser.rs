//! The sign-ins of browsers, and the one-time codes with which they are made.
//!
//! A browser trades a code for a random secret. The dashboard's script keeps that in `localStorage`,
//! which belongs to one port, and sends it in a header. There is no cookie, because a browser sends
//! its cookies to every port of a host. So a request that the dashboard's own script did not make
//! carries nothing, and other origins need no check of their own.
//!
//! The store keeps only a hash of each secret, keyed with the token. A sign-in therefore outlives a
//! restart, but not a change of the token.

use std::collections::HashMap;

use axum::http::HeaderMap;
use hmac::{Hmac, KeyInit, Mac};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use sha2::Sha256;
use tenax_gateway::{Gateway, SignIn, StoreError};
use tokio::sync::watch;

/// The header that carries a browser's secret. `Authorization` is left free for a proxy's own login.
pub(super) const SECRET_HEADER: &str = "x-tenax-sign-in";
const CODE_LASTS: SignedDuration = SignedDuration::from_mins(10);
const SIGN_IN_LASTS: SignedDuration = SignedDuration::from_hours(30 * 24);

type Result<T> = std::result::Result<T, StoreError>;

/// The service that makes, checks, lists and ends sign-ins.
pub(crate) struct Browsers {
    gateway: Gateway,
    key: Hmac<Sha256>,
    /// The expiry of each unused code. The keys are digests, so the time of a look-up tells nothing.
    codes: Mutex<HashMap<String, Timestamp>>,
    /// A signal that is raised whenever a sign-in has been ended.
    endings: watch::Sender<()>,
}

impl Browsers {
    pub(super) fn new(gateway: &Gateway, token: &SecretString) -> Self {
        let key =
            Hmac::new_from_slice(token.expose_secret().as_bytes()).expect("HMAC takes a key of any length");
        Self { gateway: gateway.clone(), key, codes: Mutex::default(), endings: watch::Sender::default() }
    }

    /// Makes a one-time code, and returns it with its expiry.
    pub fn issue_code(&self) -> (String, Timestamp) {
        let (code, now) = (random_hex::<16>(), self.gateway.now());
        let mut codes = self.codes.lock();
        codes.retain(|_, expiry| *expiry > now);
        codes.insert(self.digest("code", code.as_bytes()), now + CODE_LASTS);
        (code, now + CODE_LASTS)
    }

    /// Signs a browser in and returns its secret, unless the code is unknown, used or expired.
    pub async fn redeem(&self, code: &str, browser: String) -> Result<Option<String>> {
        let now = self.gateway.now();
        let expiry = self.codes.lock().remove(&self.digest("code", code.as_bytes()));
        if expiry.is_none_or(|expiry| expiry <= now) {
            return Ok(None);
        }
        let secret = random_hex::<32>();
        let sign_in =
            SignIn { id: random_hex::<4>(), browser, created_at: now, expires_at: now + SIGN_IN_LASTS };
        self.gateway.sign_ins().add(sign_in, self.issuer(), self.digest("secret", secret.as_bytes())).await?;
        Ok(Some(secret))
    }

    /// Finds the sign-in whose secret a request carries.
    pub async fn find(&self, headers: &HeaderMap) -> Result<Option<SignIn>> {
        let Some(secret) = headers.get(SECRET_HEADER) else { return Ok(None) };
        self.gateway.sign_ins().find(&self.digest("secret", secret.as_bytes()), self.gateway.now()).await
    }

    /// Lists the sign-ins that are valid now, newest first.
    pub async fn list(&self) -> Result<Vec<SignIn>> {
        self.gateway.sign_ins().list(&self.issuer(), self.gateway.now()).await
    }

    /// Ends a sign-in, and returns whether there was one.
    pub async fn end(&self, id: String) -> Result<bool> {
        let existed = self.gateway.sign_ins().remove(id).await?;
        self.endings.send_replace(());
        Ok(existed)
    }

    /// Ends the sign-in whose secret a request carries, if there is one.
    pub async fn end_own(&self, headers: &HeaderMap) -> Result<()> {
        if let Some(sign_in) = self.find(headers).await? {
            self.end(sign_in.id).await?;
        }
        Ok(())
    }

    /// Ends every sign-in, and voids the codes that have not been used.
    pub async fn end_all(&self) -> Result<()> {
        self.codes.lock().clear();
        self.gateway.sign_ins().remove_all().await?;
        self.endings.send_replace(());
        Ok(())
    }

    /// Deletes the sign-ins of earlier tokens, which would be valid again if such a token came back.
    pub(super) async fn delete_outdated(&self) -> Result<()> {
        self.gateway.sign_ins().retain_issuer(self.issuer()).await
    }

    /// Waits until a sign-in has been ended, has expired or can no longer be looked up.
    pub(super) async fn ended(&self, sign_in: &SignIn) {
        // Subscribing comes before the look-up, so that no ending can fall between the two.
        let mut endings = self.endings.subscribe();
        while self.list().await.is_ok_and(|valid| valid.contains(sign_in)) {
            tokio::select! {
                _ = endings.changed() => {}
                () = self.gateway.sleep_until(sign_in.expires_at) => return,
            }
        }
    }

    /// Returns the fingerprint of the token.
    fn issuer(&self) -> String {
        format!("{:.8}", self.digest("issuer", b""))
    }

    fn digest(&self, purpose: &str, input: &[u8]) -> String {
        let keyed = self.key.clone().chain_update(purpose).chain_update(":").chain_update(input);
        hex::encode(keyed.finalize().into_bytes())
    }
}

fn random_hex<const BYTES: usize>() -> String {
    hex::encode(rand::random::<[u8; BYTES]>())
}
