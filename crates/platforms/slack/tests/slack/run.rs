//! An adapter that runs against an inbox that records.

use std::net::Ipv4Addr;
use std::sync::Arc;

use tenax_adapter::{Adapter, ConnectionError};
use tenax_slack::fake::FakeSlack;
use tenax_slack::{Slack, SlackConfig};
use tenax_testkit::conformance::Recorder;
use tenax_testkit::soon;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

/// One call of `Adapter::run`, with the adapter's callbacks served at `base_url`.
pub struct Run {
    pub slack: Arc<Slack>,
    pub inbox: Recorder,
    pub base_url: String,
    cancel: CancellationToken,
    task: AbortOnDropHandle<Result<(), ConnectionError>>,
    _callbacks: AbortOnDropHandle<std::io::Result<()>>,
}

impl Run {
    pub async fn start(config: SlackConfig, inbox: Recorder) -> Self {
        inbox.change(|record| record.heard = false);
        let (slack, cancel) = (Arc::new(FakeSlack::adapter(config)), CancellationToken::new());
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.expect("a free port");
        let base_url = format!("http://{}", listener.local_addr().expect("a bound port"));
        let routes = slack.clone().callbacks(Arc::new(inbox.clone())).unwrap_or_default();
        let callbacks = AbortOnDropHandle::new(tokio::spawn(axum::serve(listener, routes).into_future()));
        let (adapter, shared, stop) = (slack.clone(), Arc::new(inbox.clone()), cancel.clone());
        let task = AbortOnDropHandle::new(tokio::spawn(async move { adapter.run(shared, stop).await }));
        Self { slack, inbox, base_url, cancel, task, _callbacks: callbacks }
    }

    pub async fn by_socket(fake: &FakeSlack) -> Self {
        Self::start(fake.socket_config(), Recorder::default()).await.connected().await
    }

    pub async fn by_http(fake: &FakeSlack) -> Self {
        let run = Self::start(fake.events_config(), Recorder::default()).await;
        fake.call_back_at(&run.base_url);
        run.connected().await
    }

    pub async fn connected(self) -> Self {
        self.inbox.until("the connection", |record| record.heard).await;
        self
    }

    /// Leaves the daemon down for longer than Slack retries.
    pub async fn stop(self, fake: &FakeSlack) -> Recorder {
        fake.all_acknowledged().await;
        self.cancel.cancel();
        assert_eq!(soon("the end", self.task).await.expect("no panic"), Ok(()));
        fake.give_up();
        self.inbox
    }

    pub async fn failure(self) -> ConnectionError {
        soon("a failure", self.task).await.expect("no panic").expect_err("nobody cancelled it")
    }
}
