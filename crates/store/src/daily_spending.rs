//! What each person or route has spent today. It outlives their sessions, so deleting one lifts no limit.

use jiff::civil::Date;
use tenax_core::daily_limit::DailySpending;
use tenax_core::ids::PersonId;
use tenax_core::usage::{Money, Usage};

use crate::query::{execute, fetch};
use crate::{Result, Tx};

/// Adds a model call to the day's sum. The first of a day takes the place of the day before.
pub async fn add(tx: &mut Tx, person: &PersonId, day: Date, usage: Usage) -> Result<()> {
    execute!(
        tx,
        "INSERT INTO daily_spending AS kept (person, day, tokens, cost, told) VALUES ($1, $2, $3, $4, FALSE)
         ON CONFLICT (person) DO UPDATE
         SET tokens = excluded.tokens + CASE WHEN kept.day = excluded.day THEN kept.tokens ELSE 0 END,
             cost = excluded.cost + CASE WHEN kept.day = excluded.day THEN kept.cost ELSE 0 END,
             told = kept.told AND kept.day = excluded.day, day = excluded.day",
        person,
        day.to_string().as_str(),
        usage.tokens(),
        usage.cost.unwrap_or_default().0,
    );
    Ok(())
}

pub async fn of(tx: &mut Tx, person: &PersonId, day: Date) -> Result<DailySpending> {
    let mut rows: Vec<(i64, i64)> = fetch!(
        tx,
        "SELECT tokens, cost FROM daily_spending WHERE person = $1 AND day = $2",
        person,
        day.to_string().as_str()
    );
    let (tokens, cost) = rows.pop().unwrap_or_default();
    Ok(DailySpending { tokens: tokens.unsigned_abs(), cost: Money(cost.unsigned_abs()) })
}

/// Notes that the owners are told of the person's limit, and returns whether that is news today.
pub async fn note_told(tx: &mut Tx, person: &PersonId) -> Result<bool> {
    Ok(execute!(tx, "UPDATE daily_spending SET told = TRUE WHERE person = $1 AND NOT told", person) > 0)
}
