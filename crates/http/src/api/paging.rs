//! Lists that can grow: newest first, by id, so that a page costs the same however long the list is.

use serde::{Deserialize, Serialize};
use tenax_gateway::Page;
use utoipa::{IntoParams, ToSchema};

use crate::error::{ApiError, Result};

const DEFAULT_LIMIT: i64 = 50;
const MAX_LIMIT: i64 = 200;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Paging {
    /// The `next` of the page before.
    before: Option<i64>,
    #[param(minimum = 1, maximum = 200, default = 50)]
    limit: Option<i64>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Paged<T> {
    /// Newest first.
    pub items: Vec<T>,
    /// Give it as `before` for older items. It is null on the last page.
    pub next: Option<i64>,
}

impl Paging {
    /// Returns the page to read. It has one row more than was asked for, which tells whether another page follows.
    pub fn page(&self) -> Result<Page> {
        match self.limit.unwrap_or(DEFAULT_LIMIT) {
            limit @ 1..=MAX_LIMIT => Ok(Page { before: self.before.unwrap_or(i64::MAX), limit: limit + 1 }),
            _ => Err(ApiError::bad_request(format!("`limit` is from 1 to {MAX_LIMIT}."))),
        }
    }
}

impl<T> Paged<T> {
    pub(crate) fn of<R: Into<T>>(mut rows: Vec<R>, page: Page, id: impl Fn(&R) -> i64) -> Self {
        let has_more = rows.len() as i64 == page.limit && rows.pop().is_some();
        Self {
            next: rows.last().filter(|_| has_more).map(id),
            items: rows.into_iter().map(Into::into).collect(),
        }
    }
}
