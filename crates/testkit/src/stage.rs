//! A real gateway, store and sandbox in a temporary home, served as `tenax serve` serves them.

use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::ListenerExt;
use futures::FutureExt;
use tempfile::TempDir;
use tenax_adapter::Adapter;
use tenax_core::ids::{API, ChatKey, TERMINAL};
use tenax_core::terms::Terms;
use tenax_gateway::{Clock, Configured, Connection, Gateway, Parts, Settings};
use tenax_http::{Listener, Listeners};
use tenax_llm::{ModelConfig, Transcriber};
use tenax_store::{Location, Store, StoreError};
use tenax_tools::{Approvals, Tools, ToolsConfig};
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;

use crate::{Chat, Puppet, postgres, soon};

const LOCAL_PLATFORMS: [&str; 3] = [TERMINAL, API, "openai"];

#[derive(Clone)]
pub struct Setup {
    pub adapters: Vec<Arc<dyn Adapter>>,
    pub settings: Settings,
    pub tools: ToolsConfig,
    pub transcription: ModelConfig,
}

impl Default for Setup {
    /// Asks for no approvals, so that tests go alike with and without a sandbox.
    fn default() -> Self {
        let tools = ToolsConfig { approvals: Approvals::Never, ..ToolsConfig::default() };
        Self {
            adapters: Vec::new(),
            settings: Settings::default(),
            tools,
            transcription: ModelConfig::default(),
        }
    }
}

impl Setup {
    pub fn with(adapter: Arc<dyn Adapter>) -> Self {
        Self { adapters: vec![adapter], ..Self::default() }
    }
}

pub struct Stage {
    pub agent: Puppet,
    pub judge: Puppet,
    pub reviewer: Puppet,
    /// The model of child agents.
    pub child: Puppet,
    pub clock: Clock,
    pub gateway: Gateway,
    pub store: Store,
    /// The address of the API, the dashboard and the adapters' callbacks, as in `http://127.0.0.1:4321`.
    pub base_url: String,
    stop: oneshot::Sender<()>,
    daemon: AbortOnDropHandle<Result<(), StoreError>>,
    home: TempDir,
    database: Location,
}

impl Stage {
    /// The token of the HTTP API.
    pub const TOKEN: &str = "a-token-for-tests";

    /// Starts on SQLite, unless `TENAX_TEST_POSTGRES` has the address of a server that it may fill.
    pub async fn start(setup: Setup) -> Self {
        let url = match std::env::var("TENAX_TEST_POSTGRES") {
            Ok(server) => postgres::new_schema(&server).await,
            Err(_) => "sqlite:tenax.db".to_owned(),
        };
        let home = tempfile::tempdir().unwrap();
        Self::start_in(Location::parse(&url, home.path()).unwrap(), home, Clock::default(), setup).await
    }

    /// Stops at once, whatever is under way, and starts again on the same home with new puppets.
    pub async fn restart(self, setup: Setup) -> Self {
        drop(self.stop);
        self.daemon.await.unwrap().unwrap();
        Self::start_in(self.database, self.home, self.clock, setup).await
    }

    async fn start_in(database: Location, home: TempDir, clock: Clock, setup: Setup) -> Self {
        let [agent, judge, reviewer, child] = ["agent", "judge", "reviewer", "child agent"].map(Puppet::new);
        let store = Store::take_over(&database).await.unwrap();
        let configured = Configured {
            model: agent.model(),
            judge: judge.model(),
            reviewer: reviewer.model(),
            delegate: Some(child.model()),
            transcriber: Transcriber::of(&setup.transcription, &|_| None).unwrap(),
            tools: Tools::new(&setup.tools, home.path()).unwrap(),
            adapters: setup.adapters,
            unusable: Vec::new(),
            settings: setup.settings,
        };
        let gateway = Gateway::new(Parts {
            store: store.clone(),
            configured,
            local_chats: Box::new(|chat| LOCAL_PLATFORMS.contains(&chat.platform()).then(Terms::default)),
            clock: clock.clone(),
        });
        let main = Listener::bind((Ipv4Addr::LOCALHOST, 0).into(), "the stage").await.unwrap();
        let base_url = format!("http://{}", main.address());
        let ((report_ready, ready), (stop, stopped)) = (oneshot::channel(), oneshot::channel());
        let served = gateway.clone();
        let daemon = AbortOnDropHandle::new(tokio::spawn(async move {
            let (listeners, shutdown) = (Listeners { main, public: None }, stopped.map(|_| Duration::ZERO));
            tenax_http::serve(&served, Self::TOKEN.into(), &listeners, || report_ready.send(()), shutdown)
                .await
        }));
        if ready.await.is_err() {
            panic!("the gateway did not start: {:?}", daemon.await);
        }
        Self { agent, judge, reviewer, child, clock, gateway, store, base_url, stop, daemon, home, database }
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn workspace(&self) -> PathBuf {
        self.home().join("workspace")
    }

    /// Opens a chat of the owner's that needs no platform, as the terminal's is.
    pub async fn chat(&self, name: &str) -> Chat {
        Chat::open(&self.gateway, ChatKey::new(TERMINAL, name)).await
    }

    /// Waits until every platform is connected.
    pub async fn connected(&self) {
        let mut changes = self.gateway.health_changes();
        soon("the platforms to connect", async {
            while self.gateway.health().iter().any(|health| health.connection != Connection::Connected) {
                changes.changed().await.unwrap();
            }
        })
        .await;
    }

    /// Answers one turn of a goal, and then its judge.
    pub async fn play_turn(&self, reply: &str, done: bool, reason: &str) {
        self.agent.next().await.say(reply);
        self.judge.next().await.verdict(done, reason);
    }
}

/// Serves on loopback until the handle is dropped.
pub(crate) async fn serve(routes: Router) -> (String, AbortOnDropHandle<()>) {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
    let base_url = format!("http://{}", listener.local_addr().unwrap());
    let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
    (base_url, AbortOnDropHandle::new(tokio::spawn(async { axum::serve(listener, routes).await.unwrap() })))
}
