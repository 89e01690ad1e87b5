//! `tenax service`, with stand-ins for `systemctl` and `launchctl`. Only user services are installed,
//! which keeps every file in the test's own folder.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::{Value, json};
use tenax_testkit::soon;
use tokio::process::Command;

use crate::site::Site;

const AWKWARD: &str = r#"a "b" 100%h $HOME \ <&>"#;
const SYSTEMD: [&str; 3] = ["--user", "--manager", "systemd"];
const LAUNCHD: [&str; 3] = ["--user", "--manager", "launchd"];

struct Machine(Site);

struct Outcome {
    succeeded: bool,
    printed: String,
    complaints: String,
}

impl Machine {
    async fn new() -> Self {
        let machine = Self(Site::polite().await);
        machine.managers_do(r#"echo "$*" >>"$HOME/calls""#);
        machine
    }

    fn managers_do(&self, script: &str) {
        for program in ["systemctl", "launchctl"].map(|name| self.0.folder().join(name)) {
            fs::write(&program, format!("#!/bin/sh\n{script}\n")).unwrap();
            fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }

    /// Below the user's home.
    fn path(&self, path: &str) -> PathBuf {
        self.0.home().parent().unwrap().canonicalize().unwrap().join(path)
    }

    fn unit(&self) -> PathBuf {
        self.path(".config/systemd/user/tenax.service")
    }

    fn calls(&self) -> String {
        fs::read_to_string(self.path("calls")).unwrap_or_default()
    }

    async fn run(&self, verb: &[&str], target: [&str; 3], variables: &[(&str, &str)]) -> Outcome {
        let mut command = self.0.command(&[&["service"], verb, &target].concat());
        command.env("PATH", self.0.folder()).env_remove("OLLAMA_HOST").envs(variables.iter().copied());
        let output = soon("the program to end", command.output()).await.unwrap();
        let [printed, complaints] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Outcome { succeeded: output.status.success(), printed, complaints }
    }

    /// The file for a home with an awkward name, and that home.
    async fn print_awkward(&self, target: [&str; 3]) -> (String, String) {
        let home = self.path(AWKWARD).to_str().unwrap().to_owned();
        (self.run(&["install", "--print"], target, &[("TENAX_HOME", &home)]).await.printed, home)
    }
}

#[tokio::test]
async fn a_unit_is_installed_started_and_removed() {
    let mut machine = Machine::new().await;
    let printed = machine.run(&["install", "--print"], SYSTEMD, &[]).await.printed;
    assert!(!machine.unit().exists() && machine.calls().is_empty());

    let Outcome { succeeded, printed: said, complaints } = machine.run(&["install"], SYSTEMD, &[]).await;
    assert!(succeeded && said.contains("enable-linger") && complaints.is_empty(), "{said}{complaints}");
    assert_eq!(fs::read_to_string(machine.unit()).unwrap(), printed);
    assert!(
        printed.contains(&format!("Environment=\"PATH={}\"\n", machine.0.folder().display())),
        "{printed}"
    );
    assert!(
        machine
            .calls()
            .ends_with("--user daemon-reload\n--user enable tenax.service\n--user restart tenax.service\n")
    );
    assert!(machine.run(&["install"], SYSTEMD, &[]).await.succeeded);

    machine.0.config["no_such_key"] = true.into();
    assert!(machine.run(&["uninstall"], SYSTEMD, &[]).await.succeeded);
    assert!(!machine.unit().exists() && machine.calls().ends_with("--user disable --now tenax.service\n"));
    assert!(machine.run(&["uninstall"], SYSTEMD, &[]).await.printed.contains("nothing to remove"));
}

#[tokio::test]
async fn a_launch_agent_is_installed_though_none_was_loaded_and_is_removed() {
    let machine = Machine::new().await;
    machine.managers_do(r#"echo "$*" >>"$HOME/calls"; [ "$1" != bootout ]"#);
    let plist = machine.path("Library/LaunchAgents/local.tenax.plist");
    assert!(machine.run(&["install"], LAUNCHD, &[]).await.succeeded && plist.exists());
    let calls = machine.calls();
    let verbs: Vec<_> = calls.lines().map(|call| call.split_once(" gui/").unwrap().0).collect();
    assert_eq!(verbs, ["print", "bootout", "enable", "bootstrap"]);
    assert!(machine.run(&["uninstall"], LAUNCHD, &[]).await.succeeded && !plist.exists());
}

#[tokio::test]
async fn without_a_manager_nothing_is_written() {
    let machine = Machine::new().await;
    machine.managers_do("echo Failed to connect to bus >&2; exit 1");
    let Outcome { succeeded, complaints, .. } = machine.run(&["install"], SYSTEMD, &[]).await;
    assert!(
        !succeeded && complaints.contains("Failed to connect to bus") && !machine.unit().exists(),
        "{complaints}"
    );
}

#[tokio::test]
async fn a_unit_of_another_home_or_another_author_is_left_alone() {
    let machine = Machine::new().await;
    machine.run(&["install"], SYSTEMD, &[("TENAX_HOME", machine.path("other").to_str().unwrap())]).await;
    let of_another_home = fs::read_to_string(machine.unit()).unwrap();
    for (text, cause) in
        [(of_another_home.as_str(), "another home"), ("[Service]\n", "not written by this command")]
    {
        fs::write(machine.unit(), text).unwrap();
        for verb in ["install", "uninstall"] {
            let Outcome { succeeded, complaints, .. } = machine.run(&[verb], SYSTEMD, &[]).await;
            assert!(!succeeded && complaints.contains(cause), "{complaints}");
            assert_eq!(fs::read_to_string(machine.unit()).unwrap(), text);
        }
    }
}

#[tokio::test]
async fn keys_that_only_the_shell_has_are_named_and_never_copied() {
    let mut machine = Machine::new().await;
    machine.0.config["http"]["token"] = json!("${MY_TOKEN}");
    fs::write(machine.0.home().join(".env"), "GEMINI_API_KEY=hush\n").unwrap();
    let names = ["OPENAI_API_KEY", "TELEGRAM_BOT_TOKEN", "MY_TOKEN", "GEMINI_API_KEY", "UNRELATED"];
    let Outcome { printed, complaints, .. } =
        machine.run(&["install", "--print"], SYSTEMD, &names.map(|name| (name, "hush"))).await;
    assert_eq!(names.map(|name| complaints.contains(name)), [true, true, true, false, false], "{complaints}");
    assert!(!printed.contains("hush") && !complaints.contains("hush"));
}

#[tokio::test]
async fn a_value_can_not_add_a_line_to_the_unit() {
    let outcome = Machine::new().await.run(&["install", "--print"], SYSTEMD, &[("LANG", "C\nUser=x")]).await;
    assert!(!outcome.succeeded && outcome.complaints.contains("LANG has a control character"));
}

#[tokio::test]
#[ignore = "needs systemd-analyze"]
async fn systemd_reads_the_unit_as_it_was_meant() {
    let machine = Machine::new().await;
    for scope in ["--user", "--system"] {
        let (unit, home) = machine.print_awkward([scope, "--manager", "systemd"]).await;
        let file = machine.path("tenax.service");
        fs::write(&file, unit).unwrap();
        let verify = || {
            let mut command = Command::new("systemd-analyze");
            command.arg("verify").arg(&file);
            command
        };
        let output = verify().output().await.unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        let understood = verify().env("SYSTEMD_LOG_LEVEL", "debug").output().await.unwrap().stdout;
        assert!(String::from_utf8_lossy(&understood).contains(&format!("Environment: TENAX_HOME={home}\n")));
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn the_property_list_reads_as_it_was_meant() {
    let machine = Machine::new().await;
    let (plist, home) = machine.print_awkward(LAUNCHD).await;
    let to_json = "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.argv[1].encode())))";
    let output = Command::new("python3").args(["-c", to_json, &plist]).output().await.unwrap();
    let read: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(read["EnvironmentVariables"]["TENAX_HOME"], home);
    let program = fs::canonicalize(env!("CARGO_BIN_EXE_tenax")).unwrap();
    assert_eq!(read["ProgramArguments"], json!([program, "serve"]));
}
