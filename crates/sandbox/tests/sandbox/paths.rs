//! Which configured paths are taken, and which are refused.

use std::os::unix::fs::symlink;

use tenax_sandbox::{SandboxConfig, SandboxError};

use crate::site::{Site, printed, reading, writing};

fn working_in(path: &str) -> SandboxConfig {
    SandboxConfig { workspace: Some(path.into()), ..SandboxConfig::default() }
}

#[test]
fn the_workspace_is_created_in_the_home() {
    let site = Site::new();
    assert_eq!(site.sandbox().folder(), site.path("tenax/workspace"));
    assert_eq!(site.sandbox_with(working_in("a/b")).folder(), site.path("tenax/a/b"));
    assert!(site.path("tenax/a/b").is_dir());
}

#[test]
fn a_path_that_would_expose_tenax_is_refused() {
    let site = Site::new();
    symlink(site.path("tenax"), site.path("link")).unwrap();
    std::fs::remove_file(site.path("tenax/.env")).unwrap();
    symlink(site.path("outside/note"), site.path("tenax/.env")).unwrap();
    for (config, setting) in [
        (working_in("."), "tools.workspace"),
        (writing(".."), "tools.write_paths"),
        (reading("/"), "tools.read_paths"),
        (reading("../link"), "tools.read_paths"),
        (reading("tenax.db"), "tools.read_paths"),
        (reading("../outside"), "tools.read_paths"),
    ] {
        let error = site.try_sandbox(config).unwrap_err();
        assert!(matches!(error, SandboxError::HoldsHome { .. }), "{error}");
        assert!(error.to_string().starts_with(setting), "{error}");
    }
}

#[test]
fn a_path_that_is_missing_is_named() {
    let error = Site::new().try_sandbox(writing("absent")).unwrap_err().to_string();
    assert!(error.starts_with("tools.write_paths") && error.contains("absent"), "{error}");
}

#[tokio::test]
async fn another_folder_can_take_the_place_of_the_workspace() {
    let site = Site::new();
    let sandbox = site.sandbox().in_workspace(&site.path("outside")).unwrap();
    assert_eq!(printed(&sandbox, "cat note").await, "hidden");
    assert!(sandbox.summary().ends_with("outside"));
    assert!(matches!(sandbox.in_workspace(&site.path("")), Err(SandboxError::HoldsHome { .. })));
    assert!(matches!(sandbox.in_workspace(&site.path("outside/note")), Err(SandboxError::Unusable { .. })));
}
