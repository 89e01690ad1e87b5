//! Checks of the settings files, the database, and the daemon or the ports that it would need.

use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;
use tenax_config::Installation;
use tenax_core::duration;
use tenax_http::Listener;
use tenax_http::api::{Platform, Status};
use tokio::time::timeout;

use super::Finding;
use crate::daemon::Daemon;

const DATABASE_TIMEOUT: Duration = Duration::from_secs(60);
const STANDBY_TIMEOUT: Duration = Duration::from_secs(3);

/// Reports on `config.yaml` and `.env`, which have both been read without error.
pub fn settings(installation: &Installation) -> Vec<Finding> {
    let home = &installation.home;
    let (config, env) = (home.config_file(), home.env_file());
    let mut findings = vec![Finding::ok(
        "config",
        match config.exists() {
            true => format!("{} is valid", config.display()),
            false => format!("there is no {}, so the defaults hold", config.display()),
        },
    )];
    let lets_others = |path: &Path, bits| path.metadata().is_ok_and(|it| it.permissions().mode() & bits != 0);
    if lets_others(home.root(), 0o011) && lets_others(&env, 0o044) {
        let cure = format!("other users can read the keys in {}; run `chmod 600` on it", env.display());
        findings.push(Finding::warning("config", cure));
    }
    findings
}

pub async fn database(installation: &Installation) -> Finding {
    let examined = async {
        let location = installation.database()?;
        let slow = || {
            let limit = duration::show(DATABASE_TIMEOUT);
            format!("{location} did not answer in {limit}; check database.url, and its disk or server")
        };
        anyhow::Ok(timeout(DATABASE_TIMEOUT, location.examine()).await.ok().with_context(slow)??)
    };
    Finding::of("database", examined.await.map_err(|error| format!("{error:#}")))
}

pub async fn daemon(installation: &Installation) -> Vec<Finding> {
    let findings = async {
        match Daemon::find(installation).await? {
            Some(daemon) => running(&daemon).await,
            None => could_start(installation).await,
        }
    };
    findings.await.unwrap_or_else(|error| vec![Finding::fault("daemon", format!("{error:#}"))])
}

/// Asks a running daemon about its platforms. Some faults show only to the receiver, such as a second program
/// that polls with the same token.
async fn running(daemon: &Daemon) -> Result<Vec<Finding>> {
    let Status { version, platforms, .. } = daemon.get(&["status"], &[]).await?;
    let troubles = platforms.into_iter().filter_map(|Platform { name, error, .. }| {
        Some(Finding::fault("daemon", format!("it is not connected to {name}: {}", error?)))
    });
    let running = Finding::ok("daemon", format!("Tenax {version} is running at {}", daemon.url));
    Ok([running].into_iter().chain(troubles).collect())
}

async fn could_start(installation: &Installation) -> Result<Vec<Finding>> {
    let http = &installation.config.http;
    if installation.home.http_token_file().exists() {
        installation.http_token()?;
    }
    let _held = match Listener::bind(http.listen, "http.listen").await {
        Err(_) if is_standby(http.listen).await == Some(true) => {
            let state = "standing by, until it can have the database";
            return Ok(vec![Finding::ok("daemon", state)]);
        }
        bound => bound?,
    };
    if let Some(address) = http.public_listen {
        Listener::bind(address, "http.public_listen").await?;
    }
    Ok(vec![Finding::ok("daemon", format!("not running; `tenax serve` can listen on {}", http.listen))])
}

/// Asks whether the program at `address` is a standby. A standby has its port, but writes no address file.
async fn is_standby(address: SocketAddr) -> Option<bool> {
    let url = format!("http://{address}/readyz").parse().ok()?;
    let request = tenax_net::client(&url).await.ok()?.get(url).timeout(STANDBY_TIMEOUT);
    let body = tenax_net::read_answer(request.send().await.ok()?).await.ok()?;
    Some(serde_json::from_slice::<Value>(&body).ok()?["role"] == "standby")
}
