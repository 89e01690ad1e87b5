//! `tenax pair`: through the daemon if one runs, and else straight into the store.

use anyhow::{Context, Result};
use serde_json::json;
use tenax_config::Installation;
use tenax_gateway::{Paired, UNKNOWN_CODE, redeem_code};

use crate::daemon::Daemon;
use crate::wiring;

pub async fn pair(installation: &Installation, code: &str) -> Result<()> {
    let paired = match Daemon::find(installation).await? {
        Some(daemon) => daemon.post(&["pairing"], json!({ "code": code })).await?,
        None => {
            let store = wiring::open_store(installation).await?;
            let paired = redeem_code(&store, code).await;
            store.close().await;
            paired?.context(UNKNOWN_CODE)?
        }
    };
    announce(paired);
    Ok(())
}

pub fn announce(Paired { platform, user_id, name }: Paired) {
    // A stranger chose the name, so it is quoted, with any control characters spelled out.
    println!("{name:?} ({user_id}) may now use Tenax on {platform}.");
}
