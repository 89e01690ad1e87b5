//! Carrying out a plan while the folder changes, and after a crash.

use std::fs;
use std::path::Path;
use std::slice;

use tenax_checkpoint::Reason;

use crate::project::{Project, left};

#[test]
fn a_file_changed_after_the_plan_is_reported_and_the_rest_goes_on() {
    let project = Project::new(&[("edited", "0"), ("other", "0"), ("removed", "0")]);
    let span = project.span(|it| {
        it.write_all(&[("added", "1"), ("edited", "1"), ("other", "1")]);
        it.remove("removed");
    });
    let (plan, paths) = (project.plan(slice::from_ref(&span), &[]), ["added", "edited", "removed"]);
    paths.iter().for_each(|path| project.write(path, "2"));
    let restored = project.restore(&plan);
    assert_eq!(restored.failed, paths.map(|path| left(path, Reason::ChangedByOthers)));
    assert_eq!(restored.restored, [Path::new("other")]);
    assert_eq!(paths.map(|path| project.read(path)), ["2", "2", "2"]);
}

#[test]
fn nothing_is_written_through_a_link() {
    let project = Project::new(&[("dir/a", "0"), ("dir/gone", "0"), ("hard", "0"), ("soft", "0")]);
    project.write_all(&[("../outside/a", "1"), ("../outside/new", "1")]);
    let span = project.span(|it| {
        it.write_all(&[("dir/a", "1"), ("dir/new", "1")]);
        ["dir/gone", "hard", "soft"].iter().for_each(|path| it.remove(path));
        fs::hard_link(it.path("../outside/a"), it.path("hard")).unwrap();
        it.link("soft", "../outside/a");
    });
    let plan = project.plan(slice::from_ref(&span), &[]);
    project.remove("dir");
    project.link("dir", "../outside");
    assert_eq!(
        project.restore(&plan).failed,
        ["dir/a", "dir/gone"].map(|path| left(path, Reason::ChangedByOthers))
    );
    assert_eq!(
        ["hard", "soft", "../outside/a", "../outside/new"].map(|path| project.read(path)),
        ["0", "0", "1", "1"]
    );
    assert!(!project.exists("../outside/gone"));
}

#[test]
fn a_rerun_removes_a_half_written_file_and_locks_the_folders_again() {
    let project = Project::new(&[("locked/a", "old")]);
    ["locked", ""].iter().for_each(|path| project.chmod(path, 0o555));
    let expected = project.contents();
    let plan = project.plan(&[project.span(|it| it.write("locked/a", "new"))], &[]);
    ["locked", ""].iter().for_each(|path| project.chmod(path, 0o755));
    project.write(format!("locked/.tenax-restore-{:.16}", blake3::hash(b"a").to_hex()), "ol");
    assert_eq!(project.restore(&plan).failed, []);
    assert_eq!(project.contents(), expected);
}

#[test]
fn what_was_made_unreadable_is_put_back() {
    let project = Project::new(&[("dir/a", "1"), ("file", "1")]);
    let expected = project.contents();
    let span = project.span(|it| ["dir", "file"].iter().for_each(|path| it.chmod(path, 0)));
    assert_eq!(project.changes(slice::from_ref(&span)), ["~dir", "~file"]);
    assert_eq!(project.roll_back(slice::from_ref(&span), &[]), []);
    assert_eq!(project.contents(), expected);
}
