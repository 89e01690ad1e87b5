//! Pairing: a stranger is given a code, and the owner redeems it to let them in.

use std::time::Duration;

use jiff::Timestamp;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use tenax_core::author::Role;
use tenax_core::ids::{ChatKey, PersonId};
use tenax_core::inbound::Sender;
use tenax_core::text::headline;
use tenax_store::owners::{self, Ownership};
use tenax_store::{PairingRequest, Result, Tx, access};

use crate::outbox::Outgoing;
use crate::services::Services;

const CODE_LIFE: Duration = Duration::from_secs(3600);
const CODE_LENGTH: usize = 8;
/// The characters of a code. Those that are misread as each other are left out.
const CODE_ALPHABET: &[u8] = b"ABCDEFGHJKMNPQRSTUVWXYZ23456789";
/// The most open codes on a platform. It bounds what strangers can make the bot send in an hour.
const MAX_CODES: usize = 20;

/// The answer to a code that admits nobody.
pub const UNKNOWN_CODE: &str =
    "That code is unknown or over an hour old. Check it, or have them write to the bot again for a new one.";

/// Somebody who has just been admitted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Paired {
    pub platform: String,
    pub user_id: String,
    pub name: String,
    pub role: Role,
    /// What they can reach, in words for the owner.
    pub reach: String,
}

/// Gives a stranger a code, at most once in the life of one, and returns the message that tells them.
pub(crate) async fn offer_code(
    db: &mut Tx,
    chat: &ChatKey,
    sender: &Sender,
    now: Timestamp,
) -> Result<Option<Outgoing>> {
    let holders = access::users_with_codes(db, chat.platform(), now).await?;
    if holders.contains(&sender.id) || holders.len() >= MAX_CODES {
        return Ok(None);
    }
    let code: String = (0..CODE_LENGTH)
        .filter_map(|_| CODE_ALPHABET.choose(&mut rand::rng()).copied().map(char::from))
        .collect();
    let sender = Sender { id: sender.id.clone(), name: headline(&sender.name, 64) };
    tracing::info!(
        platform = chat.platform(),
        user = sender.id,
        "a stranger wrote and was given a pairing code"
    );
    let offer = format!(
        "I don't know you yet. To let you in, my owner runs this within an hour, on my machine:\n\n\
         tenax pair {code}\n\nOr they add your id, {}, to allowed_users.",
        sender.id
    );
    access::add_code(db, &code, &PairingRequest { sender, chat: chat.clone() }, now + CODE_LIFE).await?;
    Ok(Some(Outgoing::info(offer)))
}

/// Admits whoever holds `code`, and tells them. They get `role`, unless nobody is admitted anywhere yet, in which
/// case they are an owner. Returns `None` if the code is unknown or has expired.
pub(crate) async fn pair(services: &Services, db: &mut Tx, code: &str, role: Role) -> Result<Option<Paired>> {
    let is_first = services.platforms.list_nobody() && !access::is_anybody_paired(db).await?;
    let Some(PairingRequest { sender, chat }) =
        access::redeem_code(db, &as_issued(code), services.clock.now()).await?
    else {
        return Ok(None);
    };
    let (person, role) =
        (PersonId::new(chat.platform(), &sender.id), if is_first { Role::Owner } else { role });
    match role {
        Role::Owner => owners::add(db, &person, Ownership::Granted).await?,
        Role::Member | Role::Route => owners::remove(db, &person).await?,
    }
    services
        .outbox
        .post(db, &chat, None, Outgoing::info("You are in. Write to me, or try /help.").in_own_words())
        .await?;
    let reach = reach(services, role);
    Ok(Some(Paired {
        platform: chat.platform().to_owned(),
        user_id: sender.id,
        name: sender.name,
        role,
        reach,
    }))
}

/// Makes `code` admit nobody, and returns whether it still did. The stranger is not told.
pub(crate) async fn decline(db: &mut Tx, code: &str, now: Timestamp) -> Result<bool> {
    access::decline_code(db, &as_issued(code), now).await
}

/// Says what somebody in `role` can reach.
fn reach(services: &Services, role: Role) -> String {
    let files = match role {
        Role::Owner => {
            "They are an owner, so they reach the whole workspace, and all your logins, variables and MCP servers."
        }
        _ if services.tools().sandbox().keeps_people_apart() => {
            "They are a member, so they reach a folder of their own, the folders that you /share with a chat, the internet, \
             and only what tools.guests and tools.local_services give them."
        }
        _ => {
            "They are a member. This system can't keep people apart, so they get no shell and no file tools."
        }
    };
    format!("{files} They may spend {} a day.", services.settings().daily_limits.of(role))
}

fn as_issued(typed: &str) -> String {
    typed.trim().to_uppercase()
}
