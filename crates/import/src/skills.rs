//! `SOUL.md` and the skills, which Tenax keeps just as Hermes does.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tenax_config::write_private;

use crate::hermes::{Hermes, names_in};
use crate::report::{Kind, Report};
use crate::target::{Target, checksum};

const SOUL: &str = "SOUL.md";
/// The checksum of the `SOUL.md` that Hermes 0.19 writes by itself, which would have Tenax call itself
/// Hermes.
const STOCK_SOUL: u32 = 0x9442_0ba6;
const SKILLS: &str = "skills";
const SKILL: &str = "SKILL.md";
/// The number of folder levels in which Tenax looks for a skill.
const MAX_SKILL_DEPTH: usize = 3;
const ALREADY_SET: &str = "Tenax has its own";

pub fn import(hermes: &Hermes, target: &Target, report: &mut Report) {
    let soul = import_soul(hermes, target, report);
    report.or_skip(Kind::Files, SOUL, soul);
    let found = Skills { hermes, target, report }.search(Path::new(SKILLS), 0);
    report.or_skip(Kind::Files, SKILLS, found);
}

fn import_soul(hermes: &Hermes, target: &Target, report: &mut Report) -> Result<()> {
    let (soul, home) = (hermes.read(SOUL)?, target.installation.home.root());
    if soul.trim().is_empty() {
        return Ok(());
    }
    ensure!(checksum(soul.trim()) != STOCK_SOUL, "it is the one that comes with Hermes");
    if let Some(ours) = named(SOUL, &names_in(home)?) {
        ensure!(fs::read_to_string(home.join(ours)).is_ok_and(|ours| ours == soul), ALREADY_SET);
        report.count_existing(Kind::Files);
        return Ok(());
    }
    if !target.is_dry_run {
        write_private(&home.join(SOUL), &soul)?;
    }
    report.count_new(Kind::Files, 1);
    Ok(())
}

/// Finds a name in any letter case.
fn named<'a>(wanted: &str, names: &'a [String]) -> Option<&'a String> {
    names.iter().find(|name| name.eq_ignore_ascii_case(wanted))
}

/// The importer of skills. The paths that it takes are relative, and the same in both homes.
struct Skills<'a> {
    hermes: &'a Hermes,
    target: &'a Target,
    report: &'a mut Report,
}

impl Skills<'_> {
    fn search(&mut self, folder: &Path, depth: usize) -> Result<()> {
        let names = names_in(&self.hermes.root().join(folder))?;
        if let Some(file) = named(SKILL, &names).filter(|_| depth > 0) {
            return self.import_skill(folder, file);
        }
        ensure!(depth < MAX_SKILL_DEPTH, "Tenax looks for skills only {MAX_SKILL_DEPTH} folders deep");
        for name in names {
            let path = folder.join(&name);
            if name.starts_with('.') || !self.hermes.root().join(&path).is_dir() {
                self.report.skip(Kind::Files, path.display(), "it is no skill");
                continue;
            }
            let searched = self.search(&path, depth + 1);
            self.report.or_skip(Kind::Skills, path.display(), searched);
        }
        Ok(())
    }

    fn import_skill(&mut self, skill: &Path, file: &str) -> Result<()> {
        let home = self.target.installation.home.root();
        let (theirs, ours) = (self.hermes.root().join(skill).canonicalize()?, home.join(skill));
        ensure!(theirs.join(file).is_file(), "its {SKILL} is no file");
        if ours.symlink_metadata().is_ok() {
            ensure!(fs::read(ours.join(file)).ok() == Some(fs::read(theirs.join(file))?), ALREADY_SET);
            self.report.count_existing(Kind::Skills);
            return Ok(());
        }
        // It is put together aside, so that a skill is there whole or not at all.
        let aside = if self.target.is_dry_run { self.target.scratch.root() } else { home };
        let staging = tempfile::Builder::new().prefix(".import").tempdir_in(aside)?;
        let copy = staging.path().join(SKILLS);
        self.copy(skill, &theirs, &copy).context("it can't be copied")?;
        if !self.target.is_dry_run {
            let place = || {
                fs::create_dir_all(ours.parent().unwrap_or(home))?;
                tenax_disk::sync_file_system(home)?;
                fs::rename(copy, &ours)?;
                tenax_disk::sync_parent(&ours)
            };
            place().context("it can't be written")?;
        }
        self.report.count_new(Kind::Skills, 1);
        Ok(())
    }

    /// Copies a folder of a skill. Commands may read what a link in a skill leads to, so no link may lead out
    /// of `root`.
    fn copy(&mut self, folder: &Path, root: &Path, copy: &Path) -> Result<()> {
        fs::create_dir(copy)?;
        for entry in fs::read_dir(self.hermes.root().join(folder))? {
            let entry = entry?;
            let (name, path, kind) = (entry.file_name(), entry.path(), entry.file_type()?);
            let stays_within = |link: &Path| {
                link.is_relative() && path.canonicalize().is_ok_and(|real| real.starts_with(root))
            };
            if kind.is_dir() {
                self.copy(&folder.join(&name), root, &copy.join(&name))?;
            } else if kind.is_file() || (name.eq_ignore_ascii_case(SKILL) && path.is_file()) {
                fs::copy(&path, copy.join(&name))?;
            } else if let Some(link) = fs::read_link(&path).ok().filter(|link| stays_within(link)) {
                symlink(link, copy.join(&name))?;
            } else {
                let reason = "it is neither a file nor a link within its skill";
                self.report.skip(Kind::Files, folder.join(&name).display(), reason);
            }
        }
        Ok(())
    }
}
