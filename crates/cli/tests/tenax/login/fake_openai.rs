//! OpenAI's sign-in service and its API for ChatGPT plans. It refuses what OpenAI's pages say is refused, and
//! passes the other model calls on to a fake provider.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::Timestamp;
use parking_lot::Mutex;
use ring::rsa::{KeyPair, PublicKeyComponents};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tenax_llm::fake::KEY;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

const RESOURCE: &str = "https://api.openai.com/v1";

type Parameters = HashMap<String, String>;
type Shared = State<Arc<Mutex<Account>>>;

pub struct FakeOpenAi {
    pub account: Arc<Mutex<Account>>,
    pub url: String,
    _server: AbortOnDropHandle<()>,
}

#[derive(Default)]
pub struct Account {
    url: String,
    provider: String,
    pub registrations: u32,
    /// The request that the last code answered, with the client's own id.
    authorization: Option<Parameters>,
    /// The number in the only tokens that are valid.
    pub generation: u32,
    pub is_signed_in: bool,
    pub refuses_access_token: bool,
    pub is_down: bool,
    pub is_at_limit: bool,
    pub withholds_plan: bool,
    /// Claims that replace the right ones in the ID token.
    pub false_claims: Value,
    pub forges_signature: bool,
}

impl FakeOpenAi {
    pub async fn start(provider: String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let account = Arc::new(Mutex::new(Account { url: url.clone(), provider, ..Account::default() }));
        let configuration = json!({
            "issuer": url,
            "authorization_endpoint": format!("{url}/api/accounts/authorize"),
            "token_endpoint": format!("{url}/api/accounts/oauth/token"),
            "revocation_endpoint": format!("{url}/api/accounts/oauth/revoke"),
            "jwks_uri": format!("{url}/.well-known/jwks.json"),
        });
        let PublicKeyComponents::<Vec<u8>> { n, e } = signing_key().public().into();
        let keys =
            json!({"keys": [{"kty": "RSA", "n": URL_SAFE_NO_PAD.encode(n), "e": URL_SAFE_NO_PAD.encode(e)}]});
        let models = json!({"models": [{"slug": "agent", "visibility": "list"}, {"slug": "inner", "visibility": "hide"}]});
        let routes = Router::new()
            .route("/.well-known/openid-configuration", get(Json(configuration)))
            .route("/.well-known/jwks.json", get(Json(keys)))
            .route("/api/accounts/authorize", get(authorize))
            .route("/api/accounts/oauth/token", post(token))
            .route("/api/accounts/oauth/revoke", post(revoke))
            .route("/v1/models", get(Json(models)))
            .route("/v1/responses", post(respond))
            .with_state(account.clone());
        let server = tokio::spawn(async { axum::serve(listener, routes).await.unwrap() });
        Self { account, url, _server: AbortOnDropHandle::new(server) }
    }
}

/// A key that was generated for this fake, and protects nothing.
fn signing_key() -> KeyPair {
    KeyPair::from_pkcs8(include_bytes!("fake_openai.pk8")).unwrap()
}

fn form(body: &str) -> Parameters {
    url::form_urlencoded::parse(body.as_bytes()).into_owned().collect()
}

fn refusal(status: u16, body: Value) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(body)).into_response()
}

async fn authorize(State(account): Shared, Query(mut asked): Query<Parameters>) -> Redirect {
    let (mut account, mut back) = (account.lock(), Url::parse(&asked["redirect_uri"]).unwrap());
    assert_eq!((back.host_str(), back.path()), (Some("127.0.0.1"), "/auth/callback"));
    assert_eq!([&asked["resource"], &asked["code_challenge_method"]], [RESOURCE, "S256"]);
    assert!(asked["ext_agent_host_id"].starts_with("urn:uuid:"));
    let is_new = asked["client_id"] == "dynamic_agent_client";
    assert_eq!(asked.get("agent_name_hint").map(String::as_str), is_new.then_some("Tenax"));
    back.query_pairs_mut().append_pair("code", "a-code").append_pair("state", &asked["state"]);
    if is_new {
        account.registrations += 1;
        asked.insert("client_id".into(), account.client_id());
        back.query_pairs_mut().append_pair("client_id", &asked["client_id"]);
    }
    account.authorization = Some(asked);
    Redirect::to(back.as_str())
}

