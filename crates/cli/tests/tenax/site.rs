//! A home with a config, and the program started in it.

use std::path::PathBuf;
use std::process::{ExitStatus, Output, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;
use tenax_llm::fake::{Answer, Call, FakeProvider, KEY};
use tenax_testkit::soon;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStderr, Command};

pub const HTTP_TOKEN: &str = "a-token-for-tests";

pub struct Site {
    root: TempDir,
    pub provider: FakeProvider,
    pub config: Value,
}

pub fn verdict(done: bool, reason: &str) -> Answer {
    Answer::text(&json!({"done": done, "reason": reason}).to_string())
}

pub fn shell(command: &str) -> Answer {
    Answer::call("shell", json!({ "command": command }))
}

impl Site {
    /// `script` is asked as the models `agent` and `judge`.
    pub async fn new<F>(script: impl Fn(Call) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        let provider = FakeProvider::start(script).await;
        let config = json!({
            "model": {"provider": "custom", "base_url": provider.base_url(), "api_key": KEY, "default": "agent"},
            "auxiliary": {"goal_judge": {"model": "judge"}},
            "http": {"listen": "127.0.0.1:0", "token": HTTP_TOKEN},
            "tools": {"approvals": "never"},
        });
        let site = Self { root: tempfile::tempdir().unwrap(), provider, config };
        [site.home(), site.folder()].into_iter().for_each(|path| std::fs::create_dir(path).unwrap());
        site
    }

    /// With an agent that only greets.
    pub async fn polite() -> Self {
        Self::new(async |_| Answer::text("Hello.")).await
    }

    pub fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    /// Where the program is started.
    pub fn folder(&self) -> PathBuf {
        self.root.path().join("project")
    }

    pub fn write_config(&self) {
        std::fs::write(self.home().join("config.yaml"), format!("{:#}", self.config)).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.write_config();
        let mut command = Command::new(env!("CARGO_BIN_EXE_tenax"));
        command.args(arguments).current_dir(self.folder()).stdin(Stdio::null()).kill_on_drop(true);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.root.path()).env("TENAX_HOME", self.home());
        // The default is a port on which the developer's own Ollama may be.
        command.env("OLLAMA_HOST", self.provider.base_url());
        command
    }

    pub async fn run(&self, arguments: &[&str]) -> Output {
        soon("the program to end", self.command(arguments).output()).await.unwrap()
    }

    /// What it printed.
    pub async fn succeeds(&self, arguments: &[&str]) -> String {
        let Output { status, stdout, stderr } = self.run(arguments).await;
        let printed = String::from_utf8(stdout).unwrap();
        assert!(status.success(), "{printed}{}", String::from_utf8_lossy(&stderr));
        printed
    }

    /// All that it said.
    pub async fn fails(&self, arguments: &[&str]) -> String {
        let Output { status, stdout, stderr } = self.run(arguments).await;
        let said = String::from_utf8([stdout, stderr].concat()).unwrap();
        assert_eq!(status.code(), Some(1), "{said}");
        said
    }

    pub async fn serve(&self) -> Daemon {
        self.start("listening on").await
    }

    /// `tenax serve`, once it has logged `words` in the line with its address.
    pub async fn start(&self, words: &str) -> Daemon {
        let mut process = self.command(&["serve"]).stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(process.stderr.take().unwrap()).lines();
        let mut daemon = Daemon { process, lines, log: Vec::new(), url: String::new() };
        let line = daemon.logs(words).await;
        daemon.url = line[line.find("http://").unwrap()..].split([' ', '"']).next().unwrap().to_owned();
        daemon
    }
}

pub struct Daemon {
    process: Child,
    lines: Lines<BufReader<ChildStderr>>,
    pub log: Vec<String>,
    pub url: String,
}

impl Daemon {
    /// The line of its log that has `words`, once there is one.
    pub async fn logs(&mut self, words: &str) -> String {
        loop {
            if let Some(line) = self.log.iter().find(|line| line.contains(words)) {
                return line.clone();
            }
            let line = soon(words, self.lines.next_line()).await.unwrap();
            self.log.push(line.unwrap_or_else(|| panic!("it ended without {words:?}: {:#?}", self.log)));
        }
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.process.id().unwrap().cast_signed()).unwrap()
    }

    #[cfg(target_os = "linux")]
    pub fn footprint(&self) -> tenax_testkit::Footprint {
        tenax_testkit::Footprint::of(self.process.id().unwrap())
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    pub async fn end(mut self, signal: Signal) -> ExitStatus {
        self.signal(signal);
        soon("the daemon to end", self.process.wait()).await.unwrap()
    }
}

pub async fn get(url: String, token: Option<&str>) -> (u16, String) {
    let mut request =
        tenax_net::client(&url.parse().unwrap()).await.unwrap().get(url).header("connection", "close");
    if let Some(token) = token {
        request = request.bearer_auth(token);
    }
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}
