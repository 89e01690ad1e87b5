//! The people who are paired, those who ask to be, and what each has spent.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Date;
use tenax_core::daily_limit::DailySpending;
use tenax_core::ids::PersonId;
use tenax_core::usage::Money;

use crate::query::{fetch, to_time};
use crate::{Overview, Result};

/// A stranger who holds a pairing code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Applicant {
    pub code: String,
    pub platform: String,
    pub user_id: String,
    pub name: String,
    pub expires_at: Timestamp,
}

/// Somebody who was admitted by pairing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PairedUser {
    pub platform: String,
    pub user_id: String,
    pub name: String,
    pub paired_at: Timestamp,
}

impl Overview<'_> {
    pub async fn paired_users(self) -> Result<Vec<PairedUser>> {
        let rows: Vec<(String, String, String, i64)> = fetch!(
            self.0,
            "SELECT platform, user_id, name, paired_at FROM paired_users ORDER BY platform, user_id"
        );
        let decode = |(platform, user_id, name, at)| {
            Ok(PairedUser { platform, user_id, name, paired_at: to_time(at)? })
        };
        rows.into_iter().map(decode).collect()
    }

    /// Returns what each person and route has spent on `day`, which must be today.
    pub async fn spending_on(self, day: Date) -> Result<BTreeMap<PersonId, DailySpending>> {
        let rows: Vec<(String, i64, i64)> = fetch!(
            self.0,
            "SELECT person, tokens, cost FROM daily_spending WHERE day = $1",
            day.to_string().as_str()
        );
        let decode = |(person, tokens, cost): (String, i64, i64)| {
            let spent = DailySpending { tokens: tokens.unsigned_abs(), cost: Money(cost.unsigned_abs()) };
            (PersonId::from_stored(person), spent)
        };
        Ok(rows.into_iter().map(decode).collect())
    }

    pub async fn applicants(self, now: Timestamp) -> Result<Vec<Applicant>> {
        let rows: Vec<(String, String, String, String, i64)> = fetch!(
            self.0,
            "SELECT code, platform, user_id, name, expires_at FROM pairing_requests WHERE expires_at > $1 AND NOT declined
             ORDER BY expires_at DESC",
            now,
        );
        let decode = |(code, platform, user_id, name, expires_at)| {
            Ok(Applicant { code, platform, user_id, name, expires_at: to_time(expires_at)? })
        };
        rows.into_iter().map(decode).collect()
    }
}
