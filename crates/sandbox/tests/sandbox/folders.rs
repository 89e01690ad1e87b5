use std::net::{TcpListener, UdpSocket};

use tenax_core::folder::Folder;
use tenax_core::ids::SessionId;
use tenax_sandbox::{Sandbox, SandboxConfig};

use crate::site::{Site, assert_fails, printed, writing};

fn in_docs(site: &Site, config: SandboxConfig) -> Sandbox {
    for name in ["shop/.git/HEAD", "shop/docs/a", "shop/src/a", "blog/.git/HEAD"] {
        site.write(&format!("tenax/workspace/{name}"), "text");
    }
    let sandbox = site.sandbox_with(config);
    let git_dirs = ["tenax/workspace/shop/.git", "outside"].map(|name| site.path(name).display().to_string());
    sandbox
        .in_folder(&Folder { git_dirs: git_dirs.into(), ..sandbox.find_folder("shop/docs").unwrap() })
        .unwrap()
}

#[tokio::test]
#[ignore = "needs Landlock"]
async fn beside_its_folder_a_command_writes_only_that_folders_git_directory() {
    let site = Site::new();
    let sandbox = in_docs(&site, SandboxConfig::default());
    assert_eq!(printed(&sandbox, "touch b ../.git/index && cat ../src/a").await, "text");
    for script in ["touch ../src/b", "rm ../src/a", "touch ../../blog/.git/index", "touch ../../new"] {
        assert_fails(&sandbox, script, "the workspace can only be read").await;
    }
    assert_fails(&sandbox, &format!("touch {}", site.path("outside/b").display()), "denied").await;
}

#[test]
fn a_folder_in_write_paths_can_be_chosen_for_as_long_as_it_is_listed() {
    let site = Site::new();
    let (outside, sandbox) = (site.path("outside"), site.sandbox_with(writing(site.path("outside"))));
    let folder = sandbox.find_folder(outside.to_str().unwrap()).unwrap();
    assert_eq!(sandbox.in_folder(&folder).unwrap().folder(), outside);
    assert!(site.sandbox().in_folder(&folder).unwrap_err().to_string().contains("tools.write_paths"));
}

#[tokio::test]
#[ignore = "needs Landlock and Python"]
async fn a_reviewer_reads_the_work_but_has_no_way_to_write_it_no_login_and_no_network() {
    let site = Site::new();
    let env = [("DEPLOY_TOKEN".to_owned(), "hidden".into())].into();
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let ports = [tcp.local_addr(), udp.local_addr()].map(|address| address.unwrap().port());
    let local_services = ports.map(|port| port.to_string().parse().unwrap()).into();
    let agent = in_docs(&site, SandboxConfig { env, local_services, ..writing(site.path("outside")) });
    let home = printed(
        &agent,
        "echo hidden > ~/.netrc; mkdir -p ~/.local/bin; cp /bin/echo ~/.local/bin/say; echo $HOME",
    )
    .await;
    let reviewer = agent.for_review(SessionId(7));

    assert_eq!(
        printed(&reviewer, "touch $TMPDIR/a ~/b 2>/dev/null && say $(cat a ../src/a)$DEPLOY_TOKEN").await,
        "texttext"
    );
    let (outside, netrc) =
        (format!("touch {}", site.path("outside/b").display()), format!("cat {home}/.netrc"));
    for script in ["touch b", "rm a", "touch ../.git/index", "mktemp -p /tmp", &outside, &netrc] {
        assert_fails(&reviewer, script, "no finding").await;
    }
    for (kind, port) in ["STREAM", "DGRAM"].into_iter().zip(ports) {
        let script = format!(
            "python3 -c 'from socket import *; socket(AF_INET, SOCK_{kind}).connect((\"127.0.0.1\", {port}))'"
        );
        printed(&agent, &script).await;
        assert_fails(&reviewer, &script, "no network").await;
    }
}
