//! Reloading. Surfaces ask for it, and the binary, which reads the files, carries it out.

use std::sync::Arc;

use tenax_tools::Tools;
use tokio::sync::mpsc;

use super::gateway::Gateway;
use crate::background;
use crate::runtime::{NotReloaded, ReloadRequest, Reloaded};
use crate::services::Configured;

impl Gateway {
    /// Has the settings read again, after any reload that is under way.
    pub async fn reload(&self) -> Result<Reloaded, NotReloaded> {
        self.services.reloads.request().await
    }

    /// Returns the queue of requests to reload. Until this is called, they are refused.
    pub fn reload_requests(&self) -> mpsc::UnboundedReceiver<ReloadRequest> {
        self.services.reloads.listen()
    }

    /// Returns the tools that are in force, from which their successors are made.
    pub fn tools(&self) -> Arc<Tools> {
        self.services.tools()
    }

    /// Puts `configured` in force, and says in sentences what followed. `has_changed` picks the platforms that
    /// must be restarted. Call it only after [`start`](Self::start), and never twice at once.
    pub async fn reconfigure(
        &self,
        configured: Configured,
        has_changed: impl Fn(&str) -> bool,
    ) -> Vec<String> {
        background::reload::apply(&self.services, configured, has_changed).await
    }
}
