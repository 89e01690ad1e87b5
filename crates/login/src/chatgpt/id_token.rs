//! Checking the ID token, which says whose account has signed in.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::Timestamp;
use reqwest::Method;
use ring::signature::{RSA_PKCS1_2048_8192_SHA256, RsaPublicKeyComponents};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::service::Service;
use crate::error::LoginError;
use crate::request;

#[derive(Clone, Serialize, Deserialize)]
pub struct Account {
    pub subject: String,
    pub email: Option<String>,
}

impl Account {
    pub fn name(self) -> String {
        self.email.unwrap_or(self.subject)
    }
}

/// Returns the account, if the service has signed `token` for this client and this attempt.
pub async fn verify(
    token: &str,
    service: &Service,
    client_id: &str,
    nonce: &str,
) -> Result<Account, LoginError> {
    let flawed = |flaw| LoginError::Unusable(format!("OpenAI's ID token {flaw}"));
    let keys: Value = request::json(request::begin(Method::GET, &service.jwks_uri).await?).await?;
    let claims = signed_claims(token, &keys).ok_or_else(|| flawed("has no valid signature"))?;
    let is_for_us = match &claims["aud"] {
        Value::Array(all) => {
            all.contains(&client_id.into()) && (all.len() == 1 || claims["azp"] == client_id)
        }
        one => one == client_id,
    };
    if claims["iss"] != service.issuer || !is_for_us || claims["nonce"] != nonce {
        return Err(flawed("was made for another sign-in"));
    }
    if claims["exp"].as_i64().is_none_or(|expiry| expiry <= Timestamp::now().as_second()) {
        return Err(flawed("has expired; check this machine's clock"));
    }
    let text = |name| claims[name].as_str().map(str::to_owned);
    Ok(Account { subject: text("sub").ok_or_else(|| flawed("names no account"))?, email: text("email") })
}

/// Returns the token's claims, if one of the `keys` has signed it with RS256. The token's header is not
/// read, so it can't choose a weaker algorithm.
fn signed_claims(token: &str, keys: &Value) -> Option<Value> {
    let decode = |text: &str| URL_SAFE_NO_PAD.decode(text).ok();
    let (signed, signature) = token.rsplit_once('.')?;
    let signature = decode(signature)?;
    keys["keys"].as_array()?.iter().find_map(|key| {
        let key = RsaPublicKeyComponents { n: decode(key["n"].as_str()?)?, e: decode(key["e"].as_str()?)? };
        key.verify(&RSA_PKCS1_2048_8192_SHA256, signed.as_bytes(), &signature).ok()
    })?;
    serde_json::from_slice(&decode(signed.split_once('.')?.1)?).ok()
}
