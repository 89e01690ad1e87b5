//! Patches, counts and contents.

use std::slice;

use tenax_checkpoint::{DiffKind, FileDiff, Limits, Span};

use crate::project::Project;

pub fn diffs(project: &Project, span: &Span) -> Vec<FileDiff> {
    let changes = project.checkpoints.changes(&project.folder, slice::from_ref(span)).unwrap();
    changes.iter().map(|change| project.checkpoints.diff(change).unwrap()).collect()
}

#[test]
fn a_text_change_has_counts_and_a_patch() {
    let project = Project::new(&[("a", "1\n2\n3\n4\n5\n6\n")]);
    let span = project.span(|it| it.write("a", "1\n2\n3\n4\nfive\n6\n7"));
    let patch = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -2,5 +2,6 @@\n 2\n 3\n 4\n-5\n+five\n 6\n+7\n\
                 \\ No newline at end of file\n";
    assert_eq!(
        diffs(&project, &span),
        [FileDiff { added: 2, removed: 1, patch: patch.into(), kind: DiffKind::Text }]
    );
}

#[test]
fn other_changes_are_told_apart() {
    let project = Project::with_limits(Limits { file_size: 300_000, ..Limits::default() }, &[("mode", "x")]);
    let span = project.span(|it| {
        it.write_all(&[(".env", "KEY=1"), ("binary", "\0"), ("dir/node_modules/x", "")]);
        it.write_all(&[("large", &"x".repeat(300_001)), ("lines", &"\n".repeat(50_001))]);
        it.link("link", "mode");
        it.chmod("mode", 0o755);
    });
    let kinds: Vec<_> =
        diffs(&project, &span).into_iter().map(|it| (it.kind, it.added, it.patch.is_empty())).collect();
    let no_patch =
        [DiffKind::Ignored, DiffKind::Binary, DiffKind::Folder, DiffKind::TooLarge, DiffKind::TooLarge];
    assert_eq!(kinds[..5], no_patch.map(|kind| (kind, 0, true)));
    assert_eq!(kinds[5..], [(DiffKind::Link, 1, false), (DiffKind::ModeOnly, 0, false)]);
}

#[test]
fn only_stored_text_that_is_not_ignored_can_be_read() {
    let project = Project::with_small_cap(&[]);
    let files = [(".env", "KEY=1"), ("binary", "\0"), ("large", "more than ten bytes"), ("text", "hello")];
    let changes =
        project.checkpoints.changes(&project.folder, &[project.span(|it| it.write_all(&files))]).unwrap();
    let texts: Vec<_> =
        changes.into_iter().map(|it| project.checkpoints.text(&it.after.unwrap()).unwrap()).collect();
    assert_eq!(texts, [None, None, None, Some("hello".into())]);
}
