//! When and how much a platform lets the bot write: its reply windows and its meters.

use jiff::Timestamp;
use tenax_core::ids::ChatKey;

use crate::query::{execute, fetch, to_time};
use crate::{Result, Tx};

/// Returns when the chat's reply window closes, and whether the person has been asked to open it again.
/// It has long been closed in a chat where nobody has written.
pub async fn reply_window(tx: &mut Tx, chat: &ChatKey) -> Result<(Timestamp, bool)> {
    let mut rows: Vec<(i64, bool)> =
        fetch!(tx, "SELECT closes_at, knocked FROM reply_windows WHERE chat = $1", chat);
    let (closes_at, knocked) = rows.pop().unwrap_or_default();
    Ok((to_time(closes_at)?, knocked))
}

pub async fn set_reply_window(
    tx: &mut Tx,
    chat: &ChatKey,
    closes_at: Timestamp,
    knocked: bool,
) -> Result<()> {
    execute!(
        tx,
        "INSERT INTO reply_windows (chat, closes_at, knocked) VALUES ($1, $2, $3)
         ON CONFLICT (chat) DO UPDATE SET closes_at = excluded.closes_at, knocked = excluded.knocked",
        chat,
        closes_at,
        knocked,
    );
    Ok(())
}

/// Adds `cost` to the day's use unless that would pass `cap`, and says whether it did. The
/// day's first charge always goes through, so that no piece is too dear ever to be sent.
pub async fn charge(tx: &mut Tx, platform: &str, day: Timestamp, cost: u64, cap: u64) -> Result<bool> {
    Ok(execute!(
        tx,
        "INSERT INTO meters (platform, day, used) VALUES ($1, $2, $3)
         ON CONFLICT (platform, day) DO UPDATE SET used = meters.used + $3
         WHERE meters.used = 0 OR meters.used + $3 <= $4",
        platform,
        day,
        cost,
        cap,
    ) > 0)
}

pub async fn refund(tx: &mut Tx, platform: &str, day: Timestamp, cost: u64) -> Result<()> {
    execute!(tx, "UPDATE meters SET used = used - $3 WHERE platform = $1 AND day = $2", platform, day, cost);
    Ok(())
}

/// Notes that `chat` is told on `day` that the cap is reached, and returns whether that is news to it.
pub async fn note_cap_reached(tx: &mut Tx, chat: &ChatKey, day: Timestamp) -> Result<bool> {
    Ok(execute!(
        tx,
        "INSERT INTO cap_notices (chat, day) VALUES ($1, $2)
         ON CONFLICT (chat) DO UPDATE SET day = $2 WHERE cap_notices.day <> $2",
        chat,
        day,
    ) > 0)
}
