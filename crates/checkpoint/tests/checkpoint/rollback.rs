//! Which paths a rollback puts back, and which it leaves alone.

use std::fs;
use std::path::Path;
use std::slice;

use tenax_checkpoint::{Reason, Span};

use crate::project::{Project, left, protect};

#[test]
fn other_peoples_changes_are_left_unless_they_are_named() {
    let project = Project::new(&[("d/between", "0"), ("d/since", "0"), ("ours", "0"), ("shared", "0")]);
    let first = project.span(|it| it.write_all(&[("d/between", "1"), ("d/since", "1"), ("ours", "1")]));
    project.write_all(&[("d/between", "theirs"), ("theirs", "")]);
    let second = project.span(|it| it.write_all(&[("d/between", "2"), ("ours", "2")]));
    let spans = [first, second, Span { shared: true, ..project.span(|it| it.write("shared", "1")) }];
    project.write("d/since", "theirs");

    let changed = |path| left(path, Reason::ChangedByOthers);
    assert_eq!(
        project.roll_back(&spans, &[]),
        [changed("d/between"), changed("d/since"), left("shared", Reason::Shared)]
    );
    let read = || ["d/between", "d/since", "ours", "shared", "theirs"].map(|path| project.read(path));
    assert_eq!(read(), ["2", "theirs", "0", "1", ""]);
    assert_eq!(project.roll_back(&spans, &["./d/", "shared"]), []);
    assert_eq!(read(), ["0", "0", "0", "0", ""]);
    assert!(project.plan(&spans, &[]).is_empty());
}

#[test]
fn only_named_paths_are_planned_with_the_folders_that_they_need() {
    let project = Project::new(&[("d/a", "1"), ("d/b", "1")]);
    project.chmod("d", 0o750);
    let mut expected = project.contents();
    let span = project.span(|it| it.remove("d"));
    let plan = project.plan(slice::from_ref(&span), &["d/a", "d/none", "../d"]);
    assert!(plan.restores().eq(["d", "d/a"].map(Path::new)));
    assert!(plan.unmatched().eq(["d/none", "../d"].map(Path::new)));
    project.restore(&plan);
    expected.remove(Path::new("d/b"));
    assert_eq!(project.contents(), expected);
}

#[test]
fn a_file_that_grew_past_the_cap_is_put_back_and_one_that_shrank_is_kept() {
    let project = Project::with_small_cap(&[("grows", "small"), ("shrinks", "more than ten bytes")]);
    let span = project.span(|it| it.write_all(&[("grows", "more than ten bytes"), ("shrinks", "small")]));
    assert_eq!(project.changes(slice::from_ref(&span)), ["~grows", "~shrinks"]);
    assert_eq!(project.roll_back(slice::from_ref(&span), &["."]), [left("shrinks", Reason::NotStored)]);
    assert_eq!([project.read("grows"), project.read("shrinks")], ["small", "small"]);
}

#[test]
fn a_large_file_that_was_moved_is_removed_only_by_name() {
    let project = Project::with_small_cap(&[("old", "more than ten bytes")]);
    let span = project.span(|it| fs::rename(it.path("old"), it.path("new")).unwrap());
    assert_eq!(
        project.roll_back(slice::from_ref(&span), &[]),
        [left("new", Reason::OnlyCopy), left("old", Reason::NotStored)]
    );
    assert!(project.exists("new"));
    assert_eq!(project.roll_back(slice::from_ref(&span), &["new"]), []);
    assert!(!project.exists("new"));
}

#[test]
fn the_disk_is_asked_about_a_path_that_now_does_not_cover() {
    let mut project = Project::new(&[(".gitignore", "out/"), ("out/ours", "0"), ("out/theirs", "0")]);
    project.scope.protected = protect(&["out"]);
    let span = project.span(|it| it.write_all(&[("out/new", "1"), ("out/ours", "1"), ("out/theirs", "1")]));
    project.scope.protected = protect(&[]);
    project.write("out/theirs", "2");
    assert_eq!(project.roll_back(slice::from_ref(&span), &[]), [left("out/theirs", Reason::ChangedByOthers)]);
    assert_eq!((project.exists("out/new"), project.read("out/ours")), (false, "0".into()));
    assert_eq!(project.roll_back(slice::from_ref(&span), &["out"]), []);
    assert_eq!(project.read("out/theirs"), "0");
}

#[test]
fn a_new_folder_goes_with_its_caches_but_not_with_anything_else() {
    let project = Project::new(&[(".gitignore", "data/")]);
    let kept = ["clone/.git/HEAD", "deps/node_modules/a/.git/HEAD", "deps/node_modules/a/x", "work/data/x"];
    let span = project.span(|it| {
        let removed = ["app/Cargo.toml", "app/target/a/b", "app/src/__pycache__/a", "clone/x"];
        removed.iter().chain(&kept).for_each(|path| it.write(path, ""));
    });
    assert_eq!(
        project.roll_back(slice::from_ref(&span), &[]),
        ["clone", "deps", "work"].map(|path| left(path, Reason::NotEmpty))
    );
    assert!(!project.exists("app") && !project.exists("clone/x"));
    assert!(kept.iter().all(|path| project.exists(path)));
}

#[test]
fn a_file_that_is_left_alone_does_not_go_with_a_cache() {
    let project = Project::new(&[]);
    let span = project.span(|it| it.write("app/lib/x", "ours"));
    project.write_all(&[("app/lib/x", "theirs"), ("app/lib/CACHEDIR.TAG", "")]);
    assert!(
        project.roll_back(slice::from_ref(&span), &[]).contains(&left("app/lib/x", Reason::ChangedByOthers))
    );
    assert_eq!(project.read("app/lib/x"), "theirs");
}
