//! The gateway's long-lived tasks, and the recovery that comes before them.

mod alarms;
mod connections;
mod lost_processes;
pub mod pruning;
mod recovery;
mod workers;

use std::sync::Arc;

use tenax_store::Result;

use crate::delivery;
use crate::services::Services;

/// Takes up whatever was unfinished in the store, and then connects the platforms.
pub async fn start(services: &Arc<Services>) -> Result<()> {
    let tasks = &services.tasks;
    services.tools.start_mcp_servers();
    tasks.spawn(delivery::dispatch(services.clone()));
    tasks.spawn_until_stop(workers::dispatch(services.clone()));
    recovery::recover(services).await?;
    tasks.spawn_until_stop(alarms::watch(services.clone()));
    tasks.spawn_until_stop(delivery::full_disk::watch(services.clone()));
    for platform in services.platforms.all() {
        tasks.spawn(connections::supervise(services.clone(), platform.clone()));
    }
    Ok(())
}
