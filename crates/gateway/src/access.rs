//! Who is let in: the platform's `allowed_users`, and whoever the owner has paired.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use jiff::Timestamp;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use tenax_core::ids::ChatKey;
use tenax_core::inbound::{Post, Sender};
use tenax_core::memory::person_key;
use tenax_core::text::headline;
use tenax_store::{PairingRequest, Result, Store, Tx};

use crate::Gateway;
use crate::desk::Desk;
use crate::hub::Hub;
use crate::outbox::Outgoing;
use crate::platform::Platform;

const CODE_LIFE: Duration = Duration::from_secs(3600);
const CODE_LENGTH: usize = 8;
/// Without the characters that are misread as each other.
const CODE_ALPHABET: &[u8] = b"ABCDEFGHJKMNPQRSTUVWXYZ23456789";
/// With one code for each person, this bounds what strangers can make the bot send in an hour.
const MAX_CODES: usize = 20;

/// Why nobody was admitted.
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

/// Pairs without a running gateway. `None` if the code is unknown or has expired.
pub async fn redeem_code(store: &Store, code: &str) -> Result<Option<Paired>> {
    let code = as_issued(code);
    let request =
        store.write(|tx| Box::pin(async move { tx.redeem_code(&code, Timestamp::now()).await })).await?;
    Ok(request.map(Paired::from))
}

fn as_issued(typed: &str) -> String {
    typed.trim().to_uppercase()
}

impl Platform {
    pub async fn admits(&self, tx: &mut Tx, user_id: &str) -> Result<bool> {
        let adapter = &self.adapter;
        Ok(adapter.allowed_users().contains(user_id) || tx.is_paired(adapter.platform(), user_id).await?)
    }
}

impl Hub {
    /// Answers a stranger, at most once in the life of a code.
    pub async fn offer_pairing(self: &Arc<Self>, tx: &mut Tx, chat: ChatKey, post: &Post) -> Result<()> {
        let (sender, now) = (&post.sender, self.clock.now());
        let holders = tx.users_with_codes(chat.platform(), now).await?;
        if holders.contains(&sender.id) || holders.len() >= MAX_CODES {
            return Ok(());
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
        self.open_window(tx, &chat, post.written_at).await?;
        self.post(tx, &chat, Outgoing::notice(offer)).await?;
        tx.add_code(&code, &PairingRequest { sender, chat }, now + CODE_LIFE).await
    }

    pub async fn pair(self: &Arc<Self>, code: &str) -> Result<Option<Paired>> {
        let (hub, code) = (self.clone(), as_issued(code));
        self.store
            .write(|tx| {
                Box::pin(async move {
                    let Some(request) = tx.redeem_code(&code, hub.clock.now()).await? else {
                        return Ok(None);
                    };
                    let welcome = "You are in. Write to me, or try /help.";
                    hub.post(tx, &request.chat, Outgoing::notice(welcome)).await?;
                    Ok(Some(request.into()))
                })
            })
            .await
    }
}

impl Gateway {
    /// Undoes a pairing, and stops the turn, goal and jobs of the person's private chats. Says
    /// whether they were paired.
    pub async fn revoke(&self, platform: String, user_id: String) -> Result<bool> {
        let hub = self.hub.clone();
        let revoked = self.hub.store.write(move |tx| {
            Box::pin(async move {
                if !tx.unpair(&platform, &user_id).await? {
                    return Ok(false);
                }
                for session in tx.sessions_of(&platform, &person_key(&platform, &user_id)).await? {
                    tx.stop_jobs(&session.chat).await?;
                    Desk::new(&hub, tx, session).run(|desk| desk.stop().boxed()).await?;
                }
                Ok(true)
            })
        });
        revoked.await
    }
}
