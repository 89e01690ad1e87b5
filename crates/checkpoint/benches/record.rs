//! Times `record` beside `git status` on the same tree. Run it with `cargo bench -p tenax-checkpoint`.
//!
//! Each tree is a committed repository of 1 kB files, ten to a folder, with an ordinary `.gitignore`.
//! The page cache is warm. Each figure but the first record's is the median of 15 runs, and the runs
//! take turns, so that other load on the machine falls on all of them alike.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use tenax_checkpoint::{Checkpoints, Limits, Scope};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const RUNS: usize = 15;
const GITIGNORE: &str =
    "/target\nnode_modules/\n*.log\n*.py[cod]\n*.o\n.DS_Store\n.idea/\n/coverage\n*.sw?\n**/tmp/*\n";

fn main() -> Result<()> {
    println!("  files     first  unchanged  frozen rules  one changed  git status  store (MB)   [ms]");
    for files in [5_000, 50_000] {
        measure(files)?;
    }
    Ok(())
}

fn measure(files: usize) -> Result<()> {
    let temp = tempfile::tempdir()?;
    let folder = temp.path().canonicalize()?.join("project");
    make_repository(&folder, files)?;
    let checkpoints = Checkpoints::new(temp.path().join("store"), Limits::default());
    let record = |scope: &Scope| Ok(checkpoints.record(&folder, scope)?);

    let fresh = Scope::default();
    let first = time(|| record(&fresh))?;
    let frozen = Scope { rules_from: Some(record(&fresh)?), ..Scope::default() };
    let mut runs: [Vec<f64>; 4] = Default::default();
    for _ in 0..RUNS {
        runs[0].push(time(|| record(&fresh))?);
        runs[1].push(time(|| record(&frozen))?);
        runs[3].push(time(|| git(&folder, &["status", "--porcelain"]))?);
    }
    for run in 0..RUNS {
        fs::write(folder.join("package-0/module-0/file-0.rs"), run.to_string())?;
        runs[2].push(time(|| record(&frozen))?);
    }
    let [unchanged, frozen, changed, status] = runs.map(median);
    let store = checkpoints.used()? as f64 / 1e6;
    println!(
        "{files:7} {first:9.0} {unchanged:10.1} {frozen:13.1} {changed:12.1} {status:11.1} {store:11.1}"
    );
    Ok(())
}

fn make_repository(folder: &Path, files: usize) -> Result<()> {
    for file in 0..files {
        let dir = folder.join(format!("package-{}/module-{}", file / 500, file / 10 % 50));
        fs::create_dir_all(&dir)?;
        let text: String =
            (0..32).map(|line| format!("const VALUE_{line}: u32 = {};\n", file * 997 + line)).collect();
        fs::write(dir.join(format!("file-{}.rs", file % 10)), text)?;
    }
    fs::write(folder.join(".gitignore"), GITIGNORE)?;
    git(folder, &["init"])?;
    git(folder, &["add", "."])?;
    git(folder, &["commit", "--message", "Add the files"])
}

fn git(folder: &Path, arguments: &[&str]) -> Result<()> {
    let settings = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"];
    let mut command = Command::new("git");
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(folder).args(settings).args(arguments);
    let output = command.output()?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}

/// Gives the milliseconds that `work` took.
fn time<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64() * 1000.0)
}

fn median(mut runs: Vec<f64>) -> f64 {
    runs.sort_by(f64::total_cmp);
    runs[runs.len() / 2]
}
