//! The OAuth login for one MCP server. The `rmcp` crate speaks the protocol, and this module stores the
//! tokens.

use std::path::Path;

use async_trait::async_trait;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, CredentialRefreshGuard, CredentialStore,
    InMemoryCredentialStore, OAuthClientConfig, StoredCredentials,
};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use tenax_login::{LoginError, LoginFile, Revocation, SignedOut, parameter};
use url::Url;

/// The `oauth` settings of a server, for when it does not register clients by itself.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OAuthConfig {
    pub client_id: Option<String>,
    pub client_secret: Option<SecretString>,
    /// The scopes to ask for, separated by spaces. By default they are those that the server names.
    pub scope: Option<String>,
    /// The port to which the browser comes back. With 0 it is any free one.
    pub redirect_port: u16,
}

impl OAuthConfig {
    /// Returns the configured secret, if it belongs to the client `id`.
    fn secret_of(&self, id: &str) -> Option<String> {
        let secret = self.client_secret.as_ref().filter(|_| self.client_id.as_deref() == Some(id))?;
        Some(secret.expose_secret().to_owned())
    }
}

/// The login for the server at one address. It holds no token itself, so it sees at once what another
/// process did.
#[derive(Clone)]
pub struct McpLogin {
    file: LoginFile,
    url: Url,
    config: OAuthConfig,
}

/// The content of the file.
#[derive(Serialize, Deserialize)]
struct Saved {
    /// A random number that tells this sign-in from earlier ones, and outlasts renewals.
    id: u32,
    /// The server's address. If the config comes to name another, that one is not given the tokens.
    url: Url,
    service: AuthorizationMetadata,
    client_secret: Option<String>,
    credentials: StoredCredentials,
}

/// A sign-in that waits for the browser to come back.
pub struct McpAttempt {
    /// The address that the user opens.
    pub address: Url,
    login: McpLogin,
    manager: AuthorizationManager,
    /// Where the library puts the tokens. The stored login stays as it is until there are some.
    obtained: InMemoryCredentialStore,
    service: AuthorizationMetadata,
    client_secret: Option<String>,
}

fn file_of(home: &Path, server: &str) -> LoginFile {
    LoginFile::new(home, &format!("mcp-{server}"))
}

fn unusable(error: AuthError) -> LoginError {
    LoginError::Unusable(error.to_string())
}

impl McpLogin {
    pub(super) fn new(home: &Path, server: &str, url: Url, config: OAuthConfig) -> Self {
        Self { file: file_of(home, server), url, config }
    }

    pub fn redirect_port(&self) -> u16 {
        self.config.redirect_port
    }

    /// Returns the id of the present sign-in, or `None` if there is none that can be read.
    pub fn id(&self) -> Option<u32> {
        Some(self.read().ok()??.id)
    }

    fn read(&self) -> Result<Option<Saved>, LoginError> {
        Ok(self.file.read::<Saved>()?.filter(|saved| saved.url == self.url))
    }

    /// Returns the secret of the client that signed in. The owner may have put a new one in the config since.
    fn client_secret(&self, saved: &Saved) -> Option<String> {
        let configured =
            self.config.secret_of(&saved.credentials.client_id).filter(|_| saved.url == self.url);
        configured.or_else(|| saved.client_secret.clone())
    }

    async fn new_manager(&self) -> Result<AuthorizationManager, LoginError> {
        tenax_net::choose_cryptography();
        // A company's sign-in service is often on its own network.
        AuthorizationManager::new_allowing_private_addresses(self.url.clone()).await.map_err(unusable)
    }

    /// Returns the manager that supplies the tokens for requests and renews them, or `None` if nobody has
    /// signed in.
    pub(super) async fn manager(&self) -> Result<Option<AuthorizationManager>, LoginError> {
        let Some(saved) = self.read()? else { return Ok(None) };
        let (mut manager, secret) = (self.new_manager().await?, self.client_secret(&saved));
        // Discovery gives the manager the server's resource identifier, which a renewal has to send. The
        // endpoints that it finds are replaced by those of the sign-in, so that the refresh token goes only
        // to the service that issued it.
        manager.resolve_metadata().await.ok();
        manager.set_metadata(saved.service);
        manager.set_credential_store(self.clone());
        let mut client = OAuthClientConfig::new(saved.credentials.client_id, self.url.as_str());
        client.client_secret = secret;
        manager.configure_client(client).map_err(unusable)?;
        Ok(Some(manager))
    }

