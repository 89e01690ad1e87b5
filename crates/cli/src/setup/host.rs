//! The gateway that runs the platform during set-up: the daemon's, or else one in this process.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use tenax_adapter::Adapter;
use tenax_config::Installation;
use tenax_core::author::Role;
use tenax_gateway::{Connection, Gateway, Paired, UNKNOWN_CODE};
use tenax_http::Listener;
use tenax_http::api::{Reloaded, Status};
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::dialogue::{ask, say};
use crate::daemon::Daemon;
use crate::shutdown::GRACE;
use crate::wiring;

/// The time limit for connecting. It is long because Matrix first makes its keys and reads all its rooms.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(120);

pub enum Host {
    Daemon(Daemon),
    /// A real gateway in this process, so that what others write meanwhile is stored and not lost.
    Here {
        gateway: Gateway,
        _listeners: DropGuard,
    },
}

impl Host {
    pub async fn find(installation: &Installation, adapter: Arc<dyn Adapter>) -> Result<Self> {
        while let Some(daemon) = Daemon::find(installation).await? {
            let Some(obstacle) = obstacle(&daemon, adapter.platform()).await? else {
                return Ok(Self::Daemon(daemon));
            };
            say(format_args!("\nA daemon is running, but {obstacle}."));
            let answer = ask("Mend that or stop the daemon, and then press Enter", None)?;
            ensure!(answer.is_some(), "the daemon would not hear you");
        }
        Self::start(installation, adapter).await
    }

    /// Starts a gateway with only this adapter. On a first run this asks for a model.
    async fn start(installation: &Installation, adapter: Arc<dyn Adapter>) -> Result<Self> {
        let (tools, store) = (installation.tools()?, wiring::open_store(installation).await?);
        let gateway = wiring::gateway(installation, store, tools, vec![adapter], Box::new(|_| None)).await?;
        let (http, callbacks, stop) =
            (&installation.config.http, tenax_http::callbacks(&gateway), CancellationToken::new());
        for (address, setting) in
            [(Some(http.listen), "http.listen"), (http.public_listen, "http.public_listen")]
        {
            if let Some(address) = address.filter(|_| gateway.has_callbacks()) {
                let listener = Listener::bind(address, setting).await?;
                println!("Its callbacks are served on http://{}.", listener.address());
                tokio::spawn(listener.serve(callbacks.clone(), stop.clone()));
            }
        }
        println!("Connecting…");
        gateway.start().await?;
        let connected = timeout(CONNECT_TIMEOUT, connected(&gateway)).await;
        let host = Self::Here { gateway, _listeners: stop.drop_guard() };
        match connected.context("it did not connect; check the network").flatten() {
            Ok(()) => Ok(host),
            Err(error) => {
                host.leave().await;
                Err(error)
            }
        }
    }

    pub async fn pair(&self, code: &str) -> Result<Paired> {
        match self {
            Self::Daemon(daemon) => {
                daemon.post(&["pairing"], json!({ "code": code, "role": Role::Owner })).await
            }
            Self::Here { gateway, .. } => gateway.pair(code, Role::Owner).await?.context(UNKNOWN_CODE),
        }
    }

    pub async fn leave(self) {
        if let Self::Here { gateway, .. } = self {
            gateway.stop(GRACE).await;
        }
    }
}

/// Has the daemon take up the new settings, and returns the reason why it would not hear the owner, if there is one.
async fn obstacle(daemon: &Daemon, platform: &str) -> Result<Option<String>> {
    if let Err(error) = daemon.post::<Reloaded>(&["reload"], json!({})).await {
        return Ok(Some(format!("it did not take up the new settings: {error:#}")));
    }
    let Status { platforms, .. } = daemon.get(&["status"], &[]).await?;
    Ok(match platforms.into_iter().find(|it| it.name == platform) {
        Some(running) => running.error.map(|error| format!("it is not connected: {error}")),
        None => Some(format!("without {platform}")),
    })
}

async fn connected(gateway: &Gateway) -> Result<()> {
    let mut changes = gateway.health_changes();
    loop {
        match gateway.health().pop().map(|health| health.connection) {
            Some(Connection::Connected) => return Ok(()),
            Some(Connection::Retrying(cause) | Connection::Failed(cause)) => bail!(cause),
            Some(Connection::Connecting) | None => changes.changed().await?,
        }
    }
}
