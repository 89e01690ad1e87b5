//! `tenax doctor`: tries each part for real, and gives each fault's cure.
//!
//! A daemon may be running, so no check takes a message, holds a lock or changes what that uses. A
//! check may renew a login, which the two share safely.

mod finding;
mod host;
mod mcp;
mod models;
mod platforms;
mod sandbox;
mod toolchains;

use std::pin::pin;
use std::process::ExitCode;

use anyhow::{Result, bail};
use futures::future::LocalBoxFuture;
use futures::stream::FuturesOrdered;
use futures::{FutureExt, StreamExt};
use tenax_config::{Home, Installation};
use tenax_core::text::counted;
use tenax_tools::ToolsConfig;
use tokio::signal::unix::SignalKind;

use self::finding::{Finding, Grade};
use crate::shutdown;

type Check<'a> = LocalBoxFuture<'a, Vec<Finding>>;

/// Runs all checks and prints their findings. The exit code is a failure if there is a fault, but not for
/// warnings.
pub async fn run(installation: Result<Installation>) -> Result<ExitCode> {
    let checks = match &installation {
        Ok(installation) => all_checks(installation),
        Err(error) => without_settings(error),
    };
    let (mut checks, mut grades) = (FuturesOrdered::from_iter(checks), Vec::new());
    let mut interrupted = pin!(shutdown::any_of([SignalKind::interrupt(), SignalKind::terminate()])?);
    while let Some(findings) = tokio::select! {
        findings = checks.next() => findings,
        // By returning, so that the trial sandbox is cleared away.
        () = &mut interrupted => bail!("the checks were broken off"),
    } {
        findings.iter().for_each(|finding| println!("{finding}"));
        grades.extend(findings.iter().map(|finding| finding.grade));
    }
    let count = |wanted| grades.iter().filter(|&&grade| grade == wanted).count() as u64;
    let (faults, warnings) = (count(Grade::Fault), count(Grade::Warning));
    println!("\n{}, {}.", counted(faults, "fault"), counted(warnings, "warning"));
    Ok(if faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Returns the checks. They run concurrently and are shown in this order, which has the slowest last.
fn all_checks(installation: &Installation) -> Vec<Check<'_>> {
    let Installation { home, config, variables } = installation;
    let (adapters, sandbox, servers) = match installation.tools() {
        Ok(tools) => (
            crate::adapters::wanted(installation, &tools),
            sandbox::check(&config.tools, home).boxed_local(),
            mcp::check(tools).boxed_local(),
        ),
        Err(error) => (
            config.platforms.adapters(variables, home.root()),
            finished(vec![Finding::fault("tools", format!("{error:#}"))]),
            finished(Vec::new()),
        ),
    };
    vec![
        finished(host::settings(installation)),
        host::database(installation).map(|finding| vec![finding]).boxed_local(),
        host::daemon(installation).boxed_local(),
        sandbox,
        platforms::check(adapters).boxed_local(),
        servers,
        models::check(installation).boxed_local(),
    ]
}

/// Returns the checks for when the settings can't be read. Only the sandbox is worth trying with its
/// defaults.
fn without_settings(error: &anyhow::Error) -> Vec<Check<'static>> {
    let untested =
        "the database, the platforms, the models and the tools' own settings; mend the config first";
    let findings =
        vec![Finding::fault("config", format!("{error:#}")), Finding::warning("not tested", untested)];
    let sandbox = Home::from_environment()
        .and_then(|home| home.create().map(|()| home))
        .map(|home| async move { sandbox::check(&ToolsConfig::default(), &home).await }.boxed_local());
    [finished(findings)].into_iter().chain(sandbox).collect()
}

fn finished(findings: Vec<Finding>) -> Check<'static> {
    std::future::ready(findings).boxed_local()
}
