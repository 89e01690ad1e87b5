//! Putting new settings in force while the gateway runs.
//!
//! A worker keeps the model and the tools that it took, so running turns go on. A platform keeps its place, its
//! couriers and its sessions, and only its adapter is changed.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::join_all;
use tenax_adapter::Adapter;
use tenax_core::ids::ChatKey;
use tenax_core::outbound::Update;
use tenax_store::{Result, outbox, sessions};

use super::{connections, recovery};
use crate::models::Models;
use crate::platforms::{Connection, Platform};
use crate::services::{Configured, Services};
use crate::session::at_session;
use crate::{daily_limit, people};

/// Puts `configured` in force, and says in sentences what followed. A platform keeps its connection unless its
/// settings have changed or it has failed.
pub async fn apply(
    services: &Arc<Services>,
    configured: Configured,
    has_changed: impl Fn(&str) -> bool,
) -> Vec<String> {
    let Configured { model, judge, reviewer, delegate, transcriber, tools, adapters, unusable, settings } =
        configured;
    tools.start_mcp_servers();
    services.current_tools.replace(tools);
    services.current_models.replace(Models::new(model, judge, reviewer, delegate, transcriber));
    let old_limits = services.current_settings.replace(settings).daily_limits;

    let is_wanted = |platform: &Platform| adapters.iter().any(|it| it.platform() == platform.name());
    let unwanted = services.platforms.all().into_iter().filter(|platform| !is_wanted(platform));
    let mut outcomes = join_all(unwanted.map(|platform| turn_off(services, platform))).await;
    let is_kept = |name: &str| {
        let works = |platform: Arc<Platform>| !matches!(platform.health().connection, Connection::Failed(_));
        !has_changed(name) && services.platforms.named(name).is_some_and(works)
    };
    let fresh = adapters.into_iter().filter(|adapter| !is_kept(adapter.platform()));
    outcomes.extend(join_all(fresh.map(|adapter| turn_on(services, adapter))).await);
    services.platforms.set_unusable(unusable, services.clock.now());
    if services.settings().daily_limits != old_limits {
        outcomes.push(release_held_turns(services).await.map(|()| Vec::new()));
    }
    let unfinished = |error| vec![format!("A part of it was left undone, so restart Tenax: {error}")];
    outcomes.into_iter().flat_map(|outcome| outcome.unwrap_or_else(unfinished)).collect()
}

async fn turn_off(services: &Arc<Services>, platform: Arc<Platform>) -> Result<Vec<String>> {
    let name = platform.name();
    services.callbacks.set(name, None);
    platform.disconnect().await;
    platform.turn_off();
    recovery::put_down_chats(services, name).await?;
    Ok(vec![format!("{name} is off. Its unfinished work waits until it is on again.")])
}

async fn turn_on(services: &Arc<Services>, adapter: Arc<dyn Adapter>) -> Result<Vec<String>> {
    let name = adapter.platform();
    let (platform, was_on, mut notes) = match services.platforms.on_or_off(name) {
        Some(platform) => {
            let was_on = platform.is_on();
            let notes = change_adapter(services, &platform, adapter).await?;
            (platform, was_on, notes)
        }
        None => (add(services, adapter).await?, false, Vec::new()),
    };
    connections::mount_callbacks(services, &platform);
    let taken_up = match was_on {
        true => Ok(()),
        false => {
            recovery::take_up_chats(services, |chat| chat.platform() == name, "The platform was restarted")
                .await
        }
    };
    connections::connect(services, platform.clone());
    taken_up?;
    let news = if was_on { "was restarted" } else { "is now on" };
    notes.insert(0, format!("{name} {news}."));
    notes.extend(
        services.store.write(|db| async move { people::missing_owner(db, &platform).await }.boxed()).await?,
    );
    Ok(notes)
}

/// Adds a platform that has not been on since the start, with what an earlier run left for it.
async fn add(services: &Arc<Services>, adapter: Arc<dyn Adapter>) -> Result<Arc<Platform>> {
    // This is read first, since a piece that is stored from now on reaches its courier by itself.
    let pending = outbox::pending(&services.store).await?;
    let platform = services.platforms.add(adapter);
    let is_its = |chat: &ChatKey| chat.platform() == platform.name();
    for (chat, piece) in pending.into_iter().filter(|(chat, _)| is_its(chat)) {
        services.outbox.show(&chat, Update::Piece(piece));
    }
    recovery::report_lost_processes(services, is_its).await;
    Ok(platform)
}

/// Disconnects the platform and gives it `adapter`. It ends the work of those whom that takes rights from, and names them.
async fn change_adapter(
    services: &Arc<Services>,
    platform: &Arc<Platform>,
    adapter: Arc<dyn Adapter>,
) -> Result<Vec<String>> {
    let admitted = people::admitted_on(services, platform).await?;
    let pause = platform.pause_sending().await;
    platform.disconnect().await;
    platform.turn_on(adapter, services.clock.now());
    drop(pause);
    services.outbox.lines().release(platform.name());
    // The platform must be connected again whatever comes of this.
    let withdrawn = people::withdraw_lapsed(services, platform.name(), admitted).await;
    Ok(withdrawn.unwrap_or_else(|error| {
        vec![format!("The work of people who have lost rights could not be ended, so restart Tenax: {error}")]
    }))
}

/// Lets the turns go on that waited for a daily limit which has been raised.
async fn release_held_turns(services: &Arc<Services>) -> Result<()> {
    let waiting = sessions::deadlines(&services.store).await?;
    let served = waiting.into_iter().filter(|(_, chat, _)| services.platforms.serves(chat));
    let released = served
        .map(|(session, ..)| at_session(services, session, |tx| daily_limit::release_if_raised(tx).boxed()));
    join_all(released).await.into_iter().collect()
}
