//! A goal's folder as it was at the goal's start, and the protected files' comparison with that.

use futures::FutureExt;
use serde::{Deserialize, Serialize};
use tenax_checkpoint::{Digests, Error, Protected, ProtectedChanges, SnapshotId};
use tenax_core::ids::GoalId;
use tenax_store::{Result, checkpoints};

use super::journal::shown;
use super::recording::Site;
use crate::services::Services;

/// The most protected files that a verdict names.
const MOST_TAMPERED: usize = 200;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Baseline {
    /// The snapshot from before the goal's first call that could write.
    pub snapshot: Option<SnapshotId>,
    /// The protected files. They are hashed apart from the snapshot, so they are watched in a folder of any size.
    pub protected: Option<Digests>,
    /// The globs that chose them. A goal that has taken over from another may have different ones.
    pub globs: Vec<String>,
    /// The reason why the folder could not be recorded at some time.
    pub unrecorded: Option<String>,
}

/// Returns the goal's baseline, which is empty without a goal.
pub async fn load(services: &Services, goal: Option<GoalId>) -> Result<Baseline> {
    let Some(goal) = goal else { return Ok(Baseline::default()) };
    Ok(checkpoints::baseline(&services.store, goal).await?.unwrap_or_default())
}

/// Stores the baseline of the site's goal, if it has one.
pub async fn save(services: &Services, site: &Site, baseline: Baseline) -> Result<()> {
    let (session, Some(goal)) = (site.session, site.goal) else { return Ok(()) };
    services
        .store
        .write(move |db| async move { checkpoints::set_baseline(db, session, goal, &baseline).await }.boxed())
        .await
}

/// Hashes the goal's protected files, unless that has been done. Returns the globs that it found to match nothing.
pub async fn protect(services: &Services, site: &Site) -> Result<Result<Vec<String>, Error>> {
    let baseline = load(services, site.goal.filter(|_| !site.protected.is_empty())).await?;
    if site.protected.is_empty() || baseline.globs == site.protected {
        return Ok(Ok(Vec::new()));
    }
    let digests = match hash(services, site).await {
        Ok(digests) => digests,
        Err(cause) => return Ok(Err(cause)),
    };
    let unmatched = digests.unmatched().to_vec();
    save(services, site, Baseline { protected: Some(digests), globs: site.protected.clone(), ..baseline })
        .await?;
    Ok(Ok(unmatched))
}

/// Lists the protected files that are not as they began. If they can't be compared, the list says so and is not empty.
pub async fn tampered(services: &Services, site: &Site) -> Result<Vec<String>> {
    let baseline = load(services, site.goal.filter(|_| !site.protected.is_empty())).await?;
    let Some(first) = baseline.protected else { return Ok(Vec::new()) };
    let ProtectedChanges { changed, added, removed } = match hash(services, site).await {
        Ok(now) => first.changes(&now),
        Err(cause) => return Ok(vec![format!("they can't be compared, because {cause}")]),
    };
    let lists = [(changed, "changed"), (added, "added"), (removed, "removed")].into_iter();
    let lines = lists
        .flat_map(|(paths, fate)| paths.into_iter().map(move |path| format!("{} ({fate})", shown(&path))));
    Ok(lines.take(MOST_TAMPERED).collect())
}

async fn hash(services: &Services, site: &Site) -> Result<Digests, Error> {
    let (folder, sandbox, globs) = (site.folder(), site.tools.sandbox().clone(), site.protected.clone());
    let hashed = services.recorder.run(move |checkpoints| {
        sandbox.create_workspace().ok();
        checkpoints.record_protected(&folder, &Protected::new(&globs)?)
    });
    hashed.await
}
