//! A row for every model call, and the sums that outlive a deleted session.

use jiff::Timestamp;
use tenax_core::ids::{GoalId, SessionId};
use tenax_core::session::Session;
use tenax_core::usage::{Money, Usage};

use crate::database::{FromRow, Row};
use crate::query::{execute, fetch};
use crate::{Result, Tx};

const QUARTER_HOUR_MILLISECONDS: i64 = 15 * 60 * 1000;

/// What a model was called for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Agent,
    Judge,
    Review,
    /// A child agent called it, for a task that was delegated.
    Delegate,
    Compaction,
}

impl Purpose {
    fn name(self) -> &'static str {
        match self {
            Self::Agent => "agent",
            Self::Judge => "judge",
            Self::Review => "review",
            Self::Delegate => "delegate",
            Self::Compaction => "compaction",
        }
    }
}

/// The sum of a session's calls to one model for one purpose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UsageTotal {
    pub purpose: String,
    pub model: String,
    pub calls: u64,
    pub usage: Usage,
}

/// The columns of a [`UsageTotal`], for rows that are grouped by purpose and model. `$calls` counts the calls.
macro_rules! sums {
    ($calls:literal) => {
        concat!(
            "purpose, model, CAST(",
            $calls,
            " AS BIGINT) AS calls, CAST(SUM(input) AS BIGINT) AS input, CAST(SUM(cached) AS BIGINT) AS cached,
             CAST(SUM(cache_writes) AS BIGINT) AS cache_writes, CAST(SUM(output) AS BIGINT) AS output,
             CAST(SUM(cost) AS BIGINT) AS cost,
             COUNT(cost) > 0 AND COUNT(*) FILTER (WHERE cost IS NULL OR partly_priced) > 0 AS partly_priced,
             COUNT(*) FILTER (WHERE estimated) > 0 AS estimated"
        )
    };
}
pub(crate) use sums;

impl FromRow for UsageTotal {
    fn from_row(row: &mut Row) -> Result<Self> {
        let count = |row: &mut Row| row.read().map(i64::unsigned_abs);
        let (purpose, model, calls) = (row.read()?, row.read()?, count(row)?);
        let usage = Usage {
            input: count(row)?,
            cached: count(row)?,
            cache_writes: count(row)?,
            output: count(row)?,
            cost: row.read::<Option<i64>>()?.map(|cost| Money(cost.unsigned_abs())),
            partly_priced: row.read()?,
            estimated: row.read()?,
        };
        Ok(Self { purpose, model, calls, usage })
    }
}

/// Stores one call, with the goal that pays for it.
pub async fn record_call(
    tx: &mut Tx,
    session: SessionId,
    goal: Option<GoalId>,
    purpose: Purpose,
    model: &str,
    usage: Usage,
    now: Timestamp,
) -> Result<()> {
    let id = tx.next_id();
    execute!(
        tx,
        "INSERT INTO model_calls
             (id, session_id, purpose, model, input, cached, output, cost, estimated, created_at,
              cache_writes, partly_priced, goal_id)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)",
        id,
        session,
        purpose.name(),
        model,
        usage.input,
        usage.cached,
        usage.output,
        usage.cost.map(|cost| cost.0),
        usage.estimated,
        now,
        usage.cache_writes,
        usage.partly_priced,
        goal,
    );
    Ok(())
}

/// Adds the calls of a session that is about to be deleted to the sums that are kept.
pub(crate) async fn keep_sums_of(tx: &mut Tx, session: &Session) -> Result<()> {
    execute!(
        tx,
        concat!(
            "INSERT INTO deleted_usage AS kept (period_start, platform, purpose, model, calls, input, cached,
                                                cache_writes, output, cost, partly_priced, estimated)
             SELECT created_at / $3 * $3, $2, ",
            sums!("COUNT(*)"),
            " FROM model_calls WHERE session_id = $1 GROUP BY 1, purpose, model
             ON CONFLICT (period_start, platform, purpose, model) DO UPDATE
             SET calls = kept.calls + excluded.calls, input = kept.input + excluded.input,
                 cached = kept.cached + excluded.cached, output = kept.output + excluded.output,
                 cache_writes = kept.cache_writes + excluded.cache_writes,
                 cost = COALESCE(kept.cost + excluded.cost, kept.cost, excluded.cost),
                 partly_priced = kept.partly_priced OR excluded.partly_priced
                                 OR (kept.cost IS NULL) <> (excluded.cost IS NULL),
                 estimated = kept.estimated OR excluded.estimated"
        ),
        session.id,
        session.chat.platform(),
        QUARTER_HOUR_MILLISECONDS,
    );
    Ok(())
}

pub async fn totals(tx: &mut Tx, session: SessionId) -> Result<Vec<UsageTotal>> {
    Ok(fetch!(
        tx,
        concat!(
            "SELECT ",
            sums!("COUNT(*)"),
            " FROM model_calls WHERE session_id = $1 GROUP BY purpose, model ORDER BY purpose, model"
        ),
        session,
    ))
}

/// Returns the session's last `limit` calls, newest first, each as a total of one.
pub async fn last_calls(tx: &mut Tx, session: SessionId, limit: u64) -> Result<Vec<UsageTotal>> {
    Ok(fetch!(
        tx,
        "SELECT purpose, model, CAST(1 AS BIGINT) AS calls, input, cached, cache_writes, output, cost,
                partly_priced, estimated
         FROM model_calls WHERE session_id = $1 ORDER BY id DESC LIMIT $2",
        session,
        limit,
    ))
}

/// Returns the tokens of the agent's newest call, which is how much of the context the session fills.
pub async fn context_tokens(tx: &mut Tx, session: SessionId) -> Result<u64> {
    let rows: Vec<(i64,)> = fetch!(
        tx,
        "SELECT input + output FROM model_calls WHERE session_id = $1 AND purpose = $2
         ORDER BY id DESC LIMIT 1",
        session,
        Purpose::Agent.name(),
    );
    Ok(rows.first().map_or(0, |(tokens,)| tokens.unsigned_abs()))
}
