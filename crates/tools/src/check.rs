//! A goal's checks, which run as the agent's own commands do, but in a fresh shell: no `cd` or
//! `export` of the agent's can change what they test.

use std::time::{Duration, Instant};

use tenax_core::goal::CheckResult;
use tenax_core::text::tail;
use tenax_sandbox::Sandbox;
use tenax_sandbox::command::{self, Ending, ShellState};

/// The most that is kept of a check's output. It is enough for a failed test and its summary.
const OUTPUT_BYTES: usize = 3000;

/// Runs one check. A check that can't even start has failed. Dropping the future ends it.
pub async fn run(sandbox: &Sandbox, command: &str, limit: Duration) -> CheckResult {
    let began = Instant::now();
    let (passed, ending, output) = match command::run(sandbox, &ShellState::default(), command, limit).await {
        Ok(outcome) => {
            let passed = outcome.ending == Ending::SUCCESS;
            let mut lines = vec![tail(outcome.output.trim_end(), OUTPUT_BYTES).to_owned()];
            lines.extend(if passed { Vec::new() } else { sandbox.denial_hints(&outcome) });
            (passed, outcome.ending.to_string(), lines.join("\n"))
        }
        Err(cause) => (false, format!("it could not be run: {cause}"), String::new()),
    };
    CheckResult { command: command.to_owned(), passed, ending, took: began.elapsed(), output }
}
