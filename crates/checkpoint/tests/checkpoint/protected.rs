//! Protected globs and their digests.

use std::path::{Path, PathBuf};

use tenax_checkpoint::{Digests, Error, Limits, Protected, ProtectedChanges};

use crate::project::{Project, protect};

fn digests(project: &Project, globs: &[&str]) -> Digests {
    let digests = project.checkpoints.record_protected(&project.folder, &protect(globs)).unwrap();
    serde_json::from_value(serde_json::to_value(digests).unwrap()).unwrap()
}

#[test]
fn globs_match_as_people_expect() {
    for (glob, matched, unmatched) in [
        ("tests/", "tests/a/b.py", "tests.py"),
        ("tests", "pkg/tests/a.py", "contests/a.py"),
        ("./tests/**", "tests/a/b.py", "pkg/tests/a.py"),
        ("*.lock", "a/b/Cargo.lock", "lock"),
        ("conftest.py", "./a/conftest.py", "a/conftest.pyc"),
        ("/Makefile", "Makefile", "a/Makefile"),
        ("src/*.{c,h}", "src/a.h", "src/a/b.c"),
    ] {
        assert!(protect(&[glob]).matches(Path::new(matched)), "{glob}");
        assert!(!protect(&[glob]).matches(Path::new(unmatched)), "{glob}");
    }
    assert!(protect(&["."]).matches(Path::new("a/b")));
    assert!(!Protected::default().matches(Path::new("a")));
}

#[test]
fn a_bad_glob_is_refused() {
    for glob in ["", "[a", "../x", "!a", &"{".repeat(10_000)] {
        assert!(matches!(Protected::new(&[glob.into()]), Err(Error::BadGlob { .. })), "{glob}");
    }
}

#[test]
fn a_glob_reaches_into_a_left_out_folder_only_by_naming_it() {
    let mut project = Project::new(&[(".gitignore", "out/")]);
    let paths = [
        "node_modules/a/a.js",
        "node_modules/b/b.js",
        "out/__pycache__/a",
        "out/a",
        "tests/__pycache__/a",
        "tests/a",
    ];
    paths.iter().for_each(|path| project.write(path, "1"));
    let globs = ["tests/", "*.js", "out", "node_modules/b/b.js"];
    project.scope.protected = protect(&globs);
    let before = digests(&project, &globs);
    let changes = project.changes_by(|it| paths.iter().for_each(|path| it.write(path, "2")));
    assert_eq!(changes, ["~node_modules/b/b.js!", "~out/a!", "~tests/a"]);
    let changed = before.changes(&digests(&project, &globs)).changed;
    assert_eq!(changed, ["node_modules/b/b.js", "out/a", "tests/a"].map(PathBuf::from));
}

#[test]
fn a_tracked_file_is_protected_even_in_an_ignored_folder() {
    let project =
        Project::new(&[(".gitignore", "data/"), ("tests/data/kept", "1"), ("tests/data/other", "1")]);
    project.track(&["tests/data/kept"]);
    let before = digests(&project, &["tests"]);
    project.write_all(&[("tests/data/kept", "2"), ("tests/data/other", "2")]);
    assert_eq!(before.changes(&digests(&project, &["tests"])).changed, [Path::new("tests/data/kept")]);
}

#[test]
fn digests_need_no_store_and_no_room() {
    let limits = Limits { file_size: 1, files: 1, disk: 1 };
    let project =
        Project::with_limits(limits, &[("t/edit", "11"), ("t/gone", ""), ("t/mode", ""), ("t/same", "11")]);
    let before = digests(&project, &["t/", "*.none"]);
    assert_eq!(before.unmatched(), ["*.none"]);
    project.write_all(&[("t/same", "11"), ("elsewhere", "")]);
    assert_eq!(digests(&project, &["t/", "*.none"]), before);
    assert!(before.changes(&before).is_empty());

    project.write("t/edit", "22");
    project.remove("t/gone");
    project.chmod("t/mode", 0o700);
    project.link("t/new", "same");
    let expected = ProtectedChanges {
        changed: vec!["t/edit".into(), "t/mode".into()],
        added: vec!["t/new".into()],
        removed: vec!["t/gone".into()],
    };
    assert_eq!(before.changes(&digests(&project, &["t/"])), expected);
    assert!(!project.temp.path().join("store").exists());
}
