//! What all pages share: being rendered, failing, and going back in time.

use std::num::NonZeroU32;

use askama::Template;
use askama::filters::{HtmlSafe, urlencode_strict};
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use serde::Deserialize;
use tenax_core::ids::ChatKey;
use tenax_gateway::Page;

use super::figures::with_code;
use crate::error::{ApiError, Result};

pub(super) type Rendered = Result<Html<String>>;

#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct Cursor {
    pub before: Option<i64>,
}

/// A page by its number, of a list that is not in the order of its ids.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Numbered {
    page: Option<NonZeroU32>,
}

/// The links to the pages before and after a [`Numbered`] one.
#[derive(Template)]
#[template(path = "parts/pager.html")]
pub(super) struct Pager {
    pub number: usize,
    pub has_more: bool,
    /// The rest of each link's query, such as `&platform=api`, with any fragment.
    pub rest: String,
}

impl HtmlSafe for Pager {}

impl Numbered {
    pub fn number(self) -> usize {
        self.page.map_or(1, |page| page.get() as usize)
    }

    /// Returns its number or, if a list of `rows` is too short for that, its last page's.
    pub fn within(self, rows: usize, rows_on_page: usize) -> usize {
        self.number().min(rows.div_ceil(rows_on_page)).max(1)
    }
}

/// Returns `text` as it is written in a path or a query.
pub(super) fn encoded(text: impl std::fmt::Display) -> String {
    let Ok(encoded) = urlencode_strict(text);
    encoded.to_string()
}

/// Returns the API's address of the goal that has `number` in `chat`.
pub(super) fn numbered_goal(chat: &ChatKey, number: u32) -> String {
    format!("/api/chats/{}/goals/{number}", encoded(chat))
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
