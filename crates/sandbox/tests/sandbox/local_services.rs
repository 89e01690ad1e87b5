//! Commands reach their own principal's servers, and nothing else that listens on this machine.

use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

use tenax_core::ids::SessionId;
use tenax_core::terms::Workspace;
use tenax_sandbox::{Network, Refusal, SandboxConfig};

use crate::background::Background;
use crate::site::{Site, assert_fails, of_member, printed, python, run, writing};

fn connect(port: u16) -> String {
    format!(": </dev/tcp/127.0.0.1/{port}")
}

fn listener() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

/// Returns a script that serves what `code` has bound to `s`, and says its address.
fn server(code: &str) -> String {
    let say = r#"a = s.getsockname(); print(a if s.family == AF_UNIX else a[1], file=open(os.environ["READY"], "w"), flush=True)"#;
    python(&format!("{code}; s.listen(); {say}; signal.pause()"))
}

#[tokio::test]
#[ignore = "needs Landlock, seccomp and bash"]
async fn a_local_service_is_refused_until_it_is_named() {
    let (site, (listener, port)) = (Site::new(), listener());
    let outcome = run(&site.sandbox(), &format!(": </dev/tcp/127.0.0.2/{port}; {}", connect(port))).await;
    assert_eq!(outcome.refusals, [Refusal::LocalService(listener.local_addr().unwrap())]);
    let hints = site.sandbox().denial_hints(&outcome);
    assert!(
        matches!(&hints[..], [only] if only.ends_with(&format!("{port} to tools.local_services"))),
        "{hints:?}"
    );
    for name in [port.to_string(), format!("localhost:{port}")] {
        let config =
            SandboxConfig { local_services: vec![name.parse().unwrap()], ..SandboxConfig::default() };
        printed(&site.sandbox_with(config), &connect(port)).await;
    }
}

