//! A conversation in an `api:` chat.

use askama::Template;
use axum::extract::State;
use tenax_core::ids::ChatKey;
use tenax_gateway::Gateway;

use super::card::Card;
use super::composer::Composer;
use super::page::{Cursor, Rendered, render};
use super::timeline::{Narrator, Timeline};
use crate::api;
use crate::error::ApiError;
use crate::extract::{Path, Query};

#[derive(Template)]
#[template(path = "chat.html")]
struct ChatPage {
    chat: ChatKey,
    /// `None` until something has been said.
    card: Option<Card>,
    timeline: Timeline,
    composer: Composer,
}

pub(super) async fn show(
    State(gateway): State<Gateway>,
    Path(name): Path<String>,
    Query(cursor): Query<Cursor>,
) -> Rendered {
    let chat = ChatKey::try_from(format!("{}:{name}", api::PLATFORM)).map_err(ApiError::not_found)?;
    let listed = gateway.records().current_session(&chat).await?;
    let timeline = match &listed {
        Some(listed) => Timeline::read(&gateway, &listed.session, None, cursor, Narrator::Notices).await?,
        None => Timeline::default(),
    };
    render(ChatPage { composer: Composer::of_chat(&chat), chat, card: listed.map(Into::into), timeline })
}
