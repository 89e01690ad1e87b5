//! The files of `assets/`, which are part of the binary.

use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use crate::error::{ApiError, Result};
use crate::extract::Path;

macro_rules! embedded {
    ($($media_type:literal: $($name:literal),+;)+) => {
        &[$($(($name, $media_type, include_str!(concat!("../../assets/", $name)))),+),+]
    };
}

const ASSETS: &[(&str, &str, &str)] = embedded! {
    "image/svg+xml": "logo.svg";
    "text/css; charset=utf-8": "base.css", "goals.css", "timeline.css", "review.css", "charts.css";
    "text/javascript; charset=utf-8":
        "main.js", "actions.js", "api.js", "attachments.js", "commands.js", "composer.js", "confirm.js",
        "connection.js", "dom.js", "drafts.js", "events.js", "fragments.js", "guard.js", "hold.js", "live.js",
        "morph.js", "new-goal.js", "outbox.js", "pages.js", "place.js", "secret.js", "sign-in.js";
};

pub(super) async fn serve(Path(wanted): Path<String>) -> Result<impl IntoResponse> {
    let found = ASSETS.iter().find(|(name, ..)| *name == wanted);
    let &(_, media_type, content) = found.ok_or_else(|| ApiError::not_found("There is no such file."))?;
    Ok(([(CONTENT_TYPE, media_type)], content))
}
