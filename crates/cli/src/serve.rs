//! `tenax serve`: the daemon. On PostgreSQL it stands by whenever it does not have the database.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use anyhow::Result;
use rustix::process::Signal;
use tenax_config::Installation;
use tenax_core::ids::ChatKey;
use tenax_core::terms::Terms;
use tenax_gateway::{Gateway, StoreError};
use tenax_http::{Listener, Listeners};
use tenax_sandbox::open_files::{self, Shares};
use tenax_store::{Location, OpenError, Store};
use tenax_tools::Tools;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;

use crate::daemon::AddressFile;
use crate::reload::{Platforms, Reloader};
use crate::shutdown::{self, GRACE};
use crate::wiring;
use crate::{adapters, logging};

const RECONNECT_EVERY: Duration = Duration::from_millis(500);

pub async fn serve(installation: &Installation, listen: Option<SocketAddr>) -> Result<()> {
    logging::start(&installation.config.log)?;
    if let Err(error) = open_files::raise_limit() {
        tracing::warn!(
            "the limit on open files could not be raised ({error}), so fewer connections are taken"
        );
    }
    // A write past a limit on file size then fails as on a full disk, and does not kill.
    drop(signal(SignalKind::from_raw(Signal::XFSZ.as_raw()))?);
    // A hang-up that comes while the daemon starts or stands by waits here until it is active.
    let mut hangups = signal(SignalKind::hangup())?;
    let database = installation.database()?;
    let mut opened = match Store::open_at(&database).await {
        Err(OpenError::Taken(_) | OpenError::Unreachable { .. }) => None,
        opened => Some(opened?),
    };
    let listeners = bind(installation, listen).await?;
    // On a first run this asks for a model, which Ctrl-C must still be able to end.
    let mut reloader = Reloader::new(installation, wiring::models(installation).await?, Platforms::All)?;
    let asked_to_stop = shutdown::any_of([SignalKind::terminate(), SignalKind::interrupt()])?;
    let mut asked_to_stop = pin!(asked_to_stop);
    loop {
        // Before standing by, so that a mistake in the settings does not first show at a failover.
        let tools = reloader.installation().tools()?;
        let platforms = adapters::wanted_and_logged(reloader.installation(), &tools);
        reloader.note_faults(&platforms);
        let store = match opened.take() {
            Some(store) => store,
            None => tokio::select! {
                store = listeners.stand_by(take_over(&database, listeners.main.address())) => store?,
                () = &mut asked_to_stop => return Ok(()),
            },
        };
        let (sandbox, trial) = (tools.sandbox_summary(), warn_of_limitations(tools.clone()));
        let gateway = wiring::gateway_with(
            reloader.installation(),
            reloader.models(),
            store,
            tools,
            platforms,
            Box::new(local_terms),
        )?;
        let (requests, started) = (gateway.reload_requests(), Notify::new());
        let reloads = async {
            started.notified().await;
            trial.await;
            tokio::select! {
                never = reloader.serve(&gateway, requests) => never,
                never = reload_at_each(&mut hangups, &gateway) => never,
            }
        };
        let ended = tokio::select! {
            ended = run(installation, &gateway, &sandbox, &listeners, &started, &mut asked_to_stop) => ended?,
            Some(never) = until_stopping(&gateway, reloads) => match never {},
        };
        match ended {
            None => return Ok(()),
            Some(loss @ StoreError::Lost(_)) => tracing::error!("no longer active: {loss}"),
            Some(damage) => return Err(damage.into()),
        }
    }
}

/// Logs what the sandbox can't do here. It runs after the start, because trying the workspace is slow.
async fn warn_of_limitations(tools: Tools) {
    tools.try_workspace().await;
    tools.limitations().iter().for_each(|limitation| tracing::warn!("{limitation}"));
}

/// Asks for a reload at each hang-up. The reloader logs the outcome.
async fn reload_at_each(hangups: &mut tokio::signal::unix::Signal, gateway: &Gateway) -> Infallible {
    while hangups.recv().await.is_some() {
        gateway.reload().await.ok();
    }
    std::future::pending().await
}

/// Runs `work`, and drops it when the gateway begins to stop.
async fn until_stopping<T>(gateway: &Gateway, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        () = gateway.stopping() => None,
        done = work => Some(done),
    }
}

/// Returns the terms of a chat that the daemon serves without a platform: the terminal's and the API's.
pub fn local_terms(chat: &ChatKey) -> Option<Terms> {
    tenax_terminal::terms(chat).or_else(|| tenax_http::terms(chat))
}

/// Waits until this daemon can have the database, and opens it.
async fn take_over(database: &Location, address: SocketAddr) -> Result<Store, OpenError> {
    tracing::info!("standing by for {database} on http://{address}");
    let mut reported = String::new();
    loop {
        // The first time too, lest a server that drops each connection be met with a busy loop.
        tokio::time::sleep(RECONNECT_EVERY).await;
        match Store::take_over(database).await {
            Err(error @ OpenError::Unreachable { .. }) => {
                if std::mem::replace(&mut reported, error.to_string()) != reported {
                    tracing::warn!("{error} (Tenax keeps trying)");
                }
            }
            opened => return opened,
        }
    }
}

/// Runs one gateway until it is asked to stop, or until its store fails, in which case it returns the failure.
async fn run(
    installation: &Installation,
    gateway: &Gateway,
    sandbox: &str,
    listeners: &Listeners,
    started: &Notify,
    asked_to_stop: impl Future<Output = ()>,
) -> Result<Option<StoreError>> {
    if let Err(failure) = gateway.settle_owners().await {
        let failure = gateway.fault().unwrap_or(failure);
        gateway.stop(Duration::ZERO).await;
        return Ok(Some(failure));
    }
    gateway.keep_tidy(installation.config.retention);
    let announce = || {
        // The agent can fill the home's disk, which must not keep a standby from taking over.
        let address_file =
            AddressFile::write(&installation.home, listeners.main.address()).inspect_err(|error| {
                tracing::warn!("{error:#}, so until a restart no command will find this daemon")
            });
        tracing::info!(sandbox, "listening on http://{}", listeners.main.address());
        if let Some(public) = &listeners.public {
            tracing::info!("serving only callbacks and health on http://{}", public.address());
        }
        started.notify_one();
        address_file
    };
    let shutdown = async {
        asked_to_stop.await;
        tracing::info!("stopping; unfinished work goes on at the next start");
        GRACE
    };
    Ok(tenax_http::serve(gateway, installation.http_token()?, listeners, announce, shutdown).await.err())
}

async fn bind(installation: &Installation, listen: Option<SocketAddr>) -> Result<Listeners> {
    let http = &installation.config.http;
    let main = match listen {
        Some(address) => Listener::bind(address, "--listen").await?,
        None => Listener::bind(http.listen, "http.listen").await?,
    };
    let public = match http.public_listen {
        Some(address) => Some(Listener::bind(address, "http.public_listen").await?),
        None => None,
    };
    let shares = Shares::current();
    Ok(Listeners {
        main: main.with_most_connections(shares.connections),
        public: public.map(|public| public.with_most_connections(shares.public_connections)),
    })
}
