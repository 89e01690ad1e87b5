//! The sandbox lets real work through, with this machine's own toolchains and default settings.

use crate::site::{Site, assert_fails, of_member, printed};

/// Runs a script for an owner and for a member, and returns the last line, which is the same for both.
async fn last_line(script: &str) -> String {
    let (site, script) = (Site::new(), format!("set -e\n{script}"));
    let owner = site.sandbox();
    assert!(owner.summary().starts_with("Landlock"));
    let member = of_member(&owner, "ann");
    let (owners, members) = tokio::join!(printed(&owner, &script), printed(&member, &script));
    assert_eq!(owners.lines().last(), members.lines().last());
    owners.lines().last().unwrap().to_owned()
}

#[tokio::test]
#[ignore = "needs Landlock and git"]
async fn git_commits() {
    let script = "git config user.name || git config --global user.name Test
        git config user.email || git config --global user.email test@example.com
        git init; echo a >a; git add a; git commit -m first; git clone . copy; git -C copy log --format=%s";
    assert_eq!(last_line(script).await, "first");
}

#[tokio::test]
#[ignore = "needs Landlock and the crates.io registry"]
async fn cargo_builds_with_a_dependency() {
    let script = r#"cargo new demo; cd demo; cargo add itoa@1
        echo 'fn main() { println!("{}", itoa::Buffer::new().format(42)) }' >src/main.rs
        cargo build; target/debug/demo"#;
    let site = Site::new();
    if site.sandbox().limitations().concat().contains("Rust builds fail") {
        return assert_fails(&site.sandbox(), &format!("set -e; {script}"), "Linux 5.19").await;
    }
    assert_eq!(last_line(script).await, "42");
}

#[tokio::test]
#[ignore = "needs Landlock, Python and the PyPI registry"]
async fn pip_installs_into_a_venv() {
    let script = "python3 -m venv venv; . venv/bin/activate; pip install six==1.16.0
        python -c 'import multiprocessing, pty, six; multiprocessing.Lock(); pty.openpty(); print(six.__version__)'";
    assert_eq!(last_line(script).await, "1.16.0");
}

#[tokio::test]
#[ignore = "needs Landlock, Node.js and the npm registry"]
async fn npm_installs() {
    let script = r#"npm init -y; npm install is-number@7.0.0; node -p 'process.memoryUsage(); require("is-number")(7)'"#;
    assert_eq!(last_line(script).await, "true");
}
