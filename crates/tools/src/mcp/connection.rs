//! One connection to an MCP server.

use std::collections::HashMap;
use std::env;
use std::error::Error;
use std::process::Stdio;
use std::time::Duration;

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::ServiceError;
use rmcp::model::{ClientConfig, ProtocolVersion};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RoleClient, RunningService,
};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::auth::{AuthClient, AuthError};
use rmcp::transport::streamable_http_client::{
    AuthRequiredError, InsufficientScopeError, StreamableHttpClientTransportConfig, StreamableHttpError,
};
use secrecy::ExposeSecret;
use tenax_core::text::{headline, tail};
use tenax_sandbox::{Capture, Output, ProcessTree, Supervisor};
use tokio::process::Command;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::config::Transport;
use super::login::McpLogin;

/// The variables that a server inherits, without which few programs start. The others hold our keys.
const INHERITED: [&str; 6] = ["HOME", "LANG", "LOGNAME", "PATH", "TMPDIR", "USER"];
const WAIT_FOR_STDERR: Duration = Duration::from_millis(250);

/// An open connection to an MCP server. Dropping it ends the server's processes.
pub struct Connection {
    pub service: RunningService<RoleClient, ClientConfig>,
    _process: Option<(ProcessTree, AbortOnDropHandle<()>)>,
    /// The sign-in that it was opened with, and the client that has its tokens.
    login: Option<(u32, AuthClient<reqwest::Client>)>,
}

/// The reason why a server can't be used.
pub enum ConnectionError {
    /// It wants an authorization that it was not given.
    Unauthorized,
    Other(String),
}

impl From<String> for ConnectionError {
    fn from(cause: String) -> Self {
        Self::Other(cause)
    }
}

