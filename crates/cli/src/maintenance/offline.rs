//! The daemon's API while no daemon runs, so that a command is written once for both cases.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use async_trait::async_trait;
use secrecy::SecretString;
use tenax_config::{Installation, new_token};
use tenax_core::ids::ChatKey;
use tenax_core::session::Session;
use tenax_http::{Listener, Routes};
use tenax_llm::{Completion, Delta, Model, ModelError, Request, Trouble};
use tenax_store::Store;
use tenax_tools::{Tools, ToolsConfig};
use tokio_util::sync::CancellationToken;

use crate::daemon::Daemon;
use crate::models::Models;
use crate::wiring;

/// The kind of access that a command needs to the home.
pub enum Access {
    Read,
    Write,
    /// It also runs turns that call no model, in this chat of the terminal's.
    Run(ChatKey),
}

/// Runs `work` on the daemon's API.
///
/// Without a daemon, the API is that of a gateway with no model. It is never started, unless `access`
/// names a chat to run.
pub async fn with_daemon(
    installation: &Installation,
    access: Access,
    work: impl AsyncFnOnce(&Daemon) -> Result<()>,
) -> Result<()> {
    if let Some(daemon) = Daemon::find(installation).await? {
        return work(&daemon).await;
    }
    // Sign-ins belong to the token under which they were made. One that does not exist yet has none.
    let has_token = installation.config.http.token.is_some() || installation.home.http_token_file().exists();
    let token = if has_token { installation.http_token()? } else { SecretString::from(new_token()) };
    let listener = Listener::bind((Ipv4Addr::LOCALHOST, 0).into(), "http.listen").await?;
    let daemon = Daemon::at(format!("http://{}", listener.address()).parse()?, token.clone()).await?;
    // Tools make their folders at once, so a command that only reads has them made elsewhere.
    let scratch;
    let (tools, store) = match &access {
        Access::Read => {
            scratch = tempfile::tempdir()?;
            let tools = Tools::new(&ToolsConfig::default(), scratch.path())?;
            (tools, Store::open_read_only(&installation.database()?).await?)
        }
        Access::Write | Access::Run(_) => {
            installation.home.create()?;
            (installation.tools()?, wiring::open_store(installation).await?)
        }
    };
    let models = Models {
        main: Arc::new(NoModel),
        judge: Arc::new(NoModel),
        reviewer: Arc::new(NoModel),
        delegate: None,
    };
    let may_write = matches!(access, Access::Write);
    let served = if let Access::Run(chat) = access { Some(chat) } else { None };
    let only = served.clone();
    let local_chats =
        Box::new(move |chat: &ChatKey| tenax_terminal::terms(chat).filter(|_| only.as_ref() == Some(chat)));
    // The platforms say who is admitted. A gateway that is started gets none, since it would connect them.
    let mut made = installation.config.platforms.adapters(&installation.variables, installation.home.root());
    made.retain(|made| made.is_err() || served.is_none());
    let gateway = wiring::gateway_with(installation, models, store, tools, made, local_chats)?;
    if may_write {
        gateway.settle_owners().await?;
    }
    if let Some(chat) = served {
        let needs_model =
            |session: Session| session.errand().is_none() && (session.is_busy() || session.wait().is_some());
        ensure!(
            !gateway.session(&chat).await?.is_some_and(needs_model),
            "this folder's chat has unfinished work; run `tenax` here, and /stop it first"
        );
        gateway.start().await?;
    }
    tokio::spawn(listener.serve(Routes::new(&gateway, token).all, CancellationToken::new()));
    let worked = work(&daemon).await;
    gateway.stop(Duration::ZERO).await;
    worked
}

/// A model that refuses every call, so that no provider's key is needed.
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
        Err(ModelError { message: "no daemon is running".into(), usage: None, trouble: Trouble::Other })
    }
}
