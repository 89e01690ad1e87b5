//! Reading back through a room for what a sync left out, and no further than the bot's arrival.

use jiff::SignedDuration;
use matrix_sdk::Room;
use matrix_sdk::room::{Messages, MessagesOptions};
use matrix_sdk::sync::Timeline;

use crate::failure::{Failure, skip_if_permanent, with_retries};
use crate::wire::RoomEvent;

const PAGE: u32 = 100;
const MAX_PAGES: usize = 100;
/// How long before its join the bot still reads messages. People write as soon as they have invited the
/// bot. What waited longer for it to join is history.
const WAIT_FOR_JOIN: SignedDuration = SignedDuration::from_hours(1);

/// The stretch of a room's history between two sync tokens.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub since: &'a str,
    pub until: &'a str,
}

impl Span<'_> {
    /// Returns a room's events in this span, oldest first. `timeline` is the room's part of the sync, if
    /// one sync covers the whole span.
    pub async fn events(self, room: &Room, timeline: Option<&Timeline>) -> Result<Vec<RoomEvent>, Failure> {
        let mut events = match timeline {
            Some(timeline) if !timeline.limited => {
                timeline.events.iter().filter_map(RoomEvent::read).collect()
            }
            _ => read_back(room, self.until, Some(self.since), |_| false).await?,
        };
        let me = room.own_user_id();
        let is_arrival = |event: &RoomEvent| matches!(event.membership_change(me), Some((_, "join")));
        let Some(arrival) = events.iter().rposition(is_arrival) else { return Ok(events) };
        if events[arrival].membership_change(me) != Some(("invite", "join")) {
            return Ok(events.split_off(arrival));
        }
        // The invitation came in an earlier sync, which showed none of the messages that followed it.
        let earliest = events[arrival].at.saturating_sub(WAIT_FOR_JOIN).unwrap_or(events[arrival].at);
        let is_history = |event: &RoomEvent| {
            event.at < earliest || matches!(event.membership_change(me), Some((_, "invite")))
        };
        read_back(room, self.until, None, is_history).await
    }
}

/// Reads from the token `from` back to the token `to`, or to an event that `is_history`. It returns the
/// events oldest first.
async fn read_back(
    room: &Room,
    from: &str,
    to: Option<&str>,
    is_history: impl Fn(&RoomEvent) -> bool,
) -> Result<Vec<RoomEvent>, Failure> {
    let mut events = Vec::new();
    let mut from = from.to_owned();
    'pages: for number in 1..=MAX_PAGES {
        let page = with_retries(|| read_page(room, &from, to)).await;
        let Some(page) = skip_if_permanent("a gap in a room", page)? else { break };
        for event in page.chunk.iter().filter_map(RoomEvent::read) {
            if is_history(&event) {
                break 'pages;
            }
            events.push(event);
        }
        match page.end {
            Some(end) if end != from => from = end,
            _ => break,
        }
        if number == MAX_PAGES {
            tracing::warn!(room = %room.room_id(), "skipped all but the newest {} Matrix events", events.len());
        }
    }
    events.reverse();
    Ok(events)
}

async fn read_page(room: &Room, from: &str, to: Option<&str>) -> Result<Messages, Failure> {
    let mut options = MessagesOptions::backward().from(from);
    (options.to, options.limit) = (to.map(str::to_owned), PAGE.into());
    Ok(Box::pin(room.messages(options)).await?)
}
