//! Which folders are caches or build output, and so can be made again.

use std::path::Path;

use rustix::fs::FileType;

use crate::dir::Dir;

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

/// Files that tools leave in the folders that they generate, whatever those are called.
const TELLTALES: &[&str] = &["CACHEDIR.TAG", "pyvenv.cfg"];

/// Whether `dir` is a cache or a build folder: by its name, by a `CACHEDIR.TAG` or `pyvenv.cfg` in it,
/// or by a doubtful name such as `target` together with a manifest beside it.
///
/// A link or a file is never one. Where nothing exists, the name and the manifest decide.
pub fn is_known_cache(dir: &Path) -> bool {
    let Some(name) = dir.file_name().map(Path::new) else { return false };
    if dir.with_file_name(name).symlink_metadata().is_ok_and(|it| !it.is_dir()) {
        return false;
    }
    match Dir::open(&dir.with_file_name(".")) {
        Ok(parent) => is_cache(&parent, name, parent.child(name).ok().as_ref()),
        Err(_) => has_cache_name(name),
    }
}

/// Tests the folder `name` in `parent`. `dir` is that folder, if it could be opened.
pub(crate) fn is_cache(parent: &Dir, name: &Path, dir: Option<&Dir>) -> bool {
    let is_build_folder = |(folder, manifests): &(&str, &[&str])| {
        name.as_os_str() == *folder && manifests.iter().any(|manifest| has_file(parent, manifest))
    };
    let looks_generated = has_cache_name(name)
        || BUILD_FOLDERS.iter().any(is_build_folder)
        || dir.is_some_and(|dir| {
            TELLTALES.iter().any(|telltale| has_file(dir, telltale))
                || (name.to_string_lossy().contains("build") && has_file(dir, "CMakeCache.txt"))
        });
    // A repository is somebody's work, even with a virtual environment made in its root.
    looks_generated && dir.is_none_or(|dir| dir.stat(Path::new(".git")).is_err())
}

fn has_cache_name(name: &Path) -> bool {
    name.to_str().is_some_and(|name| NAMES.contains(&name) || name.ends_with(".egg-info"))
}

fn has_file(dir: &Dir, name: &str) -> bool {
    dir.stat(Path::new(name)).is_ok_and(|it| it.kind == FileType::RegularFile)
}
