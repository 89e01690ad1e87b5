//! The way back from the browser: a listener on loopback, or else the address that the user pastes.

use std::io::{self, BufRead, Read};
use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use axum::Router;
use axum::extract::RawQuery;
use axum::http::StatusCode;
use axum::routing::get;
use tenax_core::duration;
use tenax_core::text::headline;
use tenax_login::parameter;
use tenax_terminal::printable;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use url::Url;

/// The time that the user has to sign in.
const PATIENCE: Duration = Duration::from_secs(15 * 60);
/// The time that the browser has to fetch the last page, once the answer has come.
const WAIT_FOR_BROWSER: Duration = Duration::from_secs(1);
/// The most bytes that are read from standard input.
const MOST_PASTED: u64 = 1 << 20;

/// The address to which a service sends the browser once the user has answered it.
pub struct Redirect {
    listener: TcpListener,
    pub uri: Url,
}

impl Redirect {
    /// Listens on `port`, or on any free one if that is 0.
    pub async fn listen(port: u16, path: &str) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.with_context(|| {
            format!("port {port} can't be listened on; free it, or change `oauth.redirect_port`")
        })?;
        let uri = format!("http://{}{path}", listener.local_addr()?).parse()?;
        Ok(Self { listener, uri })
    }

    /// Has the user open `address`, and returns the redirect that answers it, with its code.
    pub async fn after_visit(self, address: &Url) -> Result<Url> {
        println!("Open this address in a browser, on any machine:\n\n{address}\n");
        println!("A browser on another machine ends on a page at {} that does not load.", self.uri);
        println!("Paste that page's whole address here, and press Enter.");
        let expected = Expected { uri: self.uri, state: parameter(address, "state") };
        let (sender, mut arrivals) = mpsc::unbounded_channel();
        let answered = CancellationToken::new();
        let server = axum::serve(self.listener, routes(expected.clone(), sender.clone()));
        let server =
            tokio::spawn(server.with_graceful_shutdown(answered.clone().cancelled_owned()).into_future());
        std::thread::spawn(move || read_pasted(&expected, &sender));
        let Ok(Some(redirect)) = timeout(PATIENCE, arrivals.recv()).await else {
            bail!("no answer came in {}; run the command again", duration::show(PATIENCE));
        };
        // The browser gets its page even if the program is about to end.
        answered.cancel();
        timeout(WAIT_FOR_BROWSER, server).await.ok();
        if let Some(error) = parameter(&redirect, "error") {
            let words = parameter(&redirect, "error_description").unwrap_or_default();
            bail!("the sign-in was refused: {}", printable(&headline(&format!("{error} {words}"), 300)));
        }
        ensure!(parameter(&redirect, "code").is_some(), "the answer has no code; run the command again");
        Ok(redirect)
    }
}

/// What tells the answer to this sign-in from any other request or text.
#[derive(Clone)]
struct Expected {
    uri: Url,
    state: Option<String>,
}

impl Expected {
    fn redirect_with(&self, query: &str) -> Option<Url> {
        let mut redirect = self.uri.clone();
        redirect.set_query(Some(query));
        (parameter(&redirect, "state") == self.state).then_some(redirect)
    }
}

fn routes(expected: Expected, arrivals: mpsc::UnboundedSender<Url>) -> Router {
    let path = expected.uri.path().to_owned();
    let answer = move |RawQuery(query): RawQuery| async move {
        match query.and_then(|query| expected.redirect_with(&query)).map(|it| arrivals.send(it)) {
            Some(Ok(())) => {
                (StatusCode::OK, "Tenax has the answer. Close this page, and go back to the terminal.")
            }
            _ => (StatusCode::BAD_REQUEST, "This is not the sign-in that Tenax is waiting for."),
        }
    };
    Router::new().route(&path, get(answer))
}

/// Reads lines until one is the redirect. At the end of the input the listener may still get it.
fn read_pasted(expected: &Expected, arrivals: &mpsc::UnboundedSender<Url>) {
    let lines = io::stdin().lock().take(MOST_PASTED).lines().map_while(Result::ok);
    for line in lines.filter(|line| !line.trim().is_empty()) {
        // Browsers leave out the scheme, and people add quotes.
        let query = line.split_once('?').and_then(|(_, rest)| rest.split(['#', '"', '\'', '>', ' ']).next());
        // The address that the user was to open has the right `state` too, but only it has a `response_type`.
        let is_answer = |redirect: &Url| parameter(redirect, "response_type").is_none();
        match query.and_then(|query| expected.redirect_with(query.trim())).filter(is_answer) {
            Some(redirect) => return drop(arrivals.send(redirect)),
            None => println!("That is not the answer to this sign-in, which begins with {}?", expected.uri),
        }
    }
}
