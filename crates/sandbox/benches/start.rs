//! Measures what the sandbox costs: `cargo bench -p tenax-sandbox`.

use std::error::Error;
use std::time::{Duration, Instant};

use tenax_core::ids::{PersonId, SessionId};
use tenax_core::principal::Principal;
use tenax_core::terms::Workspace;
use tenax_sandbox::command::{self, Ending, ShellState};
use tenax_sandbox::{Sandbox, SandboxConfig};

const RUNS: usize = 300;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let home = tempfile::tempdir_in("/var/tmp")?;
    let owner = Sandbox::new(&SandboxConfig::default(), home.path())?;
    let member = Principal::Member(PersonId::new("chat", "1"));
    let member = owner.for_session(SessionId(1), &member, &Workspace::Shared)?;
    for (who, sandbox) in [("an owner", owner), ("a member", member)] {
        let mut times = Vec::new();
        for _ in 0..RUNS {
            let began = Instant::now();
            let outcome =
                command::run(&sandbox, &ShellState::default(), "true", Duration::from_secs(60)).await?;
            times.push(began.elapsed());
            assert_eq!(outcome.ending, Ending::SUCCESS);
        }
        times.sort();
        println!(
            "`true` for {who}: median {:.1?}, 95th percentile {:.1?}",
            times[RUNS / 2],
            times[RUNS * 95 / 100]
        );
    }
    Ok(())
}