#[tokio::test]
#[ignore = "needs Landlock, seccomp and Python"]
async fn every_way_to_send_is_judged() {
    let (site, (_listener, tcp)) = (Site::new(), listener());
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let (sandbox, udp) = (site.sandbox(), udp.local_addr().unwrap());
    let udp = format!(r#"("127.0.0.1", {})"#, udp.port());
    for code in [
        format!(r#"socket().connect(("0.0.0.0", {tcp}))"#),
        format!(r#"socket(AF_INET6).connect(("::ffff:127.0.0.1", {tcp}))"#),
        format!(r#"socket().sendto(b"x", MSG_FASTOPEN, ("127.0.0.1", {tcp}))"#),
        format!("socket(type=SOCK_DGRAM).connect({udp})"),
        format!(r#"socket(type=SOCK_DGRAM).sendto(b"x", {udp})"#),
        format!(r#"socket(type=SOCK_DGRAM).sendmsg([b"x"], [], 0, {udp})"#),
    ] {
        assert_fails(&sandbox, &python(&code), "your commands did not start").await;
    }
}

#[tokio::test]
#[ignore = "needs Landlock, seccomp and Python"]
async fn a_server_is_reached_by_its_principal_in_any_session_and_by_a_browser() {
    let site = Site::new();
    let owner = site.sandbox();
    let everyone = [of_member(&owner, "ann"), of_member(&owner, "bob"), owner];
    for author in &everyone {
        // The client starts first, and learns the port later.
        let elsewhere = author.for_session(SessionId(9), author.principal(), &Workspace::Shared).unwrap();
        let script = "mkfifo port; echo >$READY; read p <port; : </dev/tcp/localhost/$p";
        let client = Background::start(&elsewhere, script).await;
        let server = Background::start(author, &server(r#"s = socket(); s.bind(("127.0.0.1", 0))"#)).await;
        let port = server.said.parse().unwrap();
        printed(author, &format!("echo {port} >port")).await;
        client.assert_succeeds().await;
        std::net::TcpStream::connect(("127.0.0.1", port)).unwrap();
        for other in everyone.iter().filter(|it| it.principal() != author.principal()) {
            assert_fails(other, &connect(port), "tools.local_services").await;
        }
    }
}

#[tokio::test]
#[ignore = "needs Landlock, seccomp and Python"]
async fn a_port_is_closed_again_once_another_listens_there() {
    let site = Site::new();
    let sandbox = site.sandbox();
    let code = r#"s = create_server(("127.0.0.1", 0)); address = s.getsockname(); create_connection(address); s.close()
os.mkfifo("go"); print(address[1], file=open(os.environ["READY"], "w"), flush=True); open("go").read()
assert socket().connect_ex(address) == 13"#;
    let client = Background::start(&sandbox, &python(code)).await;
    let _other = TcpListener::bind(("127.0.0.1", client.said.parse().unwrap())).unwrap();
    printed(&sandbox, "echo >go").await;
    client.assert_succeeds().await;
}

#[tokio::test]
#[ignore = "needs Landlock, seccomp and Python"]
async fn a_command_talks_to_itself_over_udp_and_unix_sockets() {
    let site = Site::new();
    let code = r#"
for family, address in (AF_INET, ("127.0.0.1", 0)), (AF_UNIX, "own"), (AF_UNIX, ""):
    s = socket(family, SOCK_DGRAM); s.bind(address)
    socket(family, SOCK_DGRAM).sendto(b"x", s.getsockname()); s.recv(1)
a, b = socketpair(); a.sendmsg([b"x"]); b.recv(1)"#;
    printed(&site.sandbox(), &python(code)).await;
}

#[tokio::test]
#[ignore = "needs Landlock, seccomp and Python"]
async fn a_socket_file_is_reached_by_the_principal_that_serves_it() {
    let (site, tmp) = (Site::new(), tempfile::tempdir_in("/tmp").unwrap());
    let owner = site.sandbox();
    for path in [site.path("tenax/workspace/socket"), tmp.path().join("socket")] {
        let _server =
            Background::start(&owner, &server(&format!("s = socket(AF_UNIX); s.bind({path:?})"))).await;
        let connect = python(&format!("socket(AF_UNIX).connect({path:?})"));
        printed(&owner, &connect).await;
        assert_fails(&of_member(&owner, "ann"), &connect, "do not serve").await;
    }
}

#[tokio::test]
#[ignore = "needs Landlock, seccomp and Python"]
async fn a_socket_served_from_outside_needs_a_write_path_wherever_it_is() {
    let (site, tmp) = (Site::new(), tempfile::tempdir_in("/tmp").unwrap());
    let sandbox = site.sandbox();
    for path in [tmp.path().join("socket"), site.path("outside/socket"), site.path("tenax/workspace/socket")]
    {
        let _listener = UnixListener::bind(&path).unwrap();
        let connect = format!("ln -sf {path:?} link; {}", python(r#"socket(AF_UNIX).connect("link")"#));
        assert_fails(&sandbox, &connect, "socket, a socket that your commands do not serve").await;
        printed(&site.sandbox_with(writing(&path)), &connect).await;
    }
    assert_fails(&sandbox, &python(r#"socket(AF_UNIX).connect("socket")"#), "Connection refused").await;

    let name = tmp.path().display().to_string();
    let _abstract = UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    let send = python(&format!(r#"socket(AF_UNIX, SOCK_DGRAM).sendto(b"x", "\0{name}")"#));
    assert_fails(&sandbox, &send, "do not serve").await;
}

#[tokio::test]
#[ignore = "needs Landlock, seccomp and bash"]
async fn a_configured_proxy_is_reached_on_this_machine() {
    let (site, (_proxy, port)) = (Site::new(), listener());
    let env = [("https_proxy".to_owned(), format!("http://localhost:{port}").into())].into();
    printed(&site.sandbox_with(SandboxConfig { env, ..SandboxConfig::default() }), &connect(port)).await;
}

#[tokio::test]
#[ignore = "needs Landlock, seccomp and bash"]
async fn with_the_network_off_not_even_a_named_service_is_reached() {
    let (site, (_listener, port)) = (Site::new(), listener());
    let local_services = vec![port.to_string().parse().unwrap()];
    let sandbox = site.sandbox_with(SandboxConfig {
        network: Network::Off,
        local_services,
        ..SandboxConfig::default()
    });
    for protocol in ["tcp", "udp"] {
        assert_fails(&sandbox, &format!("echo >/dev/{protocol}/127.0.0.1/{port}"), "tools.network").await;
    }
}
