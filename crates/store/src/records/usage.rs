//! Sums of what models have used.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use tenax_core::ids::{PieceId, SessionId};

use crate::query::{fetch, to_time};
use crate::usage::{TotalRow, sums};
use crate::{Records, Result, UsageTotal};

const DAY_MILLISECONDS: i64 = 24 * 3600 * 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DailyUsage {
    pub day: Date,
    pub platform: String,
    pub total: UsageTotal,
}

#[derive(sqlx::FromRow)]
struct DailyRow {
    day: i64,
    platform: String,
    #[sqlx(flatten)]
    total: TotalRow,
}

impl Records<'_> {
    /// Sums all calls, those of deleted sessions too, by the days of a place that is `offset` from UTC.
    /// The oldest day comes first.
    pub async fn daily_usage(self, since: Timestamp, offset: Offset) -> Result<Vec<DailyUsage>> {
        let rows: Vec<DailyRow> = fetch!(
            self.0,
            concat!(
                "SELECT (created_at + $2) / $3 AS day, platform, ",
                sums!("SUM(calls)"),
                " FROM (
                      SELECT c.created_at, platform, purpose, model, 1 AS calls, input, cached, cache_writes,
                             output, cost, partly_priced, estimated
                      FROM model_calls c CROSS JOIN (SELECT id, platform FROM sessions) AS s
                      WHERE s.id = c.session_id AND c.created_at >= $1
                      UNION ALL
                      SELECT period_start, platform, purpose, model, calls, input, cached, cache_writes,
                             output, cost, partly_priced, estimated
                      FROM deleted_usage WHERE period_start >= $1
                  ) AS used
                  GROUP BY 1, platform, purpose, model ORDER BY 1, platform, purpose, model"
            ),
            since,
            i64::from(offset.seconds()) * 1000,
            DAY_MILLISECONDS,
        );
        let decode = |DailyRow { day, platform, total }| {
            let day = Offset::UTC.to_datetime(to_time(day * DAY_MILLISECONDS)?).date();
            Ok(DailyUsage { day, platform, total: total.into() })
        };
        rows.into_iter().map(decode).collect()
    }

    /// Sums what a session has used since `mark` was [made](crate::Store::next_id).
    pub async fn usage_since(self, session: SessionId, mark: PieceId) -> Result<Vec<UsageTotal>> {
        let rows: Vec<TotalRow> = fetch!(
            self.0,
            concat!(
                "SELECT ",
                sums!("COUNT(*)"),
                " FROM model_calls WHERE session_id = $1 AND id > $2 GROUP BY purpose, model"
            ),
            session,
            mark,
        );
        Ok(rows.into_iter().map(UsageTotal::from).collect())
    }
}
