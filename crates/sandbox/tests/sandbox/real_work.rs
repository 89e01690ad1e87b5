//! The sandbox lets real work through, with this machine's own toolchains and default settings.

use crate::site::{Site, printed};

async fn last_line(script: &str) -> String {
    let site = Site::new();
    let sandbox = site.sandbox();
    assert!(sandbox.summary().starts_with("Landlock"));
    printed(&sandbox, &format!("set -e\n{script}")).await.lines().last().unwrap().to_owned()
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
    let script = r#"npm init -y; npm install is-number@7.0.0; node -p 'require("is-number")(7)'"#;
    assert_eq!(last_line(script).await, "true");
}
