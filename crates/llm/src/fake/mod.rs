//! A model provider on loopback, for tests. It refuses what real ones refuse, and a script answers
//! the rest.

mod answer;
mod assembly;
mod call;
mod messages;
mod responses;
mod transcription;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, State};
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, Uri};
use axum::response::Response;
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use futures::FutureExt;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

pub use answer::Answer;
pub use assembly::assemble;
pub use call::{Call, undated};

use crate::client::Client;
use crate::endpoint::Endpoint;
use crate::retry::Timeouts;
use crate::{ConfigError, Model, ModelConfig, Provider};

/// The only key that [`FakeProvider::start`] accepts.
pub const KEY: &str = "sk-fake-0123456789";

/// A scripted provider on loopback. It stops listening when it is dropped.
pub struct FakeProvider {
    address: SocketAddr,
    shared: Arc<Shared>,
    _server: AbortOnDropHandle<()>,
}

struct Shared {
    key: Option<&'static str>,
    script: Box<dyn Fn(Call) -> BoxFuture<'static, Answer> + Send + Sync>,
    calls: Mutex<Vec<Call>>,
}

impl FakeProvider {
    /// Starts a provider on which `script` answers each valid request. The script may take as long as it
    /// likes.
    pub async fn start<F>(script: impl Fn(Call) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        Self::serve(Some(KEY), Router::new(), script).await
    }

    /// Starts a provider that also answers `/models` with `listing`, if it is given the key.
    pub async fn start_with_listing<F>(
        listing: Value,
        script: impl Fn(Call) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        let list = move |headers: HeaderMap| async move {
            let has_key = headers.values().any(|value| value.as_bytes().ends_with(KEY.as_bytes()));
            if has_key { Answer::json(200, listing).0 } else { Answer::error(401, "No API key provided").0 }
        };
        Self::serve(Some(KEY), Router::new().route("/v1/models", get(list)), script).await
    }

    /// Starts a fake Ollama, which needs no key and lists `models`, each with its capabilities.
    pub async fn start_ollama<F>(
        models: &'static [(&str, &[&str])],
        script: impl Fn(Call) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        let tags = json!({"models": models.iter().map(|(name, _)| json!({"name": name})).collect::<Value>()});
        let show = move |Json(request): Json<Value>| async move {
            let model = models.iter().find(|(name, _)| request["model"] == *name);
            Json(json!({"capabilities": model.map(|(_, capabilities)| capabilities)}))
        };
        let routes = Router::new().route("/api/tags", get(Json(tags))).route("/api/show", post(show));
        let loaded = models.iter().map(|(name, _)| json!({"model": name, "context_length": 4096}));
        let routes = routes.route("/api/ps", get(Json(json!({"models": loaded.collect::<Value>()}))));
        Self::serve(None, routes, script).await
    }

    async fn serve<F>(
        key: Option<&'static str>,
        routes: Router<Arc<Shared>>,
        script: impl Fn(Call) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        let script = Box::new(move |call| script(call).boxed());
        let shared = Arc::new(Shared { key, script, calls: Mutex::default() });
        let routes = ["/v1/chat/completions", "/v1/messages", "/v1/responses"]
            .into_iter()
            .fold(routes, |routes, path| routes.route(path, post(complete)))
            .route("/v1/audio/transcriptions", post(transcription::answer))
            .layer(DefaultBodyLimit::disable());
        let routes = routes.with_state(shared.clone());
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.expect("loopback has a free port");
        let address = listener.local_addr().expect("a bound socket has an address");
        let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
        let server = tokio::spawn(async { axum::serve(listener, routes).await.expect("serving never ends") });
        Self { address, shared, _server: AbortOnDropHandle::new(server) }
    }

    pub fn base_url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// Returns the settings that reach `model` on this provider.
    pub fn config(&self, model: &str) -> ModelConfig {
        ModelConfig {
            provider: Some(Provider::Custom),
            default: Some(model.to_owned()),
            base_url: Some(self.base_url()),
            api_key: self.shared.key.map(Into::into),
            ..ModelConfig::default()
        }
    }

    /// Returns every request so far, oldest first, including those that were refused.
    pub fn calls(&self) -> Vec<Call> {
        self.shared.calls.lock().clone()
    }

    /// Clears the recorded requests, which would fill the memory in a long run.
    pub fn forget_calls(&self) {
        self.shared.calls.lock().clear();
    }
}

/// Connects like [`connect`](crate::connect), but backs off for only milliseconds and gives up after
/// `silence`, or after six times as long with keep-alives.
pub fn connect_with_short_timeouts(
    config: &ModelConfig,
    silence: Duration,
) -> Result<Arc<dyn Model>, ConfigError> {
    let timeouts = Timeouts { silence, keep_alive: 6 * silence, first_backoff: Duration::from_millis(1) };
    Ok(Arc::new(Client::new(Endpoint::resolve(config, &|_| None)?, timeouts)))
}

/// A function that translates a scripted answer into another wire format.
type Rewrite = fn(answer::ScriptedReply, &Call) -> Answer;

async fn complete(State(shared): State<Arc<Shared>>, uri: Uri, headers: HeaderMap, raw: String) -> Response {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let bearer = header(AUTHORIZATION.as_str()).and_then(|value| value.strip_prefix("Bearer "));
    let body: Value = raw.parse().unwrap_or_default();
    let (key, read, write): (_, _, Option<Rewrite>) = match uri.path() {
        "/v1/messages" => {
            let version = header("anthropic-version").ok_or("anthropic-version: header is required");
            (header("x-api-key"), version.and_then(|_| messages::read(&body)), Some(messages::answer))
        }
        "/v1/responses" => (bearer, responses::read(&body), Some(responses::answer)),
        _ => (bearer, Ok(body), None),
    };
    let call = Call {
        body: read.clone().unwrap_or_default(),
        raw,
        key: key.map(str::to_owned),
        headers: headers.clone(),
    };
    shared.calls.lock().push(call.clone());
    let answer = if shared.key.is_some() && key != shared.key {
        Answer::error(401, &format!("Incorrect API key provided: {}", key.unwrap_or_default()))
    } else if let Err(fault) = read.and_then(|_| call.check()) {
        Answer::error(400, fault)
    } else {
        (shared.script)(call.clone()).await
    };
    answer.1.zip(write).map_or(answer.0, |(said, write)| write(said, &call).0)
}
