//! Whatever is done to a tree, a rollback restores it byte for byte, even if it is interrupted.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use tenax_checkpoint::Plan;

use crate::project::Project;

/// macOS refuses a name that is not UTF-8.
const ODD_NAME: &[u8] = if cfg!(target_os = "linux") { b"\xff\xfe" } else { "日本".as_bytes() };
const NAMES: &[&[u8]] = &[b"a", b"a.b", b"repo", b".env", b"x.log", b"- \"*\\\n", ODD_NAME];

#[derive(Clone, Debug)]
enum Edit {
    Write(PathBuf, Vec<u8>),
    Link(PathBuf, PathBuf),
    MakeFolder(PathBuf),
    Overwrite(Index, Vec<u8>),
    Chmod(Index, u32),
    Remove(Index),
    Move(Index, PathBuf),
    HardLink(Index, PathBuf),
}

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let path = || {
        vec(select(NAMES), 1..4)
            .prop_map(|names| names.into_iter().map(OsStr::from_bytes).collect::<PathBuf>())
    };
    let (bytes, index) = (|| vec(any::<u8>(), 0..20), any::<Index>);
    let edit = prop_oneof![
        (path(), bytes()).prop_map(|(path, bytes)| Edit::Write(path, bytes)),
        (path(), path()).prop_map(|(path, target)| Edit::Link(path, target)),
        path().prop_map(Edit::MakeFolder),
        (index(), bytes()).prop_map(|(index, bytes)| Edit::Overwrite(index, bytes)),
        (index(), select(&[0o500, 0o555, 0o700, 0o755, 0o777][..]))
            .prop_map(|(index, mode)| Edit::Chmod(index, mode)),
        index().prop_map(Edit::Remove),
        (index(), path()).prop_map(|(index, path)| Edit::Move(index, path)),
        (index(), path()).prop_map(|(index, path)| Edit::HardLink(index, path)),
    ];
    vec(edit, 1..10)
}

/// An edit that the file system refuses is one that a command could not have made either.
fn apply(project: &Project, edit: &Edit) {
    let is_fixed = |path: &Path| path.starts_with("repo/.git") || path == Path::new("repo");
    let paths: Vec<_> = project.contents().into_keys().skip(1).filter(|path| !is_fixed(path)).collect();
    let existing =
        |index: &Index| project.path(if paths.is_empty() { Path::new("a") } else { index.get(&paths) });
    let clear = |path: &Path| {
        let path = project.path(path);
        if path != project.path("repo") {
            fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).ok();
        }
        path.ancestors()
            .skip(1)
            .take_while(|it| *it != project.folder)
            .for_each(|it| drop(fs::remove_file(it)));
        fs::create_dir_all(path.parent().unwrap()).ok();
        path
    };
    let result = match edit {
        Edit::Write(path, bytes) => fs::write(clear(path), bytes),
        Edit::Link(path, target) => symlink(target, clear(path)),
        Edit::MakeFolder(path) => fs::create_dir(clear(path)),
        Edit::Overwrite(index, bytes) => fs::write(existing(index), bytes),
        Edit::Chmod(index, mode) => fs::set_permissions(existing(index), Permissions::from_mode(*mode)),
        Edit::Remove(index) => {
            fs::remove_file(existing(index)).or_else(|_| fs::remove_dir_all(existing(index)))
        }
        Edit::Move(index, path) => fs::rename(existing(index), clear(path)),
        Edit::HardLink(index, path) => fs::hard_link(existing(index), clear(path)),
    };
    result.ok();
}

/// A plan that stops where a crash could: after the removals of the last steps, or after all the
/// removals and the writes of the first steps. Like a crash, it leaves folders unlocked.
fn cut_short(plan: &Plan, cut: Index, while_removing: bool) -> Plan {
    let mut plan = serde_json::to_value(plan).unwrap();
    plan["read_only"].as_array_mut().unwrap().iter_mut().for_each(|folder| folder[1] = 0o700.into());
    let steps = plan["steps"].as_array_mut().unwrap();
    let cut = cut.index(steps.len() + 1);
    for (index, step) in steps.iter_mut().enumerate() {
        let is_folder = |side: &str| step[side]["state"].get("Folder").is_some();
        let is_removed = step["target"].is_null() || is_folder("now") != is_folder("target");
        if while_removing || index >= cut {
            let was_reached = !while_removing || index >= cut;
            step["target"] =
                if is_removed && was_reached { serde_json::Value::Null } else { step["now"].clone() };
        }
        if let Some(mode) = step.pointer_mut("/target/state/Folder/mode") {
            *mode = 0o700.into();
        }
    }
    serde_json::from_value(plan).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_rollback_restores_the_tree_and_can_itself_be_rolled_back(
        setup in edits(),
        calls in vec(edits(), 1..4),
        (first, cut, while_removing) in any::<(Index, Index, bool)>(),
    ) {
        let files = [("a/x.log", "1"), ("repo/.git/HEAD", ""), ("repo/a", "2")];
        let mut project = Project::new(&files);
        setup.iter().for_each(|edit| apply(&project, edit));
        project.freeze();
        let (mut states, mut spans) = (Vec::new(), Vec::new());
        for edits in &calls {
            states.push(project.contents());
            spans.push(project.span(|it| edits.iter().for_each(|edit| apply(it, edit))));
        }
        let (first, last_state) = (first.index(spans.len()), project.contents());

        let plan = project.plan(&spans[first..], &[]);
        prop_assert_eq!(plan.left(), []);
        let rollback = project.span(|it| {
            it.restore(&cut_short(&plan, cut, while_removing));
            for _ in 0..2 {
                assert_eq!(it.restore(&plan).failed, []);
                assert_eq!(it.contents(), states[first]);
            }
        });
        prop_assert_eq!(rollback.after, spans[first].before);
        prop_assert_eq!(project.roll_back(&[rollback], &[]), []);
        prop_assert_eq!(project.contents(), last_state);
    }
}
