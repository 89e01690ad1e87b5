//! Headless Chromium or Firefox, driven through WebDriver as a person would use it.

use std::process::Stdio;

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};
use tempfile::TempDir;
use tenax_testkit::soon;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

/// WebDriver's code for the key.
pub const ENTER: char = '\u{E007}';
/// How long the driver waits for an element. Only a failing test waits it out.
const PATIENCE_MILLISECONDS: u32 = 40_000;
const MOST_CLICKS: u32 = 50;
const FLAGS: [&str; 8] = [
    "--headless",
    "--window-size=1280,900",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/// A script for every page. It keeps the last click, and notes when each button first appeared.
const WITNESS: &str = "
    addEventListener('click', (click) => window.lastClick = click, true);
    new MutationObserver(() => {
        for (const button of document.querySelectorAll('button')) button.appearedAt ??= Date.now();
    }).observe(document, {subtree: true, childList: true});";

/// Marks the page until a click gets past its guard. Unlike `WITNESS`, it works in Firefox too.
const MARK_UNTIL_CLICKED: &str = "void (document.head.dataset.unclicked = 'true',
    document.addEventListener('click', () => delete document.head.dataset.unclicked, true))";

/// A point in the window, in CSS pixels.
pub type Spot = (f64, f64);

#[derive(Clone, Copy)]
pub enum Device {
    Mouse,
    Finger,
}

pub struct Browser {
    driver: Child,
    url: String,
    profile: TempDir,
}

