//! People who were admitted by a pairing code, and those who wait for it.

use jiff::Timestamp;
use tenax_core::ids::ChatKey;
use tenax_core::inbound::Sender;

use crate::query::{execute, fetch, to_chat};
use crate::{Result, Tx};

/// A stranger who was given a code, and the chat where they wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PairingRequest {
    pub sender: Sender,
    pub chat: ChatKey,
}

pub async fn is_paired(tx: &mut Tx, platform: &str, user: &str) -> Result<bool> {
    let rows: Vec<(String,)> =
        fetch!(tx, "SELECT user_id FROM paired_users WHERE platform = $1 AND user_id = $2", platform, user,);
    Ok(!rows.is_empty())
}

/// Undoes a pairing, and returns whether there was one.
pub async fn unpair(tx: &mut Tx, platform: &str, user: &str) -> Result<bool> {
    Ok(execute!(tx, "DELETE FROM paired_users WHERE platform = $1 AND user_id = $2", platform, user) > 0)
}

/// Returns the users on `platform` who hold a code that is still good.
pub async fn users_with_codes(tx: &mut Tx, platform: &str, now: Timestamp) -> Result<Vec<String>> {
    execute!(tx, "DELETE FROM pairing_requests WHERE expires_at <= $1", now);
    let rows: Vec<(String,)> =
        fetch!(tx, "SELECT user_id FROM pairing_requests WHERE platform = $1", platform);
    Ok(rows.into_iter().map(|(user,)| user).collect())
}

pub async fn add_code(
    tx: &mut Tx,
    code: &str,
    request: &PairingRequest,
    expires_at: Timestamp,
) -> Result<()> {
    execute!(
        tx,
        "INSERT INTO pairing_requests (code, platform, user_id, name, chat, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6)",
        code,
        request.chat.platform(),
        request.sender.id.as_str(),
        request.sender.name.as_str(),
        &request.chat,
        expires_at,
    );
    Ok(())
}

/// Admits whoever holds `code`, which is then used up. Returns `None` if it is unknown or has expired.
pub async fn redeem_code(tx: &mut Tx, code: &str, now: Timestamp) -> Result<Option<PairingRequest>> {
    let mut rows: Vec<(String, String, String)> = fetch!(
        tx,
        "DELETE FROM pairing_requests WHERE code = $1 AND expires_at > $2 AND NOT declined RETURNING user_id, name, chat",
        code,
        now,
    );
    let Some((id, name, chat)) = rows.pop() else { return Ok(None) };
    let (sender, chat) = (Sender { id, name }, to_chat(chat)?);
    admit(tx, chat.platform(), &sender, now).await?;
    Ok(Some(PairingRequest { sender, chat }))
}

/// Makes `code` admit nobody, and returns whether it still did.
pub async fn decline_code(tx: &mut Tx, code: &str, now: Timestamp) -> Result<bool> {
    Ok(execute!(
        tx,
        "UPDATE pairing_requests SET declined = TRUE WHERE code = $1 AND expires_at > $2 AND NOT declined",
        code,
        now
    ) > 0)
}

pub async fn is_anybody_paired(tx: &mut Tx) -> Result<bool> {
    let rows: Vec<(String,)> = fetch!(tx, "SELECT user_id FROM paired_users LIMIT 1");
    Ok(!rows.is_empty())
}

/// Pairs a person, and returns whether they were not yet paired.
pub async fn admit(tx: &mut Tx, platform: &str, person: &Sender, now: Timestamp) -> Result<bool> {
    Ok(execute!(
        tx,
        "INSERT INTO paired_users (platform, user_id, name, paired_at) VALUES ($1, $2, $3, $4)
         ON CONFLICT DO NOTHING",
        platform,
        person.id.as_str(),
        person.name.as_str(),
        now,
    ) > 0)
}
