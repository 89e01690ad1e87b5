//! The bot's device and its keys, which outlive the process. A new device could not read what was
//! encrypted for the old one, and the server would not recognise its repeated sends.

use std::error::Error;
use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use matrix_sdk::authentication::matrix::MatrixSession;
use matrix_sdk::config::RequestConfig;
use matrix_sdk::cross_process_lock::CrossProcessLockConfig;
use matrix_sdk::ruma::{OwnedDeviceId, OwnedUserId};
use matrix_sdk::{Client, SessionMeta, SessionTokens, SqliteStoreConfig};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::Matrix;
use crate::failure::Failure;
use crate::login::Login;

/// The folder for the login and the SDK's store, neither of which is of use without the other.
const DEVICE_FOLDER: &str = "device";
const LOGIN_FILE: &str = "login.json";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Device {
    pub user_id: OwnedUserId,
    pub device_id: OwnedDeviceId,
    pub access_token: String,
}

/// Signs in if need be, and opens the device's store.
pub(crate) async fn open(matrix: &Matrix) -> Result<Client, Failure> {
    let Matrix { account, folder, timeout, .. } = matrix;
    let folder = &folder.join(DEVICE_FOLDER);
    let unusable = |cause: &dyn Error| unusable(folder, cause);
    let http = tenax_net::client(&account.homeserver).await?;
    let saved = saved(matrix)?;
    let login = Login { http, homeserver: &account.homeserver, timeout: *timeout };
    let device = login.device(&account.credential, saved.as_ref()).await?;
    if saved.as_ref() != Some(&device) {
        device.save(folder, saved.as_ref()).map_err(|cause| unusable(&cause))?;
    }

    let store = SqliteStoreConfig::with_low_memory_config(folder);
    let builder = Client::builder()
        .homeserver_url(&account.homeserver)
        .http_client(http.clone())
        // The gateway decides when to try again.
        .request_config(RequestConfig::new().disable_retry().timeout(*timeout))
        .cross_process_store_config(CrossProcessLockConfig::SingleProcess)
        .with_enable_share_history_on_invite(false)
        .sqlite_store_with_config_and_cache_path(store, None::<&Path>);
    let client = builder.build().await.map_err(|cause| unusable(&cause))?;
    let Device { user_id, device_id, access_token } = device;
    tracing::info!("signed in to Matrix as {user_id}, device {device_id}");
    let tokens = SessionTokens { access_token, refresh_token: None };
    let session = MatrixSession { meta: SessionMeta { user_id, device_id }, tokens };
    client.restore_session(session).await.map_err(|cause| unusable(&cause))?;
    Ok(client)
}

/// Returns the device of the last start. Its store stays closed.
pub(crate) fn saved(matrix: &Matrix) -> Result<Option<Device>, Failure> {
    let folder = matrix.folder.join(DEVICE_FOLDER);
    Device::load(&folder).map_err(|cause| unusable(&folder, &cause))
}

fn unusable(folder: &Path, cause: &dyn Error) -> Failure {
    Failure::Setup(format!(
        "can't use the Matrix device in {} ({cause}); mend the folder's permissions or free some space, or \
         move it away to start as a new device, and reload Tenax",
        folder.display()
    ))
}

impl Device {
    /// Returns whether both are the same device, whatever their tokens.
    pub fn is(&self, other: &Self) -> bool {
        (&self.user_id, &self.device_id) == (&other.user_id, &other.device_id)
    }

    fn load(folder: &Path) -> io::Result<Option<Self>> {
        match fs::read(folder.join(LOGIN_FILE)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            // The parser's own words might quote the token.
            read => serde_json::from_slice(&read?).map_err(|_| io::Error::other("login.json is damaged")),
        }
    }

    fn save(&self, folder: &Path, previous: Option<&Self>) -> io::Result<()> {
        if folder.exists() && !previous.is_some_and(|previous| previous.is(self)) {
            // It may hold the only copy of an account's cross-signing keys.
            fs::rename(folder, folder.with_extension(jiff::Timestamp::now().as_millisecond().to_string()))?;
        }
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let draft = NamedTempFile::new_in(folder)?;
        fs::write(&draft, serde_json::to_vec(self)?)?;
        tenax_disk::persist(draft, &folder.join(LOGIN_FILE))?;
        tenax_disk::sync_parent(folder)
    }
}
