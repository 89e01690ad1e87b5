//! HMAC-SHA256, and the form that Standard Webhooks gives it.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

/// The start of a Standard Webhooks secret.
pub(crate) const SECRET_PREFIX: &str = "whsec_";

pub(crate) struct Key(Hmac<Sha256>);

impl Key {
    pub fn new(bytes: &[u8]) -> Self {
        Self(Hmac::new_from_slice(bytes).expect("HMAC takes a key of any length"))
    }

    /// Makes a key from a Standard Webhooks secret, which is the value of `setting`.
    pub fn standard(setting: &str, secret: &str) -> Result<Self, String> {
        let encoded = secret.strip_prefix(SECRET_PREFIX).unwrap_or(secret).trim_end_matches('=');
        match BASE64_STANDARD_NO_PAD.decode(encoded) {
            Ok(bytes) if !bytes.is_empty() => Ok(Self::new(&bytes)),
            _ => Err(format!(
                "`{setting}` is not {SECRET_PREFIX} followed by base64; copy all of it, or make one with \
                 `echo {SECRET_PREFIX}$(openssl rand -base64 32)`"
            )),
        }
    }

    /// Returns the MAC of `fields` and `body`, joined by dots.
    pub fn sign(&self, fields: &[&str], body: &[u8]) -> [u8; 32] {
        let mac = fields.iter().fold(self.0.clone(), |mac, field| mac.chain_update(field).chain_update("."));
        mac.chain_update(body).finalize().into_bytes().into()
    }

    /// Returns one entry of a `webhook-signature` header.
    pub fn sign_standard(&self, id: &str, timestamp: &str, body: &[u8]) -> String {
        format!("v1,{}", BASE64_STANDARD.encode(self.sign(&[id, timestamp], body)))
    }
}
