//! Who is let in: a platform's `allowed_users`, and whoever the owner has paired.

mod pairing;

use std::sync::Arc;

use futures::FutureExt;
use tenax_core::ids::PersonId;
use tenax_store::{Result, Tx, access, sessions};

use crate::platforms::Platform;
use crate::services::Services;
use crate::session::stop::stop;
use crate::session::{SessionTx, chat};
pub use pairing::{Paired, UNKNOWN_CODE, redeem_code};
pub(crate) use pairing::{offer_code, pair};

pub(crate) async fn is_admitted(db: &mut Tx, platform: &Platform, user_id: &str) -> Result<bool> {
    Ok(platform.adapter().allowed_users().contains(user_id)
        || access::is_paired(db, platform.name(), user_id).await?)
}

/// Undoes a pairing, and stops the turn, goal and jobs of the person's private chats. Returns whether
/// they were paired.
pub(crate) async fn revoke(
    services: &Arc<Services>,
    db: &mut Tx,
    platform: &str,
    user_id: &str,
) -> Result<bool> {
    if !access::unpair(db, platform, user_id).await? {
        return Ok(false);
    }
    for session in sessions::of_person(db, platform, &PersonId::new(platform, user_id)).await? {
        let mut tx = SessionTx::new(services, db, session);
        tx.act_as(PersonId::owner());
        let stopped = tx.run(|tx| {
            async {
                chat::stop_jobs(tx).await?;
                stop(tx).await
            }
            .boxed()
        });
        stopped.await?;
    }
    Ok(true)
}
