//! The daemon's API while no daemon runs, so that a command is written once for both cases.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use tenax_http::{Listener, Routes};
use tenax_llm::{Completion, Delta, Model, ModelError, Request, Trouble};
use tokio_util::sync::CancellationToken;

use crate::daemon::Daemon;
use crate::installation::Installation;
use crate::models::Models;

/// Without a daemon, the API is that of a gateway that serves no chat and is never started.
pub async fn with_daemon(
    installation: &Installation,
    work: impl AsyncFnOnce(&Daemon) -> Result<()>,
) -> Result<()> {
    if let Some(daemon) = Daemon::find(installation).await? {
        return work(&daemon).await;
    }
    let (tools, token) = (installation.tools()?, installation.http_token()?);
    let listener = Listener::bind((Ipv4Addr::LOCALHOST, 0).into(), "http.listen").await?;
    let daemon = Daemon::at(format!("http://{}", listener.address()).parse()?, token.clone()).await?;
    let store = installation.open_store().await?;
    let models = Models { main: Arc::new(NoModel), judge: Arc::new(NoModel) };
    let gateway = installation.gateway_with(models, store, tools, Vec::new(), Box::new(|_| None))?;
    tokio::spawn(listener.serve(Routes::new(&gateway, token).all, CancellationToken::new()));
    let worked = work(&daemon).await;
    gateway.stop(Duration::ZERO).await;
    worked
}

/// So that no provider's key is needed.
struct NoModel;

#[async_trait]
impl Model for NoModel {
    fn name(&self) -> &str {
        "none"
    }

    fn context_length(&self) -> Option<u64> {
        None
    }

    fn is_priced(&self) -> bool {
        false
    }

    fn sibling(&self, _name: &str) -> Arc<dyn Model> {
        Arc::new(Self)
    }

    async fn complete(&self, _: Request<'_>, _: &(dyn Fn(Delta) + Sync)) -> Result<Completion, ModelError> {
        Err(ModelError { message: "no daemon is running".into(), usage: None, trouble: Trouble::Down })
    }
}
