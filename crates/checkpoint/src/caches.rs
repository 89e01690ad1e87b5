//! Which folders are caches or build output, and so can be made again.

use std::path::Path;

use rustix::fs::FileType;

use crate::dir::Dir;
use crate::name::Name;

/// Names that only tools use.
const NAMES: &[&str] = &[
    ".angular",
    ".dart_tool",
    ".eggs",
    ".gradle",
    ".hypothesis",
    ".mypy_cache",
    ".next",
    ".nox",
    ".nuxt",
    ".parcel-cache",
    ".pnpm-store",
    ".pytest_cache",
    ".ruff_cache",
    ".sass-cache",
    ".stack-work",
    ".svelte-kit",
    ".tox",
    ".turbo",
    ".zig-cache",
    "__pycache__",
    "dist-newstyle",
    "node_modules",
];

/// Names that are sometimes source. Each is build output when one of these manifests is beside it.
const BUILD_FOLDERS: &[(&str, &[&str])] = &[
    (".build", &["Package.swift"]),
    ("_build", &["mix.exs", "dune-project", "rebar.config", "conf.py"]),
    ("build", &["build.gradle", "build.gradle.kts", "pubspec.yaml", "setup.py"]),
    ("dist", &["package.json", "pyproject.toml", "setup.py"]),
    ("target", &["Cargo.toml", "pom.xml", "build.sbt"]),
    ("zig-out", &["build.zig"]),
];

/// All that a Python virtual environment has at its top, in lower case.
const VENV_LAYOUT: &[&str] = &[
    ".gitignore",
    ".lock",
    "bin",
    "cachedir.tag",
    "etc",
    "include",
    "lib",
    "lib64",
    "man",
    "pyvenv.cfg",
    "share",
];

/// Whether `dir` can safely be taken for a cache: by its name, by a `CACHEDIR.TAG` in it, by being a virtual
/// environment, or by being `target` beside a manifest.
///
/// A link or a file is never one. Where nothing exists, the name and the manifest decide.
pub fn is_known_cache(dir: &Path) -> bool {
    let Some(name) = dir.file_name().map(Path::new) else { return false };
    if may_hold_work(name) || dir.with_file_name(name).symlink_metadata().is_ok_and(|it| !it.is_dir()) {
        return false;
    }
    match Dir::open(&dir.with_file_name(".")) {
        Ok(parent) => is_cache(&parent, name, parent.child(name).ok().as_ref()),
        Err(_) => has_cache_name(name),
    }
}

/// Whether a cache's path ends in a build folder such as `dist`, or leads through one. People also keep
/// scripts and releases there.
pub(crate) fn may_hold_work(path: &Path) -> bool {
    let is_build = |part: &str| part == "dist" || part.contains("build");
    !path.iter().any(|part| has_cache_name(Path::new(part)))
        && path.iter().any(|part| is_build(&part.to_string_lossy()))
}

/// Tests the folder `name` in `parent`. `dir` is that folder, if it could be opened.
pub(crate) fn is_cache(parent: &Dir, name: &Path, dir: Option<&Dir>) -> bool {
    let is_build_folder = |(folder, manifests): &(&str, &[&str])| {
        name.as_os_str() == *folder && manifests.iter().any(|manifest| has_file(parent, manifest))
    };
    let looks_generated = has_cache_name(name)
        || BUILD_FOLDERS.iter().any(is_build_folder)
        || dir.is_some_and(|dir| {
            if has_file(dir, "pyvenv.cfg") {
                return is_only_a_venv(dir);
            }
            has_file(dir, "CACHEDIR.TAG")
                || (name.to_string_lossy().contains("build") && has_file(dir, "CMakeCache.txt"))
        });
    // A repository is somebody's work, even with a virtual environment made in its root.
    looks_generated && dir.is_none_or(|dir| dir.stat(Path::new(".git")).is_err())
}

/// `python -m venv .` makes a virtual environment among a project's own files.
fn is_only_a_venv(dir: &Dir) -> bool {
    let is_usual = |name: &Name| VENV_LAYOUT.iter().any(|usual| name.as_os_str().eq_ignore_ascii_case(usual));
    dir.names(VENV_LAYOUT.len() + 1).is_ok_and(|names| names.iter().all(is_usual))
}

fn has_cache_name(name: &Path) -> bool {
    name.to_str().is_some_and(|name| NAMES.contains(&name) || name.ends_with(".egg-info"))
}

fn has_file(dir: &Dir, name: &str) -> bool {
    dir.stat(Path::new(name)).is_ok_and(|it| it.kind == FileType::RegularFile)
}
