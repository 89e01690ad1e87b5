//! Ignore rules, caches and tracked files.

use std::slice;

use tenax_checkpoint::is_known_cache;

use crate::project::{NOTHING, Project};

#[test]
fn ignored_files_are_flagged_and_ignored_folders_left_out() {
    let project =
        Project::new(&[(".gitignore", "*.log\r\nout/\n[bad\n"), ("sub/.gitignore", "!keep.log\n/x")]);
    project.write(".git/info/exclude", "mine");
    let paths = ["a.log", "mine", "out/a", "sub/a.log", "sub/keep.log", "sub/out/a", "sub/x", "x"];
    let changes = project.changes_by(|it| paths.iter().for_each(|path| it.write(path, "")));
    assert_eq!(changes, ["+a.log!", "+mine!", "+sub/a.log!", "+sub/keep.log", "+sub/x!", "+x"]);
}

#[test]
fn env_files_are_ignored_unless_they_are_templates_or_tracked() {
    let project = Project::new(&[]);
    project.track(&[".env.test"]);
    let paths = [".env", ".env.example", ".env.local", ".env.test", ".envrc"];
    let changes = project.changes_by(|it| paths.iter().for_each(|path| it.write(path, "")));
    assert_eq!(changes, ["+.env!", "+.env.example", "+.env.local!", "+.env.test", "+.envrc"]);
}

#[test]
fn a_doubtful_name_is_a_cache_only_with_a_telltale() {
    let project = Project::new(&[("rust/Cargo.toml", "")]);
    let caches = ["node_modules/a", "rust/target/a", "venv/pyvenv.cfg", "any/CACHEDIR.TAG"];
    assert_eq!(project.changes_by(|it| caches.iter().for_each(|path| it.write(path, ""))), NOTHING);
    let changes = project.changes_by(|it| it.write_all(&[("target/a", ""), ("rust/venv/a", "")]));
    assert_eq!(changes, ["+rust/venv", "+rust/venv/a", "+target", "+target/a"]);

    project.write_all(&[("repo/.git/HEAD", ""), ("repo/pyvenv.cfg", "")]);
    project.link("__pycache__", "any");
    for (path, expected) in [("node_modules", true), ("rust/target", true), ("any/", true), ("no/.tox", true)]
    {
        assert_eq!(is_known_cache(&project.path(path)), expected, "{path}");
    }
    for path in ["target", "rust/venv", "repo", "__pycache__", "__pycache__/"] {
        assert!(!is_known_cache(&project.path(path)), "{path}");
    }
}

#[test]
fn tracked_files_are_compared_wherever_they_are() {
    let mut project = Project::with_small_cap(&[(".gitignore", "out/"), ("big", "a long first text")]);
    let paths = ["node_modules/a/kept", "node_modules/a/other", "out/kept", "out/other", "out/sub/other"];
    paths.iter().for_each(|path| project.write(path, "1"));
    project.track(&["big", "node_modules/a/kept", "out/kept"]);
    project.freeze();
    assert_eq!(project.changes_by(|it| it.write("big", "a long first text")), NOTHING);
    let changes = project.changes_by(|it| paths.iter().chain(&["big"]).for_each(|path| it.write(path, "2")));
    assert_eq!(changes, ["~big", "~node_modules/a/kept", "~out/kept"]);
}

#[test]
fn frozen_rules_let_no_change_be_hidden() {
    let mut project =
        Project::new(&[(".gitignore", "out/"), ("out/kept", ""), ("a/x", ""), ("b/x", ""), ("c/x", "")]);
    project.track(&["out/kept"]);
    project.freeze();
    let changes = project.changes_by(|it| {
        it.track(&[]);
        it.write_all(&[(".gitignore", "out/\na/"), ("b/CACHEDIR.TAG", "")]);
        it.write_all(&[("c/.git/info/exclude", "*"), ("new/CACHEDIR.TAG", "")]);
        ["out/kept", "a/x", "b/x", "c/x"].iter().for_each(|path| it.write(path, "2"));
    });
    assert_eq!(changes, ["~.gitignore", "~a/x", "+b/CACHEDIR.TAG", "~b/x", "~c/x", "~out/kept"]);
}

#[test]
fn a_new_clone_brings_its_own_rules() {
    let mut project = Project::new(&[(".gitignore", "*.txt")]);
    project.freeze();
    let files =
        [("clone/.git/HEAD", ""), ("clone/.gitignore", "out/"), ("clone/out/x", ""), ("clone/a.txt", "")];
    assert_eq!(
        project.changes_by(|it| it.write_all(&files)),
        ["+clone", "+clone/.gitignore", "+clone/a.txt"]
    );
}

#[test]
fn a_folder_that_stops_being_ignored_is_not_new() {
    let project = Project::new(&[(".gitignore", "data/"), ("data/x", "precious")]);
    let span = project.span(|it| it.write(".gitignore", ""));
    assert_eq!(project.changes(slice::from_ref(&span)), ["~.gitignore"]);
    assert_eq!(project.roll_back(slice::from_ref(&span), &[]), []);
    assert_eq!(project.read("data/x"), "precious");
}

#[test]
fn an_enclosing_repositorys_rules_apply() {
    let mut project =
        Project::new(&[(".gitignore", "/a/b/out/\n*.log"), ("a/.gitignore", "b/x"), ("a/b/y", "")]);
    project.track(&["a/b/kept.log"]);
    project.folder.push("a/b");
    let changes = project
        .changes_by(|it| ["out/x", "a.log", "kept.log", "x"].iter().for_each(|path| it.write(path, "")));
    assert_eq!(changes, ["+a.log!", "+kept.log", "+x!"]);
}

#[test]
fn a_repository_that_ignores_the_whole_folder_hides_nothing_in_it() {
    let mut project = Project::new(&[(".git/HEAD", ""), (".gitignore", "*"), ("work/src/x", "")]);
    project.folder.push("work");
    assert_eq!(project.changes_by(|it| it.write("src/x", "2")), ["~src/x"]);
}

#[test]
fn a_malformed_index_or_ignore_file_counts_as_empty() {
    let project = Project::new(&[(".gitignore", &("{".repeat(100_000) + &"}".repeat(100_000)))]);
    project.track(&["a", "b/c"]);
    let index = std::fs::read(project.path(".git/index")).unwrap();
    for position in (0..12).chain(70..78) {
        let mut damaged = index.clone();
        damaged[position] = if position == 7 { 4 } else { 0xff };
        project.write(".git/index", damaged);
        assert_eq!(project.changes_by(|it| it.write(position.to_string(), "")).len(), 1);
    }
}
