//! Measures what the sandbox costs: `cargo bench -p tenax-sandbox`.

use std::error::Error;
use std::time::{Duration, Instant};

use tenax_core::ids::{PersonId, SessionId};
use tenax_core::principal::Principal;
use tenax_core::terms::Workspace;
use tenax_sandbox::command::{self, Ending, ShellState};
use tenax_sandbox::{Sandbox, SandboxConfig};

/// The scripts that are timed, each with its name and the number of runs.
const SCRIPTS: [(&str, usize, &str); 3] = [
    ("`true`", 300, "true"),
    ("opening a file 10,000 times", 9, "for ((i = 0; i < 10000; i++)); do : </etc/passwd; done"),
    (
        "1,000 connections to its own server",
        9,
        "python3 -c 'from socket import *
s = create_server((\"127.0.0.1\", 0))
for _ in range(1000): create_connection(s.getsockname()), s.accept()'",
    ),
];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let home = tempfile::tempdir_in("/var/tmp")?;
    let owner = Sandbox::new(&SandboxConfig::default(), home.path())?;
    let member = Principal::Member(PersonId::new("chat", "1"));
    let member = owner.for_session(SessionId(1), &member, &Workspace::Shared)?;
    for (who, sandbox) in [("owner", owner), ("member", member)] {
        for (name, runs, script) in SCRIPTS {
            println!("{who}, {name}: {:.1?}", median_time(&sandbox, script, runs).await?);
        }
    }
    Ok(())
}

async fn median_time(sandbox: &Sandbox, script: &str, runs: usize) -> std::io::Result<Duration> {
    let mut times = Vec::new();
    for _ in 0..runs {
        let began = Instant::now();
        let outcome = command::run(sandbox, &ShellState::default(), script, Duration::from_secs(60)).await?;
        times.push(began.elapsed());
        assert_eq!(outcome.ending, Ending::SUCCESS, "{}", outcome.output);
    }
    times.sort();
    Ok(times[runs / 2])
}
