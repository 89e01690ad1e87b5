//! Which deletes a snapshot could undo.

use crate::project::Project;

#[test]
fn a_delete_is_covered_only_if_nothing_but_caches_would_be_lost() {
    let mut project =
        Project::with_small_cap(&[(".gitignore", "data/"), ("large/file", "more than ten bytes")]);
    for path in ["src/a", "src/.env", "src/__pycache__/a", "repo/.git/HEAD", "app/data/a", "pipes/a"] {
        project.write(path, "");
    }
    for path in [
        "py/setup.py",
        "py/build/release.sh",
        "venv/pyvenv.cfg",
        "venv/bin/a",
        "project/pyvenv.cfg",
        "project/main.py",
    ] {
        project.write(path, "");
    }
    project.link("link", "src");
    project.fifo("pipes/p");
    project.freeze();
    project.write("app/data/CACHEDIR.TAG", "");
    let snapshot = project.record();
    assert_eq!(project.changes(&[project.span(|it| it.remove("project/main.py"))]), ["-project/main.py"]);
    for (expected, paths) in [
        (true, &["src", "./src/", "src/.env", "none", "none/a", "src/a/b", "link"][..]),
        (true, &["src/__pycache__", "src/__pycache__/a", "venv", "project/main.py"]),
        (false, &["py", "py/build", "py/build/release.sh"]),
        (false, &["", "repo", "repo/.git", "repo/.git/HEAD", "app", "app/data/a", "large", "pipes"]),
        (false, &["link/a", "link/", "../x", "/etc", "src/../repo", "REPO/.git"]),
    ] {
        for path in paths {
            assert_eq!(project.checkpoints.covers(snapshot, path.as_ref()).unwrap(), expected, "{path}");
        }
    }
}
