//! Repositories, HEADs and commits.

use std::path::Path;
use std::process::Command;
use std::slice;

use tenax_checkpoint::{Head, MovedHead, Repository, Span};

use crate::diffs::diffs;
use crate::project::Project;

/// Runs git in the project's folder. The arguments are split at spaces.
fn git(project: &Project, arguments: &str) {
    let settings =
        "-c user.name=T -c user.email=t@example.com -c protocol.file.allow=always -c init.defaultBranch=main";
    let mut command = Command::new("git");
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(&project.folder);
    let output = command.args(settings.split(' ').chain(arguments.split(' '))).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn commits(project: &Project, span: &Span) -> Vec<String> {
    let commits = project.checkpoints.commits(&project.folder, span.before, span.after).unwrap();
    commits.iter().map(|it| format!("{} {}", it.repository.display(), it.subject)).collect()
}

#[test]
fn a_moved_head_and_its_commit_are_read_from_an_enclosing_repository() {
    let (old, new) = ("a".repeat(40), "b".repeat(40));
    let mut project = Project::new(&[(".git/HEAD", "ref: refs/heads/main\n"), ("a/b/x", "")]);
    project.write(".git/packed-refs", format!("{new} refs/heads/main2\n{old} refs/heads/main\n"));
    project.folder.push("a/b");
    let span = project.span(|it| {
        it.write("../../.git/refs/heads/main", format!("{new}\n"));
        it.write("../../.git/logs/HEAD", format!("{old} {new} T <t@example.com> 1 +0000\tcommit: Fix: it\n"));
    });
    let head = |commit| Head { branch: Some("main".into()), commit: Some(commit) };
    let moved = MovedHead { repository: "../..".into(), old: head(old), new: head(new) };
    assert_eq!(project.checkpoints.moved_heads(span.before, span.after).unwrap(), [moved]);
    assert_eq!(commits(&project, &span), ["../.. Fix: it"]);
}

#[test]
fn a_repository_is_found_no_higher_than_the_ceiling() {
    let project = Project::new(&[("repo/.git/HEAD", ""), ("repo/a/b/x", "")]);
    let holding = |ceiling| Repository::holding(&project.path("repo/a/b"), &project.path(ceiling));
    let expected = Repository { root: project.path("repo"), git_dirs: vec![project.path("repo/.git")] };
    assert_eq!([holding("repo"), holding("repo/a")], [Some(expected), None]);
}

#[test]
fn a_pointer_to_someone_elses_git_folder_is_not_believed() {
    let project = Project::new(&[("theirs/.git/config", ""), ("theirs/.git/worktrees/w/gitdir", "../../..")]);
    project
        .write_all(&[("a/.git", "gitdir: ../theirs/.git"), ("b/.git", "gitdir: ../theirs/.git/worktrees/w")]);
    project.write_all(&[("c/.git", "gitdir: fake"), ("c/fake/gitdir", "../.git"), ("d/x", "")]);
    project.write("c/fake/commondir", "../../theirs/.git");
    project.link("d/.git", "../theirs/.git");
    for folder in ["a", "b", "c", "d"] {
        assert_eq!(Repository::holding(&project.path(folder), &project.folder), None, "{folder}");
    }
}

#[test]
#[ignore = "needs git"]
fn worktrees_and_submodules_have_their_git_folders() {
    let project = Project::new(&[]);
    for arguments in
        ["init lib", "-C lib commit --allow-empty -m one", "-C lib worktree add ../tree", "init app"]
    {
        git(&project, arguments);
    }
    git(&project, "-C app submodule add ../lib");
    let git_dirs = |folder| Repository::holding(&project.path(folder), &project.folder).unwrap().git_dirs;
    assert_eq!(git_dirs("tree"), ["lib/.git/worktrees/tree", "lib/.git"].map(|path| project.path(path)));
    assert_eq!(git_dirs("app/lib"), [project.path("app/.git/modules/lib")]);
    let span = project.span(|it| {
        git(it, "-C tree commit --allow-empty -m two");
        git(it, "-C app/lib commit --allow-empty -m three");
    });
    assert_eq!(commits(&project, &span), ["app/lib three", "tree two"]);
}

#[test]
#[ignore = "needs git"]
fn every_form_of_index_is_read() {
    for (format, option) in [
        ("sha1", "--index-version=3"),
        ("sha1", "--index-version=4"),
        ("sha1", "--split-index"),
        ("sha256", "--index-version=2"),
    ] {
        let long = format!("out/{}", "n".repeat(200));
        let paths = [long.as_str(), "out/other", "out/z"];
        let project = Project::new(&[(".gitignore", "out/")]);
        paths.iter().for_each(|path| project.write(path, "1"));
        git(&project, &format!("init --object-format={format}"));
        git(&project, &format!("add -f {long}"));
        git(&project, "add -f --intent-to-add out/z");
        git(&project, &format!("update-index {option}"));
        let changes = project.changes_by(|it| paths.iter().for_each(|path| it.write(path, "2")));
        assert_eq!(changes, [format!("~{long}"), "~out/z".into()], "{format} {option}");
    }
}

#[test]
#[ignore = "needs git"]
fn only_the_commits_that_were_made_and_kept_are_listed() {
    let project = Project::new(&[]);
    let run = |commands: &[&str]| project.span(|it| commands.iter().for_each(|arguments| git(it, arguments)));
    let span = run(&["init", "commit --allow-empty -m one", "commit --allow-empty -m two"]);
    assert_eq!(commits(&project, &span), [". one", ". two"]);
    let span = run(&[
        "switch -c side",
        "commit --allow-empty -m draft",
        "commit --allow-empty --amend -m three",
        "commit --allow-empty -m dropped",
        "reset --hard HEAD~",
        "switch main",
        "merge side",
    ]);
    assert_eq!(commits(&project, &span), [". three"]);
    let span = run(&["reset --hard HEAD~"]);
    assert!(commits(&project, &span).is_empty());
    assert_eq!(
        project.checkpoints.moved_heads(span.before, span.after).unwrap()[0].repository,
        Path::new(".")
    );
}

#[test]
#[ignore = "needs git"]
fn git_applies_the_patches() {
    let lines = |skip: usize| {
        (1..60).filter(|line| line % skip != 0).map(|line| format!("{line}\n")).collect::<String>()
    };
    let project = Project::new(&[
        ("hunks", &lines(9)),
        ("gone", "x\n"),
        ("end", "x"),
        ("cr", "a\rb\r\n"),
        ("swap", "x"),
    ]);
    project.write_all(&[("emptied", "x\n"), ("run", "x")]);
    let span = project.span(|it| {
        it.write_all(&[
            ("hunks", &lines(23)),
            ("end", "x\ny"),
            ("cr", "a\rc\r\n"),
            ("empty", ""),
            ("emptied", ""),
        ]);
        it.write_all(&[("a dir/a name", "x\n"), ("odd\"\n\\é", "x\n"), ("é", "x\n")]);
        ["gone", "swap"].iter().for_each(|path| it.remove(path));
        it.link("swap", "end");
        it.chmod("run", 0o755);
    });
    let expected = project.contents();
    project.write("../patch", diffs(&project, &span).into_iter().map(|it| it.patch).collect::<String>());
    assert_eq!(project.roll_back(slice::from_ref(&span), &[]), []);
    git(&project, "apply ../patch");
    assert_eq!(project.contents(), expected);
}
