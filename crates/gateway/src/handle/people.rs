//! Letting people in, and changing what they may do.

use futures::FutureExt;
use tenax_core::author::Role;
use tenax_store::Result;

use super::act::ActError;
use super::gateway::Gateway;
use crate::people::{self, Paired, Person};
use crate::refusal::separate;

impl Gateway {
    /// Lists everybody who is admitted, sorted by platform and id.
    pub async fn people(&self) -> Result<Vec<Person>> {
        people::list(&self.services).await
    }

    /// Admits whoever was given `code` in `role`, and tells them. The first person to be admitted anywhere is an
    /// owner. Returns `None` if the code is unknown or has expired.
    pub async fn pair(&self, code: &str, role: Role) -> Result<Option<Paired>> {
        let (services, code) = (self.services.clone(), code.to_owned());
        self.services
            .store
            .write(move |db| async move { people::pair(&services, db, &code, role).await }.boxed())
            .await
    }

    /// Makes `code` admit nobody, and returns whether it still did.
    pub async fn decline(&self, code: String) -> Result<bool> {
        let now = self.now();
        self.services
            .store
            .write(move |db| async move { people::decline(db, &code, now).await }.boxed())
            .await
    }

    /// Makes somebody who is admitted an owner or a member. All that they began as an owner ends with that role.
    pub async fn set_role(&self, platform: String, user_id: String, role: Role) -> Result<(), ActError> {
        let services = self.services.clone();
        let changed = self.services.store.write(move |db| {
            async move { separate(people::set_role(&services, db, &platform, &user_id, role).await) }.boxed()
        });
        Ok(changed.await??)
    }

    /// Undoes a pairing, and ends all that the person began. Returns whether they were paired.
    pub async fn revoke(&self, platform: String, user_id: String) -> Result<bool> {
        let services = self.services.clone();
        self.services
            .store
            .write(|db| async move { people::revoke(&services, db, &platform, &user_id).await }.boxed())
            .await
    }

    /// Records the owners that an upgrade or an import has left to be recorded, and logs each platform that has none.
    /// Only a gateway with every configured platform may call it, and it must do so before [`start`](Self::start).
    pub async fn settle_owners(&self) -> Result<()> {
        people::inherit_owners(&self.services).await?;
        for platform in self.services.platforms.all() {
            let advice = self
                .services
                .store
                .write(|db| async move { people::missing_owner(db, &platform).await }.boxed());
            advice.await?.inspect(|advice| tracing::warn!("{advice}"));
        }
        Ok(())
    }
}
