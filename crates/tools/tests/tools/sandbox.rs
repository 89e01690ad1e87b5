use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use serde_json::json;
use tenax_tools::{Tools, ToolsConfig};

use crate::site::{Site, assert_fails, printed, run, shell};

#[tokio::test]
#[ignore = "needs Landlock"]
async fn commands_cannot_reach_tenaxs_files_or_any_other_outside() {
    let site = Site::new();
    let tools = site.tools("");
    for file in ["../.env", "../config.yaml", "../tenax.db", "../../outside/note"] {
        for command in ["cat FILE", "echo x >FILE", "rm -f FILE", "mv FILE .", "ln -sf FILE link; cat link"] {
            assert_fails(
                &shell(&tools, &command.replace("FILE", file)).await,
                "tools.read_paths or tools.write_paths",
            );
        }
        assert!(shell(&tools, &format!("ln {file} hard")).await.failed);
    }
    assert_eq!(site.read("tenax/.env"), "KEY=hidden");
}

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
async fn the_settings_that_a_denial_names_lift_it() {
    let site = Site::new();
    let reader = site.tools("read_paths: [../outside]");
    assert_eq!(printed(&reader, "cat ../../outside/note").await, "hidden");
    assert_eq!(run(&reader, "read_file", json!({"path": site.path("outside/note")})).await.text, "hidden");
    assert_fails(&shell(&reader, "touch ../../outside/new").await, "tools.write_paths");
    printed(&site.tools("write_paths: [../outside/note]"), "echo new >../../outside/note").await;
    assert_eq!(site.read("outside/note"), "new\n");
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn a_granted_path_that_becomes_a_link_grants_nothing() {
    let site = Site::new();
    site.write("tenax/workspace/shared/a", "");
    let tools = site.tools("write_paths: [workspace/shared]");
    printed(&tools, "rm -r shared; ln -s .. shared").await;
    assert_fails(&shell(&tools, "cat shared/.env").await, "Permission denied");
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn a_granted_path_below_a_new_link_grants_nothing() {
    let site = Site::new();
    site.write("tenax/workspace/shared/outside/a", "");
    let tools = site.tools("write_paths: [workspace/shared/outside]");
    printed(&tools, "rm -r shared; ln -s ../.. shared").await;
    assert_fails(&shell(&tools, "cat shared/outside/note").await, "Permission denied");
}

/// As under the systemd unit. The filter binds this thread, and those that it starts.
#[tokio::test]
#[ignore = "needs Landlock and seccomp"]
async fn commands_run_where_openat2_is_refused() {
    const OPENAT2: i64 = 437;
    let refusal = SeccompAction::Errno(rustix::io::Errno::NOSYS.raw_os_error().cast_unsigned());
    let processor = std::env::consts::ARCH.try_into().unwrap();
    let filter = SeccompFilter::new([(OPENAT2, vec![])].into(), SeccompAction::Allow, refusal, processor);
    seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();

    let site = Site::new();
    let tools = site.tools("");
    assert_eq!(printed(&tools, "printf made >a; cat a").await, "made");
    assert_fails(&shell(&tools, "cat ../.env").await, "Permission denied");
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn another_folder_replaces_the_workspace_and_does_not_add_to_it() {
    let site = Site::new();
    let tools = site.tools("").in_folder(&site.path("outside")).unwrap();
    assert_fails(&shell(&tools, "touch ../tenax/workspace/a").await, "Permission denied");
}

#[tokio::test]
async fn the_usual_scratch_places_can_be_written() {
    let site = Site::new();
    let command = "for d in /tmp /dev/shm ~; do f=$(mktemp -p $d) && echo x >$f && rm $f || exit; done";
    assert_eq!(printed(&site.tools(""), command).await, "");
}

#[tokio::test]
#[ignore = "needs Landlock on Linux 6.12"]
async fn no_thread_of_the_daemon_can_be_read_or_signalled() {
    let site = Site::new();
    let tools = site.tools("");
    let probe = r#"exec 2>/dev/null; for task in /proc/$PPID/task/*; do
        for file in environ mem; do true <$task/$file && echo $task/$file; done
        kill -0 ${task##*/} && echo signalled $task
    done; echo $PPID"#;
    for _ in 0..30 {
        assert_eq!(printed(&tools, probe).await, std::process::id().to_string());
    }
}

#[tokio::test]
#[ignore = "needs Landlock on Linux 7.2, and bash"]
async fn local_services_can_be_reached_unless_the_network_is_off() {
    let site = Site::new();
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    for (protocol, address) in [("tcp", tcp.local_addr()), ("udp", udp.local_addr())] {
        let command = format!("echo hello >/dev/{protocol}/127.0.0.1/{}", address.unwrap().port());
        printed(&site.tools(""), &command).await;
        assert_fails(&shell(&site.tools("network: off"), &command).await, "tools.network");
    }
}

#[tokio::test]
#[ignore = "needs Landlock on Linux 7.1, and Python"]
async fn a_socket_served_from_outside_needs_a_write_path_even_in_tmp() {
    let (site, folder) = (Site::new(), tempfile::tempdir_in("/tmp").unwrap());
    let socket = folder.path().join("socket");
    let _listener = UnixListener::bind(&socket).unwrap();
    let python = |code: &str| format!("python3 -c 'from socket import *; {code}'");
    let connect = python(&format!("socket(AF_UNIX).connect({socket:?})"));
    assert_fails(&shell(&site.tools(""), &connect).await, "Permission denied");
    printed(&site.tools(&format!("write_paths: [{socket:?}]")), &connect).await;
    let own = python(r#"s = socket(AF_UNIX); s.bind("own"); s.listen(); socket(AF_UNIX).connect("own")"#);
    printed(&site.tools(""), &own).await;
}

#[test]
#[ignore = "needs Landlock on Linux 6.12"]
fn only_a_home_under_tmp_is_warned_of() {
    assert_eq!(Site::new().tools("").sandbox_warnings(), [""; 0]);
    let home = tempfile::tempdir_in("/tmp").unwrap();
    let warnings = Tools::new(&ToolsConfig::default(), home.path()).unwrap().sandbox_warnings();
    assert!(matches!(&warnings[..], [only] if only.contains("under /tmp")), "{warnings:?}");
}
