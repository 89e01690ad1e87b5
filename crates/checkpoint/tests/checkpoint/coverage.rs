//! Which deletes a snapshot could undo.

use tenax_checkpoint::Coverage::{Cache, NotRecorded, Recorded};

use crate::project::Project;

#[test]
fn a_delete_is_covered_only_if_nothing_but_caches_would_be_lost() {
    let mut project =
        Project::with_small_cap(&[(".gitignore", "data/"), ("large/file", "more than ten bytes")]);
    for path in ["src/a", "src/.env", "src/__pycache__/a", "repo/.git/HEAD", "app/data/a", "pipes/a"] {
        project.write(path, "");
    }
    project.link("link", "src");
    project.fifo("pipes/p");
    project.freeze();
    project.write("app/data/CACHEDIR.TAG", "");
    let snapshot = project.record();
    for (expected, paths) in [
        (Recorded, &["src", "./src/", "src/.env", "none", "none/a", "src/a/b", "link"][..]),
        (Cache, &["src/__pycache__", "src/__pycache__/a"]),
        (NotRecorded, &["", "repo", "repo/.git", "repo/.git/HEAD", "app", "app/data/a", "large", "pipes"]),
        (NotRecorded, &["link/a", "link/", "../x", "/etc", "src/../repo", "REPO/.git"]),
    ] {
        for path in paths {
            assert_eq!(project.checkpoints.coverage(snapshot, path.as_ref()).unwrap(), expected, "{path}");
        }
    }
}