    /// Finds the server's sign-in service, and registers Tenax there unless the config has a client id.
    pub async fn begin(&self, redirect_uri: &str) -> Result<McpAttempt, LoginError> {
        let (mut manager, obtained) = (self.new_manager().await?, InMemoryCredentialStore::new());
        let found = manager.resolve_metadata().await.map_err(unusable)?;
        manager.set_metadata(found.metadata.clone());
        manager.set_credential_store(obtained.clone());
        let scopes = match &self.config.scope {
            Some(scope) => scope.split_whitespace().map(str::to_owned).collect(),
            None => manager.select_initial_scopes(&[]).await,
        };
        let scopes: Vec<&str> = scopes.iter().map(String::as_str).collect();
        let client = match &self.config.client_id {
            Some(id) => {
                let mut client = OAuthClientConfig::new(id, redirect_uri);
                client.client_secret = self.config.secret_of(id);
                client
            }
            None => manager.register_client("Tenax", redirect_uri, &scopes).await.map_err(|cause| {
                LoginError::Unusable(if found.source.is_discovered() {
                    format!(
                        "register Tenax with its service by hand, and set its `oauth.client_id` ({cause})"
                    )
                } else {
                    "it does not offer OAuth; check its `url`, and put a key that it needs in `headers`"
                        .into()
                })
            })?,
        };
        let client_secret = client.client_secret.clone();
        manager.configure_client(client).map_err(unusable)?;
        let address = manager.get_authorization_url(&scopes).await.map_err(unusable)?;
        let address = Url::parse(&address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let address =
            address.ok_or_else(|| LoginError::Unusable("its sign-in page is no web page".into()))?;
        Ok(McpAttempt {
            address,
            login: self.clone(),
            manager,
            obtained,
            service: found.metadata,
            client_secret,
        })
    }

    /// Deletes the login for a server, and asks for it to be revoked. `configured` is `None` if the config no
    /// longer gives the server a login.
    pub async fn sign_out(
        home: &Path,
        server: &str,
        configured: Option<&Self>,
    ) -> Result<SignedOut, LoginError> {
        let file = file_of(home, server);
        if file.read::<Saved>()?.is_none() {
            return Ok(SignedOut::WasNotSignedIn);
        }
        let _lock = file.lock().await?;
        let Some(saved) = file.read::<Saved>()? else { return Ok(SignedOut::WasNotSignedIn) };
        file.remove()?;
        let tokens = serde_json::to_value(&saved.credentials.token_response).unwrap_or_default();
        let kind = if tokens["refresh_token"].is_string() { "refresh_token" } else { "access_token" };
        let endpoint = saved.service.additional_fields.get("revocation_endpoint");
        let methods = saved.service.additional_fields.get("token_endpoint_auth_methods_supported");
        let methods = methods.and_then(|methods| methods.as_array());
        let secret =
            configured.map_or_else(|| saved.client_secret.clone(), |login| login.client_secret(&saved));
        let revocation = Revocation {
            endpoint: endpoint.and_then(|url| url.as_str()?.parse().ok()),
            client_id: &saved.credentials.client_id,
            client_secret: secret.as_deref(),
            posts_secret: methods.is_some_and(|methods| !methods.contains(&"client_secret_basic".into())),
            token: tokens[kind].as_str().unwrap_or_default(),
            kind,
        };
        Ok(revocation.send().await)
    }
}

impl McpAttempt {
    /// Trades the code in the `redirect` for tokens, and stores them.
    pub async fn finish(self, redirect: &Url) -> Result<(), LoginError> {
        let Self { login, manager, obtained, service, client_secret, .. } = self;
        let [code, state] = ["code", "state"].map(|name| parameter(redirect, name).unwrap_or_default());
        let issuer = parameter(redirect, "iss");
        manager
            .exchange_code_for_token_with_issuer(&code, &state, issuer.as_deref())
            .await
            .map_err(unusable)?;
        let credentials = obtained.load().await.map_err(unusable)?.ok_or(LoginError::SignedOut)?;
        let _lock = login.file.lock().await?;
        login.file.write(&Saved { id: rand::random(), url: login.url, service, client_secret, credentials })
    }
}

fn store_error(error: LoginError) -> AuthError {
    AuthError::CredentialStoreError(error.to_string())
}

/// The library holds the guard from reading a refresh token until it has saved or cleared the outcome.
#[async_trait]
impl CredentialStore for McpLogin {
    async fn acquire_refresh_guard(&self) -> Result<Option<CredentialRefreshGuard>, AuthError> {
        Ok(Some(CredentialRefreshGuard::new(self.file.lock().await.map_err(store_error)?)))
    }

    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        Ok(self.read().map_err(store_error)?.map(|saved| saved.credentials))
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        let saved = self.read().map_err(store_error)?.ok_or(AuthError::AuthorizationRequired)?;
        self.file.write(&Saved { credentials, ..saved }).map_err(store_error)
    }

    async fn clear(&self) -> Result<(), AuthError> {
        self.file.remove().map_err(store_error)
    }

    async fn on_refresh_token_rejected(&self, _: &StoredCredentials) -> Result<(), AuthError> {
        self.clear().await
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_configured_secret_goes_only_with_the_configured_client() {
        let config: OAuthConfig =
            serde_json::from_value(json!({"client_id": "ours", "client_secret": "new"})).unwrap();
        assert_eq!(config.secret_of("ours").as_deref(), Some("new"));
        assert_eq!(config.secret_of("another"), None);
    }
}
