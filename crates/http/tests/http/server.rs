use eventsource_stream::{Event, Eventsource};
use futures::StreamExt;
use futures::stream::BoxStream;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tenax_testkit::{Setup, Stage, soon};
use tenax_tools::{Approvals, ToolsConfig};

pub const TOKEN: &str = Stage::TOKEN;

pub struct Server {
    pub stage: Stage,
    pub url: String,
    client: reqwest::Client,
}

/// Every tool call needs approval.
pub fn wary() -> Setup {
    Setup {
        tools: ToolsConfig { approvals: Approvals::Always, ..ToolsConfig::default() },
        ..Setup::default()
    }
}

impl Server {
    pub async fn start() -> Self {
        Self::on(Stage::start(Setup::default()).await).await
    }

    pub async fn on(stage: Stage) -> Self {
        tenax_net::choose_cryptography();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { url: stage.base_url.clone(), stage, client }
    }

    pub async fn restart(self) -> Self {
        Self::on(self.stage.restart(Setup::default()).await).await
    }

    pub fn without_token(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url))
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.without_token(method, path).bearer_auth(TOKEN)
    }

    pub async fn get(&self, path: &str) -> Value {
        expect(200, self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        expect(200, self.request(Method::POST, path).json(&body)).await
    }

    pub async fn say(&self, chat: &str, text: &str) -> Value {
        self.post(&format!("/api/chats/{chat}/messages"), json!({ "text": text })).await
    }
}

pub async fn expect(status: u16, request: RequestBuilder) -> Value {
    let response = soon("an answer", request.send()).await.unwrap();
    let (got, body) = (response.status(), response.text().await.unwrap());
    assert_eq!(got, status, "{body}");
    body.parse().unwrap()
}

pub async fn refused(status: u16, cure: &str, request: RequestBuilder) {
    let failure = expect(status, request).await;
    assert!(failure["error"]["message"].as_str().unwrap().contains(cure), "{failure}");
}

pub struct Events(BoxStream<'static, Event>);

impl Events {
    pub async fn open(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap().error_for_status().unwrap();
        Self(response.bytes_stream().eventsource().map(Result::unwrap).boxed())
    }

    pub async fn next(&mut self) -> Event {
        soon("an event", self.0.next()).await.unwrap()
    }

    /// The id and the data of the next event whose data has `words`.
    pub async fn skip_to(&mut self, words: &str) -> (String, Value) {
        loop {
            let Event { id, data, .. } = self.next().await;
            if data.contains(words) {
                return (id, data.parse().unwrap());
            }
        }
    }
}
