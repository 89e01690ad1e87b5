//! Two hosts, each a network namespace that the test makes. No packet leaves them.

use std::process::Command;

use tenax_sandbox::SandboxConfig;

use crate::site::{Site, assert_fails, daemon, printed};

/// Sets up this host as 10.9.0.1 and the other as 10.9.0.2, each with listeners, and runs its arguments here.
/// This host also has a name server on 127.0.0.53, which answers every query with the other's address.
const TWO_HOSTS: &str = r#"
import ctypes, os, subprocess, sys, threading
from socket import *

def shell(script):
    subprocess.run(["sh", "-ec", script], check=True)

def listen():
    return [create_server(("::", port), family=AF_INET6, dualstack_ipv6=True) for port in (22, 443, 8080)]

def other_host():
    assert ctypes.CDLL(None).unshare(0x40000000) == 0
    shell(f"""ip link add there type veth peer name here netns {os.getpid()}
        ip address add 10.9.0.2/24 dev there; ip link set there up""")
    listeners.extend(listen())

def answer(server):
    while True:
        query, client = server.recvfrom(512)
        is_ipv4 = query[-3] == 1
        header = query[:2] + bytes([0x81, 0x80, 0, 1, 0, is_ipv4, 0, 0, 0, 0])
        record = bytes([0xC0, 12, 0, 1, 0, 1, 0, 0, 0, 9, 0, 4, 10, 9, 0, 2])
        server.sendto(header + query[12:] + record * is_ipv4, client)

listeners = listen()
thread = threading.Thread(target=other_host); thread.start(); thread.join()
shell("""ip link set lo up; ip address add 10.9.0.1/24 dev here; ip address add 10.9.0.3/24 dev here
    ip address add fd09::1/64 dev here nodad; ip link set here up
    echo nameserver 127.0.0.53 >resolv.conf; mount --bind resolv.conf /etc/resolv.conf""")
resolver = socket(type=SOCK_DGRAM); resolver.bind(("127.0.0.53", 53))
threading.Thread(target=answer, args=[resolver], daemon=True).start()
subprocess.run(sys.argv[1:])
"#;

#[tokio::test]
#[ignore = "needs Landlock, seccomp, user namespaces, iproute2 and Python"]
async fn a_port_that_is_closed_here_is_open_on_other_hosts() {
    let own_services = vec!["signal.test:8080".parse().unwrap()];
    let Some(sandbox) = daemon::sandbox(SandboxConfig { own_services, ..SandboxConfig::default() }) else {
        let site = Site::new();
        let test = daemon::command(&site);
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--net", "--mount", "python3", "-c", TWO_HOSTS]);
        command.arg(test.get_program()).args(test.get_args()).current_dir(site.path(""));
        return daemon::assert_passes(
            command.envs(test.get_envs().flat_map(|(name, value)| Some((name, value?)))),
        );
    };
    for port in [22, 443] {
        printed(&sandbox, &format!(": </dev/tcp/10.9.0.2/{port} && : </dev/tcp/forge.test/{port}")).await;
        for here in
            ["127.0.0.1", "127.1.2.3", "::1", "::", "10.9.0.1", "10.9.0.3", "::ffff:10.9.0.1", "fd09::1"]
        {
            assert_fails(&sandbox, &format!(": </dev/tcp/{here}/{port}"), "did not start").await;
        }
    }
    assert_fails(&sandbox, ": </dev/tcp/10.9.0.2/8080", "signal.test:8080, which Tenax itself uses").await;
    assert_fails(&sandbox, ": </dev/tcp/127.0.0.1/81", "nothing listens").await;
}
