//! Sums of what models have used.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::{Offset, TimeZone};
use tenax_core::ids::{PieceId, SessionId};

use crate::query::{fetch, to_time};
use crate::usage::sums;
use crate::{Records, Result, UsageTotal};

const DAY_MILLISECONDS: i64 = 24 * 3600 * 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DailyUsage {
    pub day: Date,
    pub platform: String,
    pub total: UsageTotal,
}

impl Records<'_> {
    /// Sums the calls of `period`, those of deleted sessions too, by the days of `zone`. The oldest day comes first.
    pub async fn daily_usage(self, period: Range<Timestamp>, zone: &TimeZone) -> Result<Vec<DailyUsage>> {
        // Neither database knows the zone, so each stretch between two changes of the clocks is summed on its own.
        let changes = zone.following(period.start).map(|change| change.timestamp());
        let ends: Vec<_> = changes.take_while(|at| *at < period.end).chain([period.end]).collect();
        let (mut start, mut sums) = (period.start, BTreeMap::new());
        for end in ends {
            for row in self.usage_at_offset(start..end, zone.to_offset(start)).await? {
                let UsageTotal { purpose, model, calls, usage } = row.total.clone();
                let add = |DailyUsage { total, .. }: &mut DailyUsage| {
                    (total.calls, total.usage) = (total.calls + calls, total.usage + usage);
                };
                sums.entry((row.day, row.platform.clone(), purpose, model)).and_modify(add).or_insert(row);
            }
            start = end;
        }
        Ok(sums.into_values().collect())
    }

    async fn usage_at_offset(self, period: Range<Timestamp>, offset: Offset) -> Result<Vec<DailyUsage>> {
        let rows: Vec<(i64, String, UsageTotal)> = fetch!(
            self.0,
            concat!(
                "SELECT (created_at + $2) / $3 AS day, platform, ",
                sums!("SUM(calls)"),
                " FROM (
                      SELECT c.created_at, platform, purpose, model, 1 AS calls, input, cached, cache_writes,
                             output, cost, partly_priced, estimated
                      FROM model_calls c CROSS JOIN (SELECT id, platform FROM sessions) AS s
                      WHERE s.id = c.session_id AND c.created_at >= $1 AND c.created_at < $4
                      UNION ALL
                      SELECT period_start, platform, purpose, model, calls, input, cached, cache_writes,
                             output, cost, partly_priced, estimated
                      FROM deleted_usage WHERE period_start >= $1 AND period_start < $4
                  ) AS used
                  GROUP BY 1, platform, purpose, model"
            ),
            period.start,
            i64::from(offset.seconds()) * 1000,
            DAY_MILLISECONDS,
            period.end,
        );
        let decode = |(day, platform, total)| {
            let day = Offset::UTC.to_datetime(to_time(day * DAY_MILLISECONDS)?).date();
            Ok(DailyUsage { day, platform, total })
        };
        rows.into_iter().map(decode).collect()
    }

    /// Sums what a session has used since `mark` was [made](crate::Store::next_id).
    pub async fn usage_since(self, session: SessionId, mark: PieceId) -> Result<Vec<UsageTotal>> {
        Ok(fetch!(
            self.0,
            concat!(
                "SELECT ",
                sums!("COUNT(*)"),
                " FROM model_calls WHERE session_id = $1 AND id > $2 GROUP BY purpose, model"
            ),
            session,
            mark,
        ))
    }
}
