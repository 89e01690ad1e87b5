//! What all pages share: being rendered, failing, and going back in time.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use serde::Deserialize;
use tenax_gateway::Page;

use crate::error::{ApiError, Result};

pub(super) type Rendered = Result<Html<String>>;

#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct Cursor {
    pub before: Option<i64>,
}

#[derive(Template)]
#[template(path = "problem.html")]
struct Problem {
    error: ApiError,
}

impl Cursor {
    /// Returns the page to read, with one more row, by which [`Paged::of`](crate::api::Paged::of) knows that there
    /// are older ones.
    pub fn page(self, rows: i64) -> Page {
        Page { before: self.before.unwrap_or(i64::MAX), limit: rows + 1 }
    }
}

pub(super) fn render(page: impl Template) -> Rendered {
    page.render().map(Html).map_err(|fault| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, fault))
}

/// Turns an error's JSON into a page for a person.
pub(super) async fn explain_failure(mut response: Response) -> Response {
    match response.extensions_mut().remove::<ApiError>() {
        Some(error) => (error.status, render(Problem { error })).into_response(),
        None => response,
    }
}
