//! Checks of each platform's settings, and of its credentials at the service.

use futures::future::join_all;
use tenax_adapter::Verified;
use tenax_config::{AdapterResult, PlatformError};

use super::Finding;
use crate::adapters;

pub async fn check(adapters: Vec<AdapterResult>) -> Vec<Finding> {
    if adapters.is_empty() {
        return vec![Finding::ok(
            "platforms",
            "none is on; to add one, run `tenax setup telegram` or the like",
        )];
    }
    join_all(adapters.into_iter().map(check_one)).await.into_iter().flatten().collect()
}

async fn check_one(made: AdapterResult) -> Vec<Finding> {
    let (platform, verified, faults) = match made {
        Ok(adapter) => (adapter.platform(), adapters::verify(&*adapter).await, adapter.faults()),
        Err(PlatformError { platform, cause }) => (platform, Err(cause), Vec::new()),
    };
    match verified {
        Ok(Verified { account, warnings, .. }) => {
            let warnings = warnings.into_iter().map(|warning| Finding::warning(platform, warning));
            let faults = faults.into_iter().map(|fault| Finding::fault(platform, fault));
            [Finding::ok(platform, account)].into_iter().chain(warnings).chain(faults).collect()
        }
        Err(cause) => vec![Finding::fault(platform, cause)],
    }
}
