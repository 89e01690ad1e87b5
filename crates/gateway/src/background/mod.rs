//! The gateway's long-lived tasks, the recovery that comes before them, and what a reload does to them.

mod alarms;
pub mod connections;
mod lost_processes;
pub mod pruning;
mod recovery;
pub mod reload;
mod workers;

use std::sync::Arc;

use tenax_store::Result;

use crate::delivery;
use crate::services::Services;

/// Takes up whatever was unfinished in the store, and then connects the platforms.
pub async fn start(services: &Arc<Services>) -> Result<()> {
    let tasks = &services.tasks;
    services.tools().start_mcp_servers();
    tasks.spawn(delivery::dispatch(services.clone()));
    tasks.spawn_until_stop(workers::dispatch(services.clone()));
    recovery::recover(services).await?;
    tasks.spawn_until_stop(alarms::watch(services.clone()));
    tasks.spawn_until_stop(delivery::full_disk::watch(services.clone()));
    for platform in services.platforms.all() {
        connections::connect(services, platform);
    }
    Ok(())
}
