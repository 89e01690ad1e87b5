//! The people whom Hermes paired. Those that it lists in variables come with the settings.
//!
//! All of them had the same rights there, so all are owners until the config names some.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use serde_json::Value;
use tenax_core::ids::PersonId;
use tenax_core::inbound::Sender;
use tenax_core::text::headline;
use tenax_store::access;
use tenax_store::owners::{self, Ownership};

use crate::chats::{self, Chats};
use crate::hermes::{Hermes, names_in};
use crate::report::{Kind, Report};
use crate::settings::Audience;
use crate::target::Target;
use crate::values::text;

const FOLDERS: [&str; 2] = ["pairing", "platforms/pairing"];
const NAME_CHARS: usize = 64;
/// The ledger's name for the order to make owners of those in `allowed_users`.
const INHERITANCE: &str = "owners";

/// The ids of people, by Tenax's name for their platform.
pub type UsersByPlatform = BTreeMap<&'static str, BTreeSet<String>>;

pub async fn import(
    hermes: &Hermes,
    chats: &Chats,
    target: &mut Target,
    report: &mut Report,
) -> Result<UsersByPlatform> {
    let mut paired = UsersByPlatform::new();
    for (theirs, user, details) in approvals(hermes, report) {
        let known =
            chats::platform(&theirs).and_then(|platform| Ok((platform, chats.sender(platform, &user)?)));
        let Some((platform, id)) = report.or_skip(Kind::People, format!("{theirs}:{user}"), known) else {
            continue;
        };
        if !paired.entry(platform).or_default().insert(id.clone()) {
            continue;
        }
        // The ledger keeps a repeat from letting somebody back in who has since been removed.
        let thing = format!("person {platform}:{id}");
        if target.imported(&thing).is_some() {
            report.count_existing(Kind::People);
            continue;
        }
        let name = headline(&text(&details["user_name"]).unwrap_or_else(|| id.clone()), NAME_CHARS);
        let person = Sender { id, name };
        let admitted = target.write(thing, "admitted", move |tx| {
            Box::pin(async move {
                owners::add(tx, &PersonId::new(platform, &person.id), Ownership::Inherited).await?;
                access::admit(tx, platform, &person, Timestamp::now()).await.map(drop)
            })
        });
        admitted.await?;
        report.count_new(Kind::People, 1);
    }
    if target.imported(INHERITANCE).is_none() {
        target.write(INHERITANCE.to_owned(), "ordered", |tx| Box::pin(owners::order_inheritance(tx))).await?;
    }
    Ok(paired)
}

/// Returns each paired user, as Hermes's name for the platform, the user's id and the other details.
fn approvals(hermes: &Hermes, report: &mut Report) -> Vec<(String, String, Value)> {
    let mut found = Vec::new();
    for folder in FOLDERS {
        for name in report.or_skip(Kind::Files, folder, names_in(&hermes.path(folder))).unwrap_or_default() {
            let file = format!("{folder}/{name}");
            let Some(platform) = name.strip_suffix("-approved.json") else {
                report.skip(Kind::Files, file, "it admits nobody");
                continue;
            };
            let users = hermes.read_json(&file).and_then(|users| match users {
                Value::Object(users) => Ok(users),
                Value::Null => Ok(Default::default()),
                _ => Err(anyhow!("it is not a map of user ids")),
            });
            let users = report.or_skip(Kind::Files, file, users).into_iter().flatten();
            found.extend(users.map(|(user, details)| (platform.to_lowercase(), user, details)));
        }
    }
    found
}

/// Returns the accounts that are assumed to be the owner's, as `platform:id`. That is a platform's only user,
/// or else the one whose private chat is its home channel.
pub fn owners(paired: &UsersByPlatform, audience: &Audience, chats: &Chats) -> Vec<PersonId> {
    let mut everybody = audience.allowed.clone();
    paired.iter().for_each(|(platform, ids)| everybody.entry(platform).or_default().extend(ids.clone()));
    let homes: Vec<_> = audience.homes.iter().filter_map(|home| chats.key(home).ok()).collect();
    let mut owners = Vec::new();
    for (platform, ids) in everybody {
        let is_owner =
            |person: &PersonId| ids.len() == 1 || homes.iter().any(|it| chats.belongs_to(it, person));
        owners.extend(ids.iter().map(|id| PersonId::new(platform, id)).filter(is_owner));
    }
    owners
}