async fn token(State(account): Shared, body: String) -> Response {
    let (mut account, form) = (account.lock(), form(&body));
    if account.is_down {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    assert_eq!([&form["client_id"], &form["resource"]], [&account.client_id(), RESOURCE]);
    let mut grant = json!({"token_type": "Bearer", "expires_in": 3600});
    if form["grant_type"] == "authorization_code" {
        let asked = account.authorization.take().unwrap();
        assert_eq!(URL_SAFE_NO_PAD.encode(Sha256::digest(&form["code_verifier"])), asked["code_challenge"]);
        assert_eq!([&form["code"], &form["redirect_uri"]], ["a-code", &asked["redirect_uri"]]);
        grant["scope"] = if account.withholds_plan { "openid email" } else { &asked["scope"] }.into();
        grant["id_token"] = account.id_token(&asked["nonce"]).into();
    } else if !account.is_signed_in || form["refresh_token"] != format!("refresh-{}", account.generation) {
        account.is_signed_in = false;
        return refusal(401, json!({"error": {"code": "refresh_token_reused"}}));
    }
    account.generation += 1;
    (account.is_signed_in, account.refuses_access_token) = (true, false);
    grant["access_token"] = format!("access-{}", account.generation).into();
    grant["refresh_token"] = format!("refresh-{}", account.generation).into();
    Json(grant).into_response()
}

async fn revoke(State(account): Shared, body: String) {
    let mut account = account.lock();
    account.is_signed_in &= form(&body)["token"] != format!("refresh-{}", account.generation);
}

async fn respond(State(account): Shared, headers: HeaderMap, Json(body): Json<Value>) -> Response {
    let url: Url = {
        let account = account.lock();
        if let Some(refusal) = account.refusal_of(&headers, &body) {
            return refusal;
        }
        format!("{}/responses", account.provider).parse().unwrap()
    };
    let body = body.to_string().replace(r#""role":"developer""#, r#""role":"system""#);
    let request = tenax_net::client(&url).await.unwrap().post(url).header("connection", "close");
    let answer = request.bearer_auth(KEY).body(body).send().await.unwrap();
    (answer.status(), answer.bytes().await.unwrap()).into_response()
}

impl Account {
    fn client_id(&self) -> String {
        format!("oaiapp_{}", self.registrations)
    }

    fn id_token(&self, nonce: &str) -> String {
        let expiry = Timestamp::now().as_second() + 3600;
        let mut claims = json!({
            "iss": self.url, "aud": [self.client_id()], "sub": "one", "email": "owner@example.org",
            "nonce": nonce, "exp": expiry,
        });
        claims.as_object_mut().unwrap().extend(self.false_claims.as_object().cloned().unwrap_or_default());
        let signed =
            [json!({"alg": "RS256"}), claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let (mut signature, random) = ([0; 256], ring::rand::SystemRandom::new());
        signing_key()
            .sign(&ring::signature::RSA_PKCS1_SHA256, &random, signed.as_bytes(), &mut signature)
            .unwrap();
        signature[255] ^= u8::from(self.forges_signature);
        format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature))
    }

    fn refusal_of(&self, headers: &HeaderMap, body: &Value) -> Option<Response> {
        let error =
            |status, code| Some(refusal(status, json!({"error": {"code": code, "message": "Refused."}})));
        let any = |list: &Value, test: fn(&Value) -> bool| list.as_array().into_iter().flatten().any(test);
        let is_valid = headers["authorization"] == format!("Bearer access-{}", self.generation);
        if !is_valid || !self.is_signed_in || self.refuses_access_token {
            Some(refusal(401, json!({"detail": "Unauthorized"})))
        } else if self.is_at_limit {
            error(429, "subscription_sharing_usage_limit_exceeded")
        } else if body["store"] != false
            || body["stream"] != true
            || body.get("max_output_tokens").is_some()
            || any(&body["input"], |item| item["role"] == "system")
            || any(&body["input"], |item| item["type"] == "function_call" && item["namespace"].is_null())
            || any(&body["tools"], |tool| tool["type"] != "namespace")
        {
            error(400, "subscription_sharing_unsupported_capability")
        } else {
            None
        }
    }
}
