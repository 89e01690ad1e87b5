use std::fs;
use std::process::Stdio;

use serde_json::json;

use crate::site::Site;

#[tokio::test]
async fn completions_the_version_and_the_help_need_no_sound_config() {
    let mut site = Site::polite().await;
    site.config = json!({"no_such_key": 1});
    for shell in ["bash", "elvish", "fish", "powershell", "Zsh"] {
        assert!(site.succeeds(&["completions", shell]).await.contains("no-wait"), "{shell}");
    }
    assert_eq!(site.succeeds(&["--version"]).await, concat!("tenax ", env!("CARGO_PKG_VERSION"), "\n"));
    assert!(site.succeeds(&["goal", "--help"]).await.contains("check: cargo test"));
}

#[tokio::test]
async fn completions_make_no_home() {
    let site = Site::polite().await;
    let mut command = site.command(&["completions", "bash"]);
    fs::remove_dir_all(site.home()).unwrap();
    assert!(command.output().await.unwrap().status.success() && !site.home().exists());
}

#[tokio::test]
async fn output_that_nobody_reads_is_no_fault() {
    let site = Site::polite().await;
    let _daemon = site.serve().await;
    for arguments in [&["status"][..], &["send", "hello"], &["sessions", "list"], &["completions", "bash"]] {
        let (_, closed) = std::io::pipe().unwrap();
        let process = site.command(arguments).stdout(closed).stderr(Stdio::piped()).spawn().unwrap();
        let output = process.wait_with_output().await.unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{arguments:?}: {output:?}");
    }
}
