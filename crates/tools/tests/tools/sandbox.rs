//! The tools inside the sandbox. The sandbox's own rules are tested in its crate.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::site::{Site, assert_fails, printed, run, shell};

#[tokio::test]
#[ignore = "needs Landlock"]
async fn file_tools_obey_the_same_bounds_through_symlinks_too() {
    let site = Site::new();
    let tools = site.tools("");
    symlink("../.env", tools.folder().join("link")).unwrap();
    symlink(site.path("outside"), tools.folder().join("folder")).unwrap();
    symlink(site.path("outside/new"), tools.folder().join("dangling")).unwrap();
    for path in ["../.env", "link", "folder/note", "/proc/self/environ", "/proc/self/maps"] {
        assert_fails(&run(&tools, "read_file", json!({"path": path})).await, "tools.read_paths");
        let edit = json!({"path": path, "old_text": "hidden", "new_text": "x"});
        assert_fails(&run(&tools, "edit_file", edit).await, "tools.write_paths");
    }
    for path in ["../.env", "link", "dangling", "folder/deep/new"] {
        assert_fails(
            &run(&tools, "write_file", json!({"path": path, "content": "x"})).await,
            "tools.write_paths",
        );
    }
    assert_eq!(site.path("outside").read_dir().unwrap().count(), 1);
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn a_denial_names_the_setting_that_lifts_it() {
    let site = Site::new();
    let (read, write) = ("cat ../../outside/note", "echo new >../../outside/note");
    assert_fails(&shell(&site.tools(""), read).await, "tools.read_paths");
    let reader = site.tools("read_paths: [../outside]");
    assert_eq!(printed(&reader, read).await, "hidden");
    assert_eq!(run(&reader, "read_file", json!({"path": site.path("outside/note")})).await.text, "hidden");
    assert_fails(&shell(&reader, write).await, "tools.write_paths");
    printed(&site.tools("write_paths: [../outside/note]"), write).await;
    assert_eq!(site.read("outside/note"), "new\n");
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn a_local_service_is_closed_until_it_is_named_and_a_pipe_does_not_hide_why() {
    let (site, server) = (Site::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let port = server.local_addr().unwrap().port();
    let connect = format!("(: <>/dev/tcp/127.0.0.1/{port} && echo connected) | cat");
    let refused = shell(&site.tools(""), &connect).await.text;
    assert!(refused.contains("tools.local_services") && refused.contains("exit status 0"), "{refused}");
    assert_eq!(printed(&site.tools(&format!("local_services: [{port}]")), &connect).await, "connected");
}
