//! What a snapshot holds, and the folders that are refused.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::slice;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use tenax_checkpoint::{Error, Limits, SnapshotId};

use crate::project::{NOTHING, Project};

#[test]
fn an_unchanged_folder_gives_the_same_id_under_fresh_and_frozen_rules() {
    let mut project =
        Project::new(&[("a/b", "1"), (".gitignore", "out/"), ("out/x", ""), ("node_modules/y", "")]);
    project.track(&["a/b"]);
    let (id, used) = (project.record(), project.checkpoints.used().unwrap());
    project.write_all(&[("a/b", "1"), ("out/z", ""), ("node_modules/z", "")]);
    assert_eq!(project.record(), id);
    project.freeze();
    assert_eq!((project.record(), project.checkpoints.used().unwrap()), (id, used));
}

#[test]
fn an_id_is_written_as_hex() {
    let id = Project::new(&[]).record();
    assert_eq!(id.to_string().parse::<SnapshotId>().unwrap(), id);
    assert_eq!(serde_json::to_value(id).unwrap(), id.to_string());
    assert!("abc".parse::<SnapshotId>().is_err());
}

#[test]
fn the_store_is_made_on_first_use_and_is_private() {
    let project = Project::new(&[]);
    let store = project.temp.path().join("store");
    assert_eq!((project.checkpoints.used().unwrap(), project.checkpoints.retain(&[]).unwrap()), (0, 0));
    assert!(!store.exists());
    project.record();
    assert_eq!(store.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn files_links_modes_folders_and_nested_repositories_are_compared() {
    let project =
        Project::new(&[("gone", ""), ("run", ""), ("lib/.git/HEAD", ""), ("lib/x", "1"), ("lib.rs", "")]);
    let changes = project.changes_by(|it| {
        it.remove("gone");
        it.chmod("run", 0o700);
        it.link("link", "/etc");
        fs::create_dir(it.path("empty")).unwrap();
        it.write_all(&[("lib/x", "2"), ("lib/.git/config", ""), ("lib.rs", "2")]);
    });
    assert_eq!(changes, ["+empty", "-gone", "~lib/x", "~lib.rs", "+link", "~run"]);
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let project = Project::new(&[("a", "000")]);
    let modified = project.path("a").metadata().unwrap().modified().unwrap();
    for round in 1..30 {
        let changes = project.changes_by(|it| {
            it.write("a", format!("{round:03}"));
            File::open(it.path("a")).unwrap().set_modified(modified).unwrap();
        });
        assert_eq!(changes, ["~a"]);
    }
}

#[test]
fn spans_add_up_to_their_net_effect() {
    let project = Project::new(&[("back", "1"), ("twice", "1")]);
    let first = project.span(|it| it.write_all(&[("back", "2"), ("twice", "2"), ("brief", "")]));
    project.write("not-ours", "");
    let second = project.span(|it| {
        it.write_all(&[("back", "1"), ("twice", "3")]);
        it.remove("brief");
    });
    assert_eq!(project.changes(&[first.clone(), second.clone()]), ["~twice"]);
    assert_eq!(project.checkpoints.compare(first.before, second.after).unwrap().len(), 2);
}

#[test]
fn fifos_are_never_waited_on() {
    let project = Project::new(&[(".git/info/x", ""), ("sub/x", "")]);
    let fifos = ["pipe", ".gitignore", ".git/index", ".git/HEAD", ".git/info/exclude", "sub/.git"];
    assert_eq!(project.changes_by(|it| fifos.iter().for_each(|path| it.fifo(path))), NOTHING);
}

#[test]
fn a_folder_past_the_caps_is_refused_before_anything_is_stored() {
    let project = Project::with_limits(Limits { files: 3, disk: 1_000_000, ..Limits::default() }, &[]);
    project.write_all(&[("a", ""), ("b", ""), ("node_modules/1", ""), ("node_modules/2", "")]);
    project.record();
    let used = project.checkpoints.used().unwrap();
    project.write("a", vec![1; 1_000_001]);
    let record = || project.checkpoints.record(&project.folder, &project.scope);
    assert!(matches!(record(), Err(Error::TooLarge { .. })));
    project.write("c", "");
    assert!(matches!(record(), Err(Error::TooManyFiles { limit: 3 })));
    assert_eq!(project.checkpoints.used().unwrap(), used);
}

#[test]
fn a_missing_folder_is_an_error() {
    let project = Project::new(&[]);
    let result = project.checkpoints.record(&project.path("none"), &project.scope);
    assert!(matches!(result, Err(Error::Unreadable { .. })));
}

#[test]
fn what_is_nested_too_deep_is_left_out() {
    let (deepest, too_deep) = ("d/".repeat(100) + "x", "d/".repeat(300) + "x");
    let project = Project::new(&[(&deepest, "1"), (&too_deep, "1")]);
    let span = project.span(|it| it.write_all(&[(&deepest, "2"), (&too_deep, "2")]));
    assert_eq!(project.changes(slice::from_ref(&span)), [format!("~{deepest}")]);
    assert!(!project.checkpoints.covers(span.after, "d".as_ref()).unwrap());
    assert_eq!(project.roll_back(slice::from_ref(&span), &[]), []);
}

#[test]
fn a_link_swapped_in_during_the_walk_is_not_followed() {
    let project = Project::new(&[("../outside/x", "secret")]);
    let (empty, done) = (project.record(), AtomicBool::new(false));
    let records = thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                project.write_all(&[("dir/x", "inside"), ("file", "inside")]);
                for (path, target) in [("dir", "../outside"), ("file", "../outside/x")] {
                    project.remove(path);
                    project.link(path, target);
                }
                ["dir", "file"].iter().for_each(|path| project.remove(path));
            }
        });
        let records: Vec<_> =
            (0..200).map(|_| project.checkpoints.record(&project.folder, &project.scope)).collect();
        done.store(true, Ordering::Relaxed);
        records
    });
    for change in records.into_iter().flat_map(|id| project.checkpoints.compare(empty, id.unwrap()).unwrap())
    {
        assert_ne!(project.checkpoints.text(&change.after.unwrap()).unwrap().as_deref(), Some("secret"));
    }
}
