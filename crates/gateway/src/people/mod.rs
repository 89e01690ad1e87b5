//! Who is let in, and in which role: a platform's `owners` and `allowed_users`, and whoever has been paired.

mod pairing;
mod roster;
mod withdrawal;

use tenax_adapter::AllowedUsers;
use tenax_core::author::{Author, Role};
use tenax_core::ids::PersonId;
use tenax_store::owners::{self, Ownership};
use tenax_store::{Result, Tx, access, sessions};

use crate::outbox::Outgoing;
use crate::platforms::{Platform, Platforms};
use crate::session::SessionTx;
pub use pairing::{Paired, UNKNOWN_CODE};
pub(crate) use pairing::{decline, offer_code, pair};
pub use roster::Person;
pub(crate) use roster::{admitted_on, inherit_owners, list, missing_owner, revoke, set_role};
pub(crate) use withdrawal::{stop_job, withdraw_if_lapsed, withdraw_lapsed};

/// Returns the user as an author, if they are admitted.
pub(crate) async fn admitted(db: &mut Tx, platform: &Platform, user_id: &str) -> Result<Option<Author>> {
    let adapter = platform.adapter();
    let (listed, person) = (adapter.allowed_users(), PersonId::new(platform.name(), user_id));
    let role = if listed.is_owner(user_id) {
        Role::Owner
    } else if listed.contains(user_id) || access::is_paired(db, platform.name(), user_id).await? {
        recorded_role(listed, owners::get(db, &person).await?)
    } else {
        return Ok(None);
    };
    Ok(Some(Author { person, role }))
}

/// Returns the role of somebody whom the config does not make an owner. An inherited role lasts until the config names owners.
fn recorded_role(listed: &AllowedUsers, ownership: Option<Ownership>) -> Role {
    match ownership {
        Some(Ownership::Granted) => Role::Owner,
        Some(Ownership::Inherited) if !listed.names_owners() => Role::Owner,
        Some(Ownership::Inherited) | None => Role::Member,
    }
}

/// Returns whether `author` still has the rights with which they began their work.
pub(crate) async fn is_entitled(db: &mut Tx, platforms: &Platforms, author: &Author) -> Result<bool> {
    let Some((platform, user_id)) = author.person.account().filter(|_| author.role != Role::Route) else {
        return Ok(true);
    };
    let Some(platform) = platforms.named(platform) else { return Ok(false) };
    Ok(admitted(db, &platform, user_id).await?.is_some_and(|now| now.commands(author)))
}

/// Tells each owner's private chat, apart from the transaction's own.
pub(crate) async fn tell_owners(tx: &mut SessionTx<'_>, news: &str) -> Result<()> {
    let (services, (db, session)) = (tx.services(), tx.db());
    for (chat, person) in sessions::private_chats(db).await? {
        if chat != session.chat && is_entitled(db, &services.platforms, &Author::owner(person)).await? {
            services.outbox.post(db, &chat, None, Outgoing::warning(news)).await?;
        }
    }
    Ok(())
}
