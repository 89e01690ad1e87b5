//! Checks that git and the toolchains on `PATH` can do a small real job inside the sandbox.

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use futures::future::join_all;
use tenax_core::text::headline;
use tenax_tools::SandboxProbe;
use tokio::process::Command;
use tokio::time::timeout;

use super::{Finding, Grade};

const TIMEOUT: Duration = Duration::from_secs(60);

/// A script that makes a git commit. It uses an identity of its own, since the user's is checked separately.
const GIT: &str = "git --version && git init -q && git -c user.name=Tenax -c user.email=tenax@localhost \
                   -c commit.gpgsign=false commit -q --allow-empty -m probe";
const GIT_IDENTITY: &str = "git -c user.useConfigOnly=true var GIT_AUTHOR_IDENT";

/// The programs to try, each with a script that prints its version first. None of the scripts needs the
/// network.
const TOOLCHAINS: &[(&str, &str)] = &[
    ("cc", "cc --version && echo 'int main(void) { return 0; }' >a.c && cc a.c && ./a.out"),
    ("make", "make --version"),
    ("cargo", "cargo --version && cargo init -q --vcs none --name probe && cargo run -q --offline"),
    ("python3", "python3 --version && python3 -c 'import json, ssl, venv'"),
    ("uv", "uv --version"),
    ("node", "node --version && node -e 'require(\"fs\")'"),
    ("npm", "npm --version"),
    ("bun", "bun --version"),
    ("deno", "deno --version"),
    ("go", "go version && go list fmt"),
    ("java", "java -version"),
    ("ruby", "ruby --version && ruby -rjson -e ''"),
    ("php", "php --version"),
    ("dotnet", "dotnet --version"),
];

pub async fn check(probe: &SandboxProbe) -> Vec<Finding> {
    let others =
        join_all(TOOLCHAINS.iter().map(|&(program, script)| check_toolchain(probe, program, script)));
    let (git, others) = tokio::join!(git(probe), others);
    git.into_iter().chain(others.into_iter().flatten()).collect()
}

async fn git(probe: &SandboxProbe) -> Vec<Finding> {
    match check_toolchain(probe, "git", GIT).await {
        None => {
            vec![Finding::warning("git", "it is not on PATH; install it, if the agent is to work on code")]
        }
        Some(git) if git.grade == Grade::Ok => vec![git, identity(probe).await],
        Some(git) => vec![git],
    }
}

async fn identity(probe: &SandboxProbe) -> Finding {
    match probe.run(&in_empty_folder(GIT_IDENTITY), TIMEOUT).await {
        Ok(author) => Finding::ok("git identity", author.split_inclusive('>').next().unwrap_or_default()),
        Err(_) => Finding::warning(
            "git identity",
            "there is none, so the agent's commits may fail; run `git config --global user.name NAME` and \
             `git config --global user.email ADDRESS`, and run `tenax reload`",
        ),
    }
}

/// Runs a toolchain's script in the sandbox, or returns `None` if the program is not installed. A program
/// that is broken outside the sandbox too is no fault.
async fn check_toolchain(probe: &SandboxProbe, program: &str, script: &str) -> Option<Finding> {
    let file = on_path(program)?;
    let (file, script) = (file.display(), in_empty_folder(script));
    Some(match probe.run(&script, TIMEOUT).await.map_err(|cause| headline(&cause, 400)) {
        Ok(output) => Finding::ok(program, output.lines().next().unwrap_or_default()),
        Err(cause) if works_outside(&script).await => Finding::fault(
            program,
            format!(
                "{file} works outside the sandbox but not inside ({cause}); add the folder that it is installed \
                 in to tools.read_paths, and any variable that it needs to tools.env"
            ),
        ),
        Err(cause) => Finding::warning(
            program,
            format!("{file} fails outside the sandbox too ({cause}); mend it, if the agent is to use it"),
        ),
    })
}

fn in_empty_folder(script: &str) -> String {
    format!(r#"folder=$(mktemp -d) && cd "$folder" && ({script}); status=$?; rm -rf "$folder"; exit $status"#)
}

fn on_path(program: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    std::env::split_paths(&path)
        .map(|folder| folder.join(program))
        .find(|file| file.is_absolute() && file.is_file())
}

async fn works_outside(script: &str) -> bool {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", script]).stdin(Stdio::null()).kill_on_drop(true);
    matches!(timeout(TIMEOUT, shell.output()).await, Ok(Ok(output)) if output.status.success())
}
