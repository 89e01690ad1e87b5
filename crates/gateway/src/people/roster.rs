//! Listing the people who are admitted, and changing their roles.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use futures::FutureExt;
use jiff::Timestamp;
use tenax_core::author::{Author, Role};
use tenax_core::ids::PersonId;
use tenax_store::owners::{self, Ownership};
use tenax_store::{PairedUser, Result, Tx, access};

use super::withdrawal::{silence_private_chats, withdraw_everywhere};
use super::{admitted, recorded_role};
use crate::platforms::Platform;
use crate::refusal::{Outcome, Refusal};
use crate::services::Services;

/// Somebody who is admitted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Person {
    pub platform: String,
    pub user_id: String,
    pub role: Role,
    /// The name that they had and the time at which they were paired. Somebody whom only the config lists has neither.
    pub pairing: Option<(String, Timestamp)>,
}

/// Lists everybody who is admitted, sorted by platform and id.
pub(crate) async fn list(services: &Services) -> Result<Vec<Person>> {
    let mut pairings = BTreeMap::new();
    for platform in services.platforms.all() {
        pairings.extend(
            platform
                .adapter()
                .allowed_users()
                .ids()
                .map(|id| ((platform.name().to_owned(), id.to_owned()), None)),
        );
    }
    for PairedUser { platform, user_id, name, paired_at } in services.store.overview().paired_users().await? {
        pairings.insert((platform, user_id), Some((name, paired_at)));
    }
    let owners: HashMap<_, _> = owners::all(&services.store).await?.into_iter().collect();
    let nobody = Default::default();
    let person = |((platform, user_id), pairing): ((String, String), _)| {
        let adapter = services.platforms.named(&platform).map(|it| it.adapter());
        let listed = adapter.as_ref().map_or(&nobody, |it| it.allowed_users());
        let ownership = owners.get(&PersonId::new(&platform, &user_id)).copied();
        let role = if listed.is_owner(&user_id) { Role::Owner } else { recorded_role(listed, ownership) };
        Person { platform, user_id, role, pairing }
    };
    Ok(pairings.into_iter().map(person).collect())
}

/// Lists everybody whom the platform's present adapter admits, with their roles.
pub(crate) async fn admitted_on(services: &Services, platform: &Arc<Platform>) -> Result<Vec<Author>> {
    let paired = services.store.overview().paired_users().await?;
    let mut ids: BTreeSet<_> =
        paired.into_iter().filter(|it| it.platform == platform.name()).map(|it| it.user_id).collect();
    ids.extend(platform.adapter().allowed_users().ids().map(str::to_owned));
    let platform = platform.clone();
    let authors = services.store.write(|db| {
        async move {
            let mut authors = Vec::new();
            for id in ids {
                authors.extend(admitted(db, &platform, &id).await?);
            }
            Ok(authors)
        }
        .boxed()
    });
    authors.await
}

/// Makes somebody who is admitted an owner or a member. All that they began as an owner ends with that role.
pub(crate) async fn set_role(
    services: &Arc<Services>,
    db: &mut Tx,
    platform: &str,
    user_id: &str,
    role: Role,
) -> Outcome {
    let (person, served) = (PersonId::new(platform, user_id), services.platforms.named(platform));
    let is_admitted = match &served {
        Some(served) => admitted(db, served, user_id).await?.is_some(),
        None => access::is_paired(db, platform, user_id).await?,
    };
    if !is_admitted {
        return Err(Refusal::NoSuchPerson.into());
    } else if role == Role::Owner {
        return Ok(owners::add(db, &person, Ownership::Granted).await?);
    } else if served.is_some_and(|it| it.adapter().allowed_users().is_owner(user_id)) {
        return Err(Refusal::OwnerByConfig.into());
    }
    owners::remove(db, &person).await?;
    Ok(withdraw_everywhere(services, db, platform, Author::owner(person)).await?)
}

/// Undoes a pairing, and ends all that the person began. Returns whether they were paired.
pub(crate) async fn revoke(
    services: &Arc<Services>,
    db: &mut Tx,
    platform: &str,
    user_id: &str,
) -> Result<bool> {
    if !access::unpair(db, platform, user_id).await? {
        return Ok(false);
    }
    let person = PersonId::new(platform, user_id);
    owners::remove(db, &person).await?;
    silence_private_chats(services, db, platform, &person).await?;
    for role in [Role::Owner, Role::Member] {
        withdraw_everywhere(services, db, platform, Author { person: person.clone(), role }).await?;
    }
    Ok(true)
}

/// Records everybody in `allowed_users` as an owner, once, if the database is from before there were roles or
/// Hermes has been imported. Those who were paired then are recorded already.
pub(crate) async fn inherit_owners(services: &Arc<Services>) -> Result<()> {
    if !owners::is_inheritance_due(&services.store).await? {
        return Ok(());
    }
    let listed: Vec<_> = services
        .platforms
        .all()
        .iter()
        .flat_map(|it| {
            Vec::from_iter(it.adapter().allowed_users().ids().map(|id| PersonId::new(it.name(), id)))
        })
        .collect();
    let recorded = services.store.write(move |db| {
        async move {
            for person in &listed {
                owners::add(db, person, Ownership::Inherited).await?;
            }
            owners::finish_inheritance(db).await
        }
        .boxed()
    });
    recorded.await?;
    let owners = list(services).await?.into_iter().filter(|person| person.role == Role::Owner);
    let owners: Vec<_> = owners.map(|person| format!("{}:{}", person.platform, person.user_id)).collect();
    if !owners.is_empty() {
        tracing::warn!(
            "everybody who was admitted before has been recorded as an owner: {}; `tenax people role PERSON member` changes that",
            owners.join(", ")
        );
    }
    Ok(())
}

/// Says how to name an owner, if the platform's `allowed_users` lists several people and none is one.
pub(crate) async fn missing_owner(db: &mut Tx, platform: &Platform) -> Result<Option<String>> {
    let adapter = platform.adapter();
    let (listed, name) = (adapter.allowed_users(), platform.name());
    if listed.names_owners() || listed.ids().count() < 2 || owners::any_on(db, name).await? {
        return Ok(None);
    }
    Ok(Some(format!(
        "Everybody on {name} is a member, since allowed_users lists several people. To name an owner, set \
         platforms.{name}.owners or {}_OWNERS.",
        name.to_uppercase()
    )))
}
