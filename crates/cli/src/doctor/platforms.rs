//! Each platform's settings, and its credentials at the service.

use futures::future::join_all;
use tenax_adapter::Verified;

use super::Finding;
use crate::adapters::{self, Made, PlatformError};

pub async fn check(adapters: Vec<Made>) -> Vec<Finding> {
    if adapters.is_empty() {
        return vec![Finding::sound(
            "platforms",
            "none is on; to add one, run `tenax setup telegram` or the like",
        )];
    }
    join_all(adapters.into_iter().map(check_one)).await.into_iter().flatten().collect()
}

async fn check_one(made: Made) -> Vec<Finding> {
    let (platform, verified) = match made {
        Ok(adapter) => (adapter.platform(), adapters::verify(&*adapter).await),
        Err(PlatformError { platform, cause }) => (platform, Err(cause)),
    };
    match verified {
        Ok(Verified { account, warnings, .. }) => {
            let warnings = warnings.into_iter().map(|warning| Finding::warning(platform, warning));
            [Finding::sound(platform, account)].into_iter().chain(warnings).collect()
        }
        Err(cause) => vec![Finding::fault(platform, cause)],
    }
}