impl From<ServiceError> for ConnectionError {
    fn from(error: ServiceError) -> Self {
        let is_challenge = |cause: &(dyn Error + 'static)| {
            cause.is::<AuthRequiredError>() || cause.is::<InsufficientScopeError>()
        };
        if let ServiceError::TransportSend(sent) = &error {
            let outermost: &(dyn Error + 'static) = &*sent.error;
            if std::iter::successors(Some(outermost), |&cause| cause.source()).any(is_challenge) {
                return Self::Unauthorized;
            }
        }
        Self::Other(error.to_string())
    }
}

/// The reason why a server on stdio did not start.
struct StartError {
    cause: String,
    /// Whether the server ran, and answered the handshake with an error.
    was_refused: bool,
}

impl From<String> for StartError {
    fn from(cause: String) -> Self {
        Self { cause, was_refused: false }
    }
}

impl Connection {
    pub async fn open(transport: &Transport, supervisor: &Supervisor) -> Result<Self, ConnectionError> {
        match transport {
            Transport::Stdio { program, args, env: own, folder } => {
                let start = |handshake| {
                    let mut command = Command::new(program);
                    command
                        .args(args.iter().map(ExposeSecret::expose_secret))
                        .current_dir(folder)
                        .env_clear();
                    command.envs(INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?))));
                    command.envs(own.iter().map(|(name, value)| (name, value.expose_secret())));
                    Self::spawn(program, command, handshake, transport, supervisor)
                };
                // The older handshake goes first, because servers on old SDKs die or hang at the newer one.
                let started = match start(ClientLifecycleMode::Initialize).await {
                    Err(error) if error.was_refused => start(any_version()).await,
                    started => started,
                };
                started.map_err(|error| error.cause.into())
            }
            Transport::Http { url, headers, login } => {
                Self::connect_http(url, headers, login.as_deref()).await
            }
        }
    }

    async fn spawn(
        program: &str,
        mut command: Command,
        handshake: ClientLifecycleMode,
        transport: &Transport,
        supervisor: &Supervisor,
    ) -> Result<Self, StartError> {
        let not_run = |cause| format!("`{}` could not be run ({cause})", headline(program, 40));
        let log = Output::default();
        let (mut capture, stderr) = Capture::new(log.clone()).map_err(not_run)?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr);
        Supervisor::prepare(&mut command);
        let mut child = command.spawn().map_err(not_run)?;
        // It holds the writing end of stderr, whose closing says that the server has no more to say.
        drop(command);
        let pipes = child.stdin.take().zip(child.stdout.take());
        let tree = supervisor.watch(child, &capture).map_err(not_run)?;
        let (stdin, stdout) = pipes.ok_or_else(|| "its pipes could not be opened".to_owned())?;
        let logging = AbortOnDropHandle::new(tokio::spawn(async move { capture.until_closed().await }));
        match client_for(&handshake).serve_with_lifecycle((stdout, stdin), handshake).await {
            Ok(service) => Ok(Self { service, _process: Some((tree, logging)), login: None }),
            Err(error) => {
                timeout(WAIT_FOR_STDERR, logging).await.ok();
                Err(StartError {
                    cause: format!("{error} {}", headline(tail(&transport.redact(log.text()), 300), 300)),
                    was_refused: matches!(error, ClientInitializeError::JsonRpcError(_)),
                })
            }
        }
    }

    async fn connect_http(
        url: &Url,
        headers: &HashMap<HeaderName, HeaderValue>,
        login: Option<&McpLogin>,
    ) -> Result<Self, ConnectionError> {
        let client = tenax_net::client(url).await.map_err(tenax_net::root_cause)?.clone();
        let config =
            StreamableHttpClientTransportConfig::with_uri(url.as_str()).custom_headers(headers.clone());
        let login = match login {
            Some(login) => login.id().zip(login.manager().await.map_err(|cause| cause.to_string())?),
            None => None,
        };
        let login = login.map(|(id, manager)| (id, AuthClient::new(client.clone(), manager)));
        let started = if let Some((_, client)) = &login {
            renew_if_due(client.clone()).await?;
            let transport = StreamableHttpClientTransport::with_client(client.clone(), config);
            ClientConfig::default().serve_with_lifecycle(transport, any_version()).await
        } else {
            let transport = StreamableHttpClientTransport::with_client(client, config);
            ClientConfig::default().serve_with_lifecycle(transport, any_version()).await
        };
        match started {
            Ok(service) => Ok(Self { service, _process: None, login }),
            Err(error) if error.auth_challenge().is_some() => Err(ConnectionError::Unauthorized),
            Err(error) => Err(plain_cause(error).into()),
        }
    }

    /// Returns whether it is open, and nobody has signed in or out since.
    pub fn is_usable(&self, transport: &Transport) -> bool {
        let own_login = self.login.as_ref().map(|(id, _)| *id);
        !self.service.is_transport_closed() && own_login == transport.login().and_then(McpLogin::id)
    }

    pub async fn renew_login_if_due(&self) -> Result<(), ConnectionError> {
        let Some((_, client)) = &self.login else { return Ok(()) };
        renew_if_due(client.clone()).await
    }
}

/// Renews a token that has expired. The library would do so with the next request, but this is a task of
/// its own, so that a call that is stopped can't drop the answer with the only refresh token.
async fn renew_if_due(client: AuthClient<reqwest::Client>) -> Result<(), ConnectionError> {
    match tokio::spawn(async move { client.get_access_token().await }).await {
        Ok(Ok(_)) => Ok(()),
        Ok(Err(AuthError::AuthorizationRequired)) => Err(ConnectionError::Unauthorized),
        Ok(Err(cause)) => Err(cause.to_string().into()),
        Err(cause) => Err(cause.to_string().into()),
    }
}

/// Says why a connection failed. The library's own words leave that out, and name its types.
fn plain_cause(error: ClientInitializeError) -> String {
    let ClientInitializeError::TransportError { error, .. } = error else { return error.to_string() };
    match error.error.downcast::<StreamableHttpError<reqwest::Error>>().map(|error| *error) {
        Ok(StreamableHttpError::Client(error)) => tenax_net::root_cause(error),
        Ok(error) => error.to_string(),
        Err(error) => error.to_string(),
    }
}

fn client_for(handshake: &ClientLifecycleMode) -> ClientConfig {
    ClientConfig::default().with_protocol_version(match handshake {
        ClientLifecycleMode::Initialize => ProtocolVersion::LATEST_WITH_INITIALIZE,
        _ => ProtocolVersion::LATEST,
    })
}

fn any_version() -> ClientLifecycleMode {
    ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::LATEST],
        legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
    }
}