impl Browser {
    pub async fn start() -> Self {
        let mut browser = Self::drive("chromedriver", "successfully on port ").await;
        let mut flags = FLAGS.map(str::to_owned).to_vec();
        flags.push(format!("--user-data-dir={}", browser.profile.path().display()));
        // Chromium's sandbox refuses to start as root.
        flags.extend(geteuid().is_root().then(|| "--no-sandbox".to_owned()));
        let options = json!({"args": flags, "prefs": {"download.default_directory": browser.profile.path()}});
        browser
            .begin(json!({"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "SEVERE"}}))
            .await;
        browser.run_before_each_page(WITNESS).await;
        browser
    }

    /// Starts Firefox, which has none of the methods that need Chromium's own protocol.
    pub async fn firefox() -> Self {
        let mut browser = Self::drive("geckodriver", "Listening on 127.0.0.1:").await;
        let prefs = json!({"network.dns.disabled": true, "network.proxy.type": 0});
        browser.begin(json!({"moz:firefoxOptions": {"args": ["-headless"], "prefs": prefs}})).await;
        browser
    }

    /// Starts a driver, which prints its port after `words`.
    async fn drive(program: &str, words: &str) -> Self {
        let (profile, mut command) = (tempfile::tempdir().unwrap(), Command::new(program));
        // Chromium refuses to download into the home itself.
        let home = profile.path().join("home");
        std::fs::create_dir(&home).unwrap();
        command.arg("--port=0").env("TMPDIR", profile.path()).env("HOME", home);
        let mut driver =
            command.process_group(0).stdout(Stdio::piped()).spawn().expect("the driver is on PATH");
        let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines();
        let port = loop {
            let line = soon(program, lines.next_line()).await.unwrap().expect("the driver names its port");
            if let Some((_, port)) = line.split_once(words) {
                break port.trim_end_matches('.').to_owned();
            }
        };
        tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });
        Self { driver, url: format!("http://127.0.0.1:{port}/session"), profile }
    }

    async fn begin(&mut self, mut capabilities: Value) {
        capabilities["timeouts"] =
            json!({"implicit": PATIENCE_MILLISECONDS, "script": PATIENCE_MILLISECONDS});
        let session = self.ask("", json!({"capabilities": {"alwaysMatch": capabilities}})).await;
        self.url = format!("{}/{}", self.url, session["sessionId"].as_str().unwrap());
    }

    /// Waits until the script `condition` is true.
    pub async fn until(&self, condition: &str) {
        let wait = format!(
            "return new Promise((end) => {{ const look = () => ({condition}) ? end() : setTimeout(look, 30); look(); }})"
        );
        if let Err(fault) = self.send("/execute/sync", json!({"script": wait, "args": []})).await {
            panic!("{condition}: {fault}\nThe page has: {}", self.evaluate("document.body.innerText").await);
        }
    }

    /// Returns the text of each element that the selector matches.
    pub async fn texts(&self, selector: &str) -> Vec<String> {
        let texts =
            format!("[...document.querySelectorAll('{selector}')].map((it) => it.textContent.trim())");
        serde_json::from_value(self.evaluate(&texts).await).unwrap()
    }

    /// Makes the window `width` pixels wide, in the colour scheme `light` or `dark`.
    pub async fn look(&self, width: u32, scheme: &str) {
        let metrics = json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        self.cdp("Emulation.setDeviceMetricsOverride", metrics).await;
        self.cdp(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        )
        .await;
    }

    pub async fn open(&self, url: &str) {
        self.ask("/url", json!({ "url": url })).await;
    }

    /// Presses the browser's own `back` or `refresh`.
    pub async fn go(&self, button: &str) {
        self.ask(&format!("/{button}"), json!({})).await;
    }

    /// Opens `url` in a new tab, and returns the id of the tab that was left.
    pub async fn open_tab(&self, url: &str) -> Value {
        let left = self.cdp("Target.getTargetInfo", json!({})).await["targetInfo"]["targetId"].take();
        self.switch_to(&self.ask("/window/new", json!({})).await["handle"]).await;
        self.open(url).await;
        left
    }

    pub async fn switch_to(&self, tab: &Value) {
        self.ask("/window", json!({ "handle": tab })).await;
    }

    /// Waits until the page has `words`.
    pub async fn sees(&self, words: &str) {
        self.find("xpath", &format!("//body[contains(normalize-space(), '{words}')]")).await;
    }

    /// Waits for the button or link to settle, and presses it.
    pub async fn press(&self, label: &str) {
        self.click(&format!(
            "(//button | //a | //summary)[normalize-space() = '{label}' or @aria-label = '{label}']"
        ))
        .await;
    }

    /// Says yes to the question that is open.
    pub async fn agree(&self) {
        self.click("//dialog[@open]//button[@id = 'agree']").await;
    }

    /// Clicks a control, and again if it changed just then, as a person would.
    pub async fn click(&self, xpath: &str) {
        for _ in 0..MOST_CLICKS {
            let control = self.find("xpath", &format!("{xpath}[not(@aria-disabled)]")).await;
            self.evaluate(MARK_UNTIL_CLICKED).await;
            match self.send(&format!("/element/{control}/click"), json!({})).await {
                Ok(_) if self.evaluate("'unclicked' in document.head.dataset").await == false => return,
                Ok(_) => {}
                // A bar that stays in view covers it, so a person would scroll on.
                Err(fault) if fault.to_string().contains("not clickable") => {
                    let found = format!("document.evaluate({}, document).iterateNext()", json!(xpath));
                    self.evaluate(&format!("void {found}?.scrollIntoView({{block: 'center'}})")).await;
                }
                Err(fault) => assert!(fault.to_string().contains("stale"), "{fault}"),
            }
        }
        panic!("{xpath} never took a click");
    }

    /// Returns whether the page refused the last click, whichever device made it.
    pub async fn was_refused(&self) -> bool {
        self.evaluate("window.lastClick?.defaultPrevented").await == true
    }

    /// Waits for a control to settle, and returns its middle.
    pub async fn aim_at(&self, selector: &str) -> Spot {
        let settled = format!(
            "const it = document.querySelector('{selector}'), box = it.getBoundingClientRect();
            return it.ariaDisabled ? null : [box.x + box.width / 2, box.y + box.height / 2]"
        );
        loop {
            self.has(&format!("{selector}:not([aria-disabled])")).await;
            if let Ok(spot) =
                serde_json::from_value(self.evaluate(&format!("(() => {{ {settled} }})()")).await)
            {
                return spot;
            }
        }
    }

    /// Waits for a button, and returns when it appeared, in milliseconds since 1970.
    pub async fn appearance_of(&self, selector: &str) -> f64 {
        self.has(selector).await;
        self.evaluate(&format!("document.querySelector('{selector}').appearedAt")).await.as_f64().unwrap()
    }

    /// Holds `performance.now()` still, so that whatever appears from now on stays new to a script.
    pub async fn stop_the_clock(&self) {
        self.evaluate("void (performance.now = ((now) => () => now)(performance.now()))").await;
    }

    pub async fn point_at(&self, (x, y): Spot) {
        self.cdp("Input.dispatchMouseEvent", json!({"type": "mouseMoved", "x": x, "y": y})).await;
    }

    /// Presses a spot, as click number `count` of a series. A `time` backdates the press, so that a
    /// test does not depend on the speed of the machine.
    pub async fn tap(&self, device: Device, (x, y): Spot, count: u8, time: Option<f64>) {
        let (command, steps) = match device {
            Device::Mouse => (
                "Input.dispatchMouseEvent",
                ["mousePressed", "mouseReleased"]
                    .map(|step| json!({"type": step, "x": x, "y": y, "button": "left", "clickCount": count})),
            ),
            Device::Finger => (
                "Input.dispatchTouchEvent",
                [
                    json!({"type": "touchStart", "touchPoints": [{"x": x, "y": y}]}),
                    json!({"type": "touchEnd", "touchPoints": []}),
                ],
            ),
        };
        self.input(command, steps, time).await;
    }

    /// Focuses a control and presses Enter or Space, perhaps as a held key's repeat, and perhaps backdated.
    pub async fn strike(&self, selector: &str, key: &str, repeats: bool, time: Option<f64>) {
        self.evaluate(&format!("document.querySelector('{selector}').focus()")).await;
        let (text, code) = if key == "Enter" { ("\r", 13) } else { (" ", 32) };
        let step = |step| json!({"type": step, "key": key, "text": text, "windowsVirtualKeyCode": code, "autoRepeat": repeats});
        self.input("Input.dispatchKeyEvent", ["keyDown", "keyUp"].map(step), time).await;
    }

    async fn input(&self, command: &str, steps: [Value; 2], time: Option<f64>) {
        self.evaluate("window.lastClick = null").await;
        for mut step in steps {
            if let Some(milliseconds) = time {
                step["timestamp"] = (milliseconds / 1000.0).into();
            }
            self.cdp(command, step).await;
        }
    }

    /// Waits for a download to finish, and returns its text.
    pub async fn downloaded(&self, name: &str) -> String {
        let read = async {
            loop {
                match tokio::fs::read_to_string(self.profile.path().join(name)).await {
                    Ok(text) if !text.is_empty() => return text,
                    _ => self.evaluate("new Promise(requestAnimationFrame)").await,
                };
            }
        };
        soon("a download", read).await
    }

    pub async fn type_into(&self, selector: &str, keys: &str) {
        let field = self.has(selector).await;
        self.ask(&format!("/element/{field}/value"), json!({ "text": keys })).await;
    }

    /// Waits until the CSS selector matches, and gives the driver's id for the element.
    pub async fn has(&self, selector: &str) -> String {
        self.find("css selector", selector).await
    }

    pub async fn evaluate(&self, expression: &str) -> Value {
        self.ask("/execute/sync", json!({"script": format!("return {expression}"), "args": []})).await
    }

    pub async fn run_before_each_page(&self, source: &str) {
        self.cdp("Page.addScriptToEvaluateOnNewDocument", json!({ "source": source })).await;
    }

    /// The console's errors since the last call: exceptions, failed requests and breaches of policy.
    pub async fn errors(&self) -> Value {
        self.ask("/se/log", json!({"type": "browser"})).await
    }

    pub async fn cdp(&self, command: &str, parameters: Value) -> Value {
        self.ask("/goog/cdp/execute", json!({"cmd": command, "params": parameters})).await
    }

    async fn find(&self, using: &str, value: &str) -> String {
        match self.send("/element", json!({"using": using, "value": value})).await {
            Ok(found) => found.as_object().unwrap().values().next().unwrap().as_str().unwrap().to_owned(),
            Err(fault) => panic!("{fault}\nThe page has: {}", self.evaluate("document.body.innerText").await),
        }
    }

    async fn ask(&self, path: &str, body: Value) -> Value {
        self.send(path, body).await.unwrap()
    }

    async fn send(&self, path: &str, body: Value) -> Result<Value, Value> {
        let client = tenax_net::client(&self.url.parse().unwrap()).await.unwrap();
        let request = client.post(format!("{}{path}", self.url)).header("connection", "close");
        let response = request.json(&body).send().await.unwrap();
        let succeeded = response.status().is_success();
        let mut value = response.json::<Value>().await.unwrap()["value"].take();
        if succeeded { Ok(value) } else { Err(value["message"].take()) }
    }
}

impl Drop for Browser {
    /// The whole group, since Chromium would outlive its driver.
    fn drop(&mut self) {
        if let Some(group) = self.driver.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            kill_process_group(group, Signal::KILL).ok();
        }
    }
}
