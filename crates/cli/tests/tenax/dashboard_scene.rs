//! A daemon and a signed-in browser, which the steps of one test share.

use serde_json::Value;

use crate::dashboard::{Calls, signed_in, site};
use crate::dashboard_browser::{Browser, ENTER};
use crate::site::{Daemon, HTTP_TOKEN, Site, get};

pub struct Scene {
    pub site: Site,
    pub calls: Calls,
    pub daemon: Daemon,
    pub browser: Browser,
}

impl Scene {
    pub async fn with(prepare: impl FnOnce(&mut Site)) -> Self {
        let (mut site, calls) = site().await;
        prepare(&mut site);
        let (daemon, browser) = signed_in(&site).await;
        Self { site, calls, daemon, browser }
    }

    /// Says `text` in the chat `api:<chat>`, from outside the browser.
    pub async fn send(&self, chat: &str, text: &str) {
        self.site.succeeds(&["send", "--no-wait", "--chat", &format!("api:{chat}"), text]).await;
    }

    pub async fn session(&self, chat: &str) -> Value {
        get(format!("{}/api/chats/api:{chat}", self.daemon.url), Some(HTTP_TOKEN)).await.1.parse().unwrap()
    }

    /// Opens a page, and waits until it has been filled.
    pub async fn visit(&self, path: &str) {
        self.browser.open(&format!("{}{path}", self.daemon.url)).await;
        self.browser.has(".masthead:not(:has(#connection.paused:not(:empty)))").await;
    }

    /// Types `text` into the page's box, and sends it.
    pub async fn write(&self, text: &str) {
        self.browser.type_into("#text", &format!("{text}{ENTER}")).await;
    }

    /// Fails if axe-core finds anything serious on the page, wide and light or narrow and dark, or if it scrolls sideways.
    pub async fn audit(&self) {
        let folder =
            std::env::var("TENAX_TEST_VENV").expect("TENAX_TEST_VENV names the folder with axe-core");
        let axe = std::fs::read_to_string(format!("{folder}/node_modules/axe-core/axe.min.js")).unwrap();
        self.browser.evaluate(&format!("void (() => {{ {axe}\n}})()")).await;
        let serious = "axe.run({preload: false, resultTypes: ['violations']}).then(({violations}) => violations
            .filter((it) => ['serious', 'critical'].includes(it.impact))
            .flatMap((it) => it.nodes.map((node) => `${location.pathname} ${it.id} ${node.target} ${node.failureSummary}`)))";
        for (width, scheme) in [(360, "dark"), (1280, "light")] {
            self.browser.look(width, scheme).await;
            let settled = "new Promise((end) => requestAnimationFrame(() => requestAnimationFrame(end)))";
            self.browser.evaluate(settled).await;
            self.browser.until("!document.querySelector('main [aria-disabled]') && !document.getAnimations().some((it) => it instanceof CSSTransition)").await;
            assert_eq!(self.browser.evaluate(serious).await, serde_json::json!([]), "{scheme}");
            let overflow = "document.documentElement.scrollWidth > innerWidth ? location.pathname : null";
            assert_eq!(self.browser.evaluate(overflow).await, Value::Null);
        }
    }
}
