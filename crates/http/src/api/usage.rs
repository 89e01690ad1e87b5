//! Tokens and cost.

use axum::Json;
use axum::extract::State;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use tenax_core::usage::Money;
use tenax_gateway::{DailyUsage, Gateway, UsageTotal};
use utoipa::{IntoParams, ToSchema};

use crate::error::{ApiError, Failures, Result};
use crate::extract::Query;

const MAX_DAYS: u16 = 366;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Period {
    /// Today is the last of them.
    #[param(minimum = 1, maximum = 366, default = 30)]
    days: Option<u16>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct UsageRow {
    /// In the daemon's time zone.
    day: Date,
    platform: String,
    model: String,
    /// Such as `agent` or `judge`.
    purpose: String,
    calls: u64,
    input_tokens: u64,
    /// The part of the input that was read from the provider's cache.
    cached_tokens: u64,
    /// The part of the input that was written to the provider's cache.
    cache_write_tokens: u64,
    output_tokens: u64,
    /// It is null if no call had a known price.
    dollars: Option<f64>,
    /// Some call's cost is not known, so the true cost is at least `dollars`.
    unpriced: bool,
    estimated: bool,
}

/// Sum the model calls by day, platform, model and purpose
#[utoipa::path(get, path = "/api/usage", params(Period), responses((status = 200, body = Vec<UsageRow>), Failures))]
pub(super) async fn get_usage(
    State(gateway): State<Gateway>,
    Query(period): Query<Period>,
) -> Result<Json<Vec<UsageRow>>> {
    match period.days.unwrap_or(30) {
        days @ 1..=MAX_DAYS => Ok(Json(
            gateway.daily_usage(days, &gateway.timezone()).await?.into_iter().map(Into::into).collect(),
        )),
        _ => Err(ApiError::bad_request(format!("`days` is from 1 to {MAX_DAYS}."))),
    }
}

impl From<DailyUsage> for UsageRow {
    fn from(DailyUsage { day, platform, total }: DailyUsage) -> Self {
        let UsageTotal { purpose, model, calls, usage } = total;
        Self {
            day,
            platform,
            model,
            purpose,
            calls,
            input_tokens: usage.input,
            cached_tokens: usage.cached,
            cache_write_tokens: usage.cache_writes,
            output_tokens: usage.output,
            dollars: usage.cost.map(Money::dollars),
            unpriced: usage.known_cost().unpriced,
            estimated: usage.estimated,
        }
    }
}
