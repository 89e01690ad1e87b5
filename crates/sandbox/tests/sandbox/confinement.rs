use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use tenax_sandbox::{Network, Sandbox, SandboxConfig};

use crate::site::{Site, assert_fails, printed, reading, writing};

#[tokio::test]
#[ignore = "needs Landlock"]
async fn commands_cannot_reach_tenaxs_files_or_any_other_outside() {
    let site = Site::new();
    let sandbox = site.sandbox();
    for file in ["../.env", "../config.yaml", "../tenax.db", "../../outside/note"] {
        for command in ["cat FILE", "echo x >FILE", "rm -f FILE", "mv FILE .", "ln -sf FILE link; cat link"] {
            assert_fails(&sandbox, &command.replace("FILE", file), "tools.read_paths or tools.write_paths")
                .await;
        }
        assert_fails(&sandbox, &format!("ln {file} hard"), "ln: ").await;
    }
    assert_eq!(site.read("tenax/.env"), "KEY=hidden");
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn the_settings_that_a_denial_names_lift_it() {
    let site = Site::new();
    let reader = site.sandbox_with(reading("../outside"));
    assert_eq!(printed(&reader, "cat ../../outside/note").await, "hidden");
    assert_fails(&reader, "touch ../../outside/new", "tools.write_paths").await;
    printed(&site.sandbox_with(writing("../outside/note")), "echo new >../../outside/note").await;
    assert_eq!(site.read("outside/note"), "new\n");
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn a_granted_path_that_becomes_a_link_grants_nothing() {
    let site = Site::new();
    site.write("tenax/workspace/shared/a", "");
    let sandbox = site.sandbox_with(writing("workspace/shared"));
    printed(&sandbox, "rm -r shared; ln -s .. shared").await;
    assert_fails(&sandbox, "cat shared/.env", "Permission denied").await;
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn a_granted_path_below_a_new_link_grants_nothing() {
    let site = Site::new();
    site.write("tenax/workspace/shared/outside/a", "");
    let sandbox = site.sandbox_with(writing("workspace/shared/outside"));
    printed(&sandbox, "rm -r shared; ln -s ../.. shared").await;
    assert_fails(&sandbox, "cat shared/outside/note", "Permission denied").await;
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
    let sandbox = site.sandbox();
    assert_eq!(printed(&sandbox, "printf made >a; cat a").await, "made");
    assert_fails(&sandbox, "cat ../.env", "Permission denied").await;
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn another_folder_replaces_the_workspace_and_does_not_add_to_it() {
    let site = Site::new();
    let sandbox = site.sandbox().in_workspace(&site.path("outside")).unwrap();
    assert_fails(&sandbox, "touch ../tenax/workspace/a", "Permission denied").await;
}

#[tokio::test]
async fn the_usual_scratch_places_can_be_written() {
    let site = Site::new();
    let command = "for d in /tmp /dev/shm ~; do f=$(mktemp -p $d) && echo x >$f && rm $f || exit; done";
    assert_eq!(printed(&site.sandbox(), command).await, "");
}

#[tokio::test]
#[ignore = "needs Landlock on Linux 6.12"]
async fn no_thread_of_the_daemon_can_be_read_or_signalled() {
    let site = Site::new();
    let sandbox = site.sandbox();
    let probe = r#"exec 2>/dev/null; for task in /proc/DAEMON/task/*; do
        for file in environ mem; do true <$task/$file && echo $task/$file; done
        kill -0 ${task##*/} && echo signalled $task
    done; [ -d /proc/DAEMON/task ] && echo tried"#;
    let probe = &probe.replace("DAEMON", &std::process::id().to_string());
    for _ in 0..30 {
        assert_eq!(printed(&sandbox, probe).await, "tried");
    }
}

#[tokio::test]
#[ignore = "needs Landlock on Linux 7.2, and bash"]
async fn local_services_can_be_reached_unless_the_network_is_off() {
    let site = Site::new();
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    for (protocol, address) in [("tcp", tcp.local_addr()), ("udp", udp.local_addr())] {
        let command = format!("echo hello >/dev/{protocol}/127.0.0.1/{}", address.unwrap().port());
        printed(&site.sandbox(), &command).await;
        let offline = SandboxConfig { network: Network::Off, ..SandboxConfig::default() };
        assert_fails(&site.sandbox_with(offline), &command, "tools.network").await;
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
    assert_fails(&site.sandbox(), &connect, "Permission denied").await;
    printed(&site.sandbox_with(writing(&socket)), &connect).await;
    let own = python(r#"s = socket(AF_UNIX); s.bind("own"); s.listen(); socket(AF_UNIX).connect("own")"#);
    printed(&site.sandbox(), &own).await;
}

#[test]
#[ignore = "needs Landlock on Linux 6.12"]
fn only_a_home_under_tmp_is_warned_of() {
    assert_eq!(Site::new().sandbox().limitations(), [""; 0]);
    let home = tempfile::tempdir_in("/tmp").unwrap();
    let limitations = Sandbox::new(&SandboxConfig::default(), home.path()).unwrap().limitations();
    assert!(matches!(&limitations[..], [only] if only.contains("under /tmp")), "{limitations:?}");
}
