//! Pairing: a stranger is given a code, and the owner redeems it to let them in.

use std::time::Duration;

use futures::FutureExt;
use jiff::Timestamp;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use tenax_core::ids::ChatKey;
use tenax_core::inbound::Sender;
use tenax_core::text::headline;
use tenax_store::{PairingRequest, Result, Store, Tx, access};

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
}

impl From<PairingRequest> for Paired {
    fn from(PairingRequest { sender, chat }: PairingRequest) -> Self {
        Self { platform: chat.platform().to_owned(), user_id: sender.id, name: sender.name }
    }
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

/// Admits whoever holds `code`, and tells them. Returns `None` if it is unknown or has expired.
pub(crate) async fn pair(services: &Services, db: &mut Tx, code: &str) -> Result<Option<Paired>> {
    let Some(request) = access::redeem_code(db, &as_issued(code), services.clock.now()).await? else {
        return Ok(None);
    };
    services
        .outbox
        .post(db, &request.chat, None, Outgoing::info("You are in. Write to me, or try /help."))
        .await?;
    Ok(Some(request.into()))
}

/// Admits whoever holds `code`, without a running gateway. Returns `None` if it is unknown or has expired.
pub async fn redeem_code(store: &Store, code: &str) -> Result<Option<Paired>> {
    let code = as_issued(code);
    let request =
        store.write(|db| async move { access::redeem_code(db, &code, Timestamp::now()).await }.boxed());
    Ok(request.await?.map(Paired::from))
}

fn as_issued(typed: &str) -> String {
    typed.trim().to_uppercase()
}
