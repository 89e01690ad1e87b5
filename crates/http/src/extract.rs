//! axum's extractors, refusing in the shape of every other error.

use std::error::Error;

use axum::extract::path::ErrorKind::{ParseError, ParseErrorAtIndex, ParseErrorAtKey};
use axum::extract::rejection::PathRejection;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::HeaderMap;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;

use crate::error::{ApiError, Result};

const MAX_HEADER_CHARS: usize = 255;

pub(crate) struct Body<T>(pub T);
pub(crate) struct Path<T>(pub T);
pub(crate) struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let found = axum::Json::from_request(request, state).await;
        found.map(|json| Self(json.0)).map_err(|fault| ApiError::new(fault.status(), fault.body_text()))
    }
}

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let found = axum::extract::Path::from_request_parts(parts, state).await;
        found.map(|path| Self(path.0)).map_err(|fault| ApiError::not_found(explain(&fault)))
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let found = axum::extract::Query::try_from_uri(&parts.uri);
        found.map(|query| Self(query.0)).map_err(|fault| {
            let cause = fault.source().map_or_else(|| fault.body_text(), ToString::to_string);
            ApiError::bad_request(format!("A parameter in the address can't be read ({cause})."))
        })
    }
}

/// Words a fault of a path. axum's own words for a bad number name a type of Rust's.
fn explain(fault: &PathRejection) -> String {
    if let PathRejection::FailedToDeserializePathParams(fault) = fault
        && let ParseError { value, .. } | ParseErrorAtIndex { value, .. } | ParseErrorAtKey { value, .. } =
            fault.kind()
    {
        return format!("The address has \"{value}\" where a number belongs.");
    }
    fault.body_text()
}

/// Returns a header's text, or `None` if it is missing or empty.
pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Result<Option<&'a str>> {
    let Some(value) = headers.get(name) else { return Ok(None) };
    let fault =
        || ApiError::bad_request(format!("{name} takes up to {MAX_HEADER_CHARS} characters of ASCII."));
    let text = value.to_str().ok().filter(|text| text.len() <= MAX_HEADER_CHARS).ok_or_else(fault)?;
    Ok(Some(text.trim()).filter(|text| !text.is_empty()))
}
