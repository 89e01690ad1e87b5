//! Having the account vouch for the bot's device. Clients mark the messages of an unsigned device, and
//! some send it no keys. An identity that the account already has is never replaced.

use matrix_sdk::Client;
use matrix_sdk::ruma::UserId;
use matrix_sdk::ruma::api::client::keys::get_keys;
use matrix_sdk::ruma::api::client::uiaa::{AuthData, Password};
use secrecy::ExposeSecret;

use crate::config::{Account, Credential};
use crate::failure::Failure;

/// Cross-signs the bot's device. The bot works without it, so a failure is only a warning, and the next
/// connection tries again.
pub(crate) async fn set_up(client: &Client, account: &Account) {
    let Some(me) = client.user_id() else { return };
    if let Err(failure) = sign(client, me, account).await {
        tracing::warn!("the Matrix device is not cross-signed: {failure}");
    }
}

async fn sign(client: &Client, me: &UserId, account: &Account) -> Result<(), Failure> {
    // Asked of the server, because the store has an identity even if a crash cut its upload short.
    let mut query = get_keys::v3::Request::new();
    query.device_keys.insert(me.to_owned(), Vec::new());
    if !client.send(query).await?.master_keys.contains_key(me) {
        return publish_identity(client, &account.credential).await;
    }

    let encryption = client.encryption();
    encryption.request_user_identity(me).await?;
    let device = encryption.get_own_device().await.map_err(matrix_sdk::Error::from)?;
    let Some(device) = device.filter(|device| !device.is_cross_signed_by_owner()) else { return Ok(()) };
    if encryption.cross_signing_status().await.is_some_and(|keys| keys.has_self_signing) {
        return device.verify().await.map_err(|cause| Failure::Local(cause.to_string()));
    }
    let cure = "put the account's recovery key in MATRIX_RECOVERY_KEY (Element makes one under Settings > \
                Encryption) and reload Tenax";
    let Some(key) = &account.recovery_key else {
        return Err(Failure::Setup(format!("another client holds the account's identity; {cure}")));
    };
    // The cause is left out, since it may quote a part of the key.
    let recovered = encryption.recovery().recover(key.expose_secret()).await;
    recovered.map_err(|_| Failure::Setup(format!("the recovery key did not unlock the identity; {cure}")))
}

async fn publish_identity(client: &Client, credential: &Credential) -> Result<(), Failure> {
    let encryption = client.encryption();
    let Err(error) = encryption.bootstrap_cross_signing(None).await else { return Ok(()) };
    // Servers from before Matrix 1.11 want the password even for an account's first identity.
    let (Some(challenge), Credential::Password { user, password }) = (error.as_uiaa_response(), credential)
    else {
        return Err(error.into());
    };
    let mut proof = Password::new(user.clone().into(), password.expose_secret().to_owned());
    proof.session.clone_from(&challenge.session);
    Ok(encryption.bootstrap_cross_signing(Some(AuthData::Password(proof))).await?)
}
