//! `tenax serve`: the daemon. On PostgreSQL it stands by whenever it does not have the database.

use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use rustix::process::Signal;
use tenax_core::ids::ChatKey;
use tenax_core::terms::Terms;
use tenax_gateway::{Gateway, StoreError};
use tenax_http::{Listener, Routes};
use tenax_sandbox::open_files::{self, Shares};
use tenax_store::{Location, OpenError, Store};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::daemon::Announcement;
use crate::installation::Installation;
use crate::shutdown::{self, GRACE};
use crate::{adapters, logging, terminal};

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
    let database = installation.database()?;
    let mut opened = match Store::open_at(&database).await {
        Err(OpenError::Taken(_) | OpenError::Unreachable { .. }) => None,
        opened => Some(opened?),
    };
    let ports = Ports::bind(installation, listen).await?;
    // On a first run this asks for a model, which Ctrl-C must still be able to end.
    let models = installation.models().await?;
    let asked_to_stop = shutdown::any_of([SignalKind::terminate(), SignalKind::interrupt()])?;
    let mut asked_to_stop = pin!(asked_to_stop);
    loop {
        // Before standing by, so that a mistake in the settings does not first show at a failover.
        let tools = installation.tools()?;
        let (adapters, unusable) = adapters::usable(installation, &tools);
        let store = match opened.take() {
            Some(store) => store,
            None => tokio::select! {
                store = stand_by(&database, &ports) => store?,
                () = &mut asked_to_stop => return Ok(()),
            },
        };
        let sandbox = tools.sandbox_summary();
        tools.sandbox_warnings().iter().for_each(|warning| tracing::warn!("{warning}"));
        let gateway =
            installation.gateway_with(models.clone(), store, tools, adapters, Box::new(local_terms))?;
        unusable.into_iter().for_each(|error| gateway.note_unusable(error.platform, error.cause));
        gateway.keep_tidy(installation.config.retention);
        match run(installation, &gateway, &sandbox, &ports, &mut asked_to_stop).await? {
            None => return Ok(()),
            Some(loss @ StoreError::Lost(_)) => tracing::error!("no longer active: {loss}"),
            Some(damage) => return Err(damage.into()),
        }
    }
}

/// Returns the terms of a chat that the daemon serves without a platform: the terminal's and the API's.
pub fn local_terms(chat: &ChatKey) -> Option<Terms> {
    terminal::terms(chat).or_else(|| tenax_http::terms(chat))
}

async fn stand_by(database: &Location, ports: &Ports) -> Result<Store, OpenError> {
    let _servers = ports.serve(tenax_http::standby_routes(), tenax_http::standby_routes()).stop.drop_guard();
    tracing::info!("standing by for {database} on http://{}", ports.main.address());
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

/// Runs one gateway until it is asked to stop, or until its store fails, in which case it returns the
/// failure.
async fn run(
    installation: &Installation,
    gateway: &Gateway,
    sandbox: &str,
    ports: &Ports,
    asked_to_stop: impl Future<Output = ()>,
) -> Result<Option<StoreError>> {
    let token = installation.http_token()?;
    let Routes { open, all } = Routes::new(gateway, token.clone());
    let mut serving = None;
    let work = async {
        if let Err(failure) = gateway.start().await {
            return gateway.fault().unwrap_or(failure);
        }
        if let Err(error) = tenax_http::delete_outdated_sign_ins(gateway, &token).await {
            tracing::warn!("any sign-ins of an earlier http.token are refused, but not yet deleted: {error}");
        }
        // The agent can fill the home's disk, which must not keep a standby from taking over.
        let announcement =
            Announcement::make(&installation.home, ports.main.address()).inspect_err(|error| {
                tracing::warn!("{error:#}, so until a restart no command will find this daemon")
            });
        tracing::info!(sandbox, "listening on http://{}", ports.main.address());
        if let Some(public) = &ports.public {
            tracing::info!("serving only callbacks and health on http://{}", public.address());
        }
        serving = Some((ports.serve(all, open), announcement));
        gateway.failed().await
    };
    let (failure, grace) = tokio::select! {
        // Another may be active by now, so nothing more goes out.
        failure = work => (Some(failure), Duration::ZERO),
        () = asked_to_stop => {
            tracing::info!("stopping; unfinished work goes on at the next start");
            (None, GRACE)
        }
    };
    let requests_answered = async {
        if let Some((servers, _)) = &serving {
            servers.stop.cancel();
            tokio::time::timeout(grace, servers.tasks.wait()).await.ok();
        }
    };
    tokio::join!(gateway.stop(grace), requests_answered);
    Ok(failure)
}

struct Ports {
    main: Listener,
    public: Option<Listener>,
}

struct Servers {
    tasks: TaskTracker,
    stop: CancellationToken,
}

impl Ports {
    async fn bind(installation: &Installation, listen: Option<SocketAddr>) -> Result<Self> {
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
        Ok(Self {
            main: main.with_most_connections(shares.connections),
            public: public.map(|public| public.with_most_connections(shares.public_connections)),
        })
    }

    fn serve(&self, all: Router, open: Router) -> Servers {
        let (tasks, stop) = (TaskTracker::new(), CancellationToken::new());
        tasks.spawn(self.main.clone().serve(all, stop.clone()));
        if let Some(public) = self.public.clone() {
            tasks.spawn(public.serve(open, stop.clone()));
        }
        tasks.close();
        Servers { tasks, stop }
    }
}
