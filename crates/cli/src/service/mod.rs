//! `tenax service`: has systemd or launchd keep `tenax serve` running, on this home.

mod launchd;
mod manager;
mod missing_variables;
mod spec;
mod systemd;

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use tenax_config::{Home, Installation};

use self::launchd::Launchd;
use self::manager::{MARK, Manager};
use self::spec::{Scope, ServiceSpec};
use self::systemd::Systemd;
use crate::daemon::Daemon;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write the service's file, and start it now and from now on; run it again to restart it
    Install {
        #[command(flatten)]
        target: Target,
        /// Only print the file
        #[arg(long)]
        print: bool,
    },
    /// Stop the service and remove its file; Tenax's home stays
    Uninstall {
        #[command(flatten)]
        target: Target,
    },
}

#[derive(clap::Args)]
pub struct Target {
    #[arg(long, value_enum, default_value = if cfg!(target_os = "macos") { "launchd" } else { "systemd" })]
    manager: ManagerName,
    /// A service of this user's; the default, except for root
    #[arg(long, conflicts_with = "system")]
    user: bool,
    /// A service of the whole machine
    #[arg(long)]
    system: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ManagerName {
    Systemd,
    Launchd,
}

pub async fn run(command: Command) -> Result<()> {
    let spec = ServiceSpec::of(&Home::from_environment()?)?;
    let (manager, only_print) = match command {
        Command::Install { target, print } => (target.manager(), print),
        // It reads no settings, since a mistake in them may be why the service has to go.
        Command::Uninstall { target } => return uninstall(&*target.manager(), &spec).await,
    };
    let installation = Installation::find()?;
    match only_print {
        true => print!("{}", manager.text(&spec)?),
        false => install(&*manager, &spec, &installation).await?,
    }
    missing_variables::warnings(&installation)?.iter().for_each(|warning| eprintln!("Warning: {warning}"));
    Ok(())
}

async fn install(manager: &dyn Manager, spec: &ServiceSpec, installation: &Installation) -> Result<()> {
    let (file, text) = (manager.file()?, manager.text(spec)?);
    let is_update = is_installed(manager, spec, &file)?;
    let elsewhere =
        "Where there is none, as in a container, have whatever starts programs there run `tenax serve`";
    manager
        .probe()
        .run()
        .await
        .map_err(|error| anyhow!("the service manager can't be reached: {error}. {elsewhere}"))?;
    let has_rival = !is_update && Daemon::find(installation).await?.is_some();

    installation.home.create()?;
    let written = file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&file, text));
    written.map_err(|cause| {
        anyhow!("{} can't be written: {cause}. Add --print, and put the text there as root", file.display())
    })?;
    println!("Wrote {}.", file.display());
    for call in manager.start(&file) {
        call.run().await?;
    }
    println!("The service is started. `tenax status` shows how it is doing.\n{}", manager.advice(spec));
    if has_rival {
        eprintln!("Warning: another daemon is running on this home. Stop it, and the service takes over.");
    }
    Ok(())
}

async fn uninstall(manager: &dyn Manager, spec: &ServiceSpec) -> Result<()> {
    let file = manager.file()?;
    if !is_installed(manager, spec, &file)? {
        println!("There is no {}, so there is nothing to remove.", file.display());
        return Ok(());
    }
    for call in manager.stop() {
        call.run().await?;
    }
    fs::remove_file(&file).with_context(|| format!("{} can't be removed", file.display()))?;
    println!("Stopped the service and removed {}. All in {} stays.", file.display(), spec.home);
    Ok(())
}

/// Returns whether the service is installed. A file that somebody else wrote, or that serves another home, is
/// an error.
fn is_installed(manager: &dyn Manager, spec: &ServiceSpec, file: &Path) -> Result<bool> {
    let (text, file) = match fs::read_to_string(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        read => (read.with_context(|| format!("{} can't be read", file.display()))?, file.display()),
    };
    ensure!(
        text.contains(MARK),
        "{file} was not written by this command, so it is left alone. Move it away first"
    );
    ensure!(
        text.contains(&manager.variable("TENAX_HOME", &spec.home)),
        "{file} serves another home. Run `tenax service uninstall` with that TENAX_HOME first, or add --print \
         and save the text under another name"
    );
    Ok(true)
}

impl Target {
    fn manager(&self) -> Box<dyn Manager> {
        let is_system = self.system || !self.user && rustix::process::getuid().is_root();
        let scope = if is_system { Scope::System } else { Scope::User };
        match self.manager {
            ManagerName::Systemd => Box::new(Systemd(scope)),
            ManagerName::Launchd => Box::new(Launchd(scope)),
        }
    }
}
