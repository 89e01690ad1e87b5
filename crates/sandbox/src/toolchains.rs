//! The folders that the programs on `PATH` need to read.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::account::Account;
use crate::environment::VERSION_MANAGERS;
use crate::paths::real_paths;
use crate::private_home;

/// The entries that an installation keeps beside its `bin`. Its root is not granted whole, because
/// logins such as `~/.cargo/credentials.toml` are kept there too.
#[rustfmt::skip]
const BESIDE_BIN: &[&str] = &[
    "lib", "lib64", "libexec", "include", "share", // any prefix
    "pyvenv.cfg", "conda-meta", "ssl", // Python
    "src", "pkg", "go.env", "VERSION", // Go
    "conf", "jmods", "release", // Java
    "Cellar", "opt", // Homebrew
];

/// The entries beside `~/.local/bin`. They are fewer, since its `share` holds every application's data.
const BESIDE_LOCAL_BIN: &[&str] =
    &["lib", "pipx/venvs", "share/pipx/venvs", "share/uv/python", "share/uv/tools"];

/// Lists the folders of the version managers, and of the installations on `PATH`.
pub fn folders(account: &Account, user_home: Option<&Path>, writable: &[PathBuf]) -> Vec<PathBuf> {
    let environment = &account.environment;
    let mut folders =
        real_paths(VERSION_MANAGERS.iter().filter_map(|(variable, _)| environment.get(variable)));
    // A command could replace a folder that it can write with a link to anywhere.
    let on_path = env::split_paths(environment.get("PATH").unwrap_or_default())
        .filter(|entry| entry.is_absolute() && !writable.iter().any(|folder| entry.starts_with(folder)));
    for entry in real_paths(on_path) {
        folders.extend(beside(&entry, user_home));
        folders.push(entry);
    }
    // Cargo reads the config of every folder above a project, and stops if it is denied one.
    let cargo_config = user_home.map(|home| home.join(".cargo/config.toml"));
    let passes_whole =
        |path: &PathBuf| private_home::passable_text(path, account) == fs::read_to_string(path).ok();
    folders.extend(real_paths(cargo_config.filter(passes_whole)));
    folders
}

/// Lists what belongs with a `bin` folder. Links among it are not resolved, and so grant nothing.
fn beside(entry: &Path, user_home: Option<&Path>) -> Vec<PathBuf> {
    let is_installation = |root: &&Path| *root != Path::new("/") && Some(*root) != user_home;
    let Some(root) = entry.parent().filter(|root| entry.ends_with("bin") && is_installation(root)) else {
        return Vec::new();
    };
    let names = if root.ends_with(".local") { BESIDE_LOCAL_BIN } else { BESIDE_BIN };
    names.iter().map(|name| root.join(name)).filter(|path| path.exists()).collect()
}

/// Lists Cargo's login files. They must be named, because `CARGO_HOME` can be in a system folder, as
/// in Rust's Docker image.
pub fn cargo_logins(cargo_home: &Path) -> Vec<PathBuf> {
    real_paths([cargo_home.join("credentials.toml"), cargo_home.join("credentials")])
}
