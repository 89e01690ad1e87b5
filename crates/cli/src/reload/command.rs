//! `tenax reload`.

use anyhow::{Result, anyhow};
use reqwest::StatusCode;
use serde_json::json;
use tenax_config::Installation;
use tenax_gateway::NotReloaded;
use tenax_http::api::Reloaded;
use tenax_terminal::printable;

use crate::daemon::{ApiFailure, Daemon};

const OTHER_TOKEN: &str = "Nothing was reloaded, because the daemon has another token. A changed http.token needs a \
                           restart; until then, send the daemon SIGHUP or /reload";

pub async fn run() -> Result<()> {
    let installation = Installation::find().map_err(|error| NotReloaded::Refused(format!("{error:#}")))?;
    let answer = Daemon::require(&installation).await?.post(&["reload"], json!({})).await;
    let Reloaded { summary, .. } = answer.map_err(|error| match error.downcast_ref() {
        Some(ApiFailure { status: StatusCode::UNAUTHORIZED, .. }) => anyhow!(OTHER_TOKEN),
        _ => error,
    })?;
    println!("{}", printable(&summary));
    Ok(())
}
