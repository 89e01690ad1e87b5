//! What commands get of the user's home and environment, shown with a made-up user.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixListener;
use std::process::Command;
use std::{env, fs};

use tenax_sandbox::{Credential, SandboxConfig};

use crate::site::{Site, assert_fails, daemon, of_member, printed, reading};

/// The variables have to come from the daemon's environment, so each test runs in a new process.
fn daemon_of_user(site: &Site) -> Command {
    site.write(
        "user/.gitconfig",
        "[user]\nname = \"A \\\"Test\\\" #1\"\nemail = a@example.com\n[credential]\nhelper = store\n",
    );
    site.write("user/.git-credentials", "https://user:hidden@example.com\n");
    site.write("user/.config/gh/hosts.yml", "hidden");
    site.write("user/.ssh/id_ed25519", "hidden");
    site.write("user/.cargo/credentials.toml", "hidden");
    site.write("user/.cargo/config.toml", "[net]\nretry = 9\n");
    site.write("user/.npmrc", "//example.com/:_authToken=hidden\n");
    site.write("user/.pip/pip.conf", "[global]\nindex-url = http://me:hidden@127.0.0.1:2/simple\n");
    site.write("user/.local/share/keyrings/login", "hidden");
    site.write("user/.rustup/settings.toml", "rustup");
    site.write("user/.nvm/versions/node/v22/lib/tool.sh", "#!/bin/sh\necho from nvm");
    let tool = site.path("user/.nvm/versions/node/v22/lib/tool.sh");
    fs::set_permissions(&tool, fs::Permissions::from_mode(0o755)).unwrap();

    let on_path = [
        "user/.nvm/versions/node/v22/bin",
        "user/.cargo/bin",
        "user/.local/bin",
        "user/bin",
        "user",
        "tenax",
        "",
    ];
    let on_path = on_path.map(|folder| site.path(folder));
    on_path.iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
    symlink(tool, on_path[0].join("tool")).unwrap();
    let path =
        env::join_paths(on_path.into_iter().chain(["/usr/local/bin", "/usr/bin", "/bin"].map(Into::into)));

    let mut command = daemon::command(site);
    for inherited in
        ["CARGO_HOME", "RUSTUP_HOME", "NVM_DIR", "XDG_CONFIG_HOME", "GH_CONFIG_DIR", "GIT_CONFIG_GLOBAL"]
    {
        command.env_remove(inherited);
    }
    command
        .env("HOME", site.path("user"))
        .env("PATH", path.unwrap())
        .env("SSH_AUTH_SOCK", site.path("agent"));
    command.envs([("OPENAI_API_KEY", "hidden"), ("GH_TOKEN", "hidden"), ("NPM_CONFIG__AUTH", "hidden")]);
    command.env("npm_config_registry", "http://me:hidden@127.0.0.1:1").env("GIT_AUTHOR_NAME", "Owner");
    command
}

const GIT_LOGIN: &str = "echo url=https://example.com | git credential fill";

#[tokio::test]
async fn only_listed_variables_and_harmless_settings_are_passed_on() {
    let Some(sandbox) = daemon::sandbox(reading("~/bin")) else {
        return daemon::assert_passes(&mut daemon_of_user(&Site::new()));
    };
    let variables = printed(&sandbox, "env").await;
    assert!(variables.contains("npm_config_registry=http://127.0.0.1:1"), "{variables}");
    assert!(!variables.contains("hidden") && !variables.contains("SSH_AUTH_SOCK"), "{variables}");
    assert_eq!(printed(&sandbox, "cat ~/.cargo/config.toml; ! grep -r hidden ~").await, "[net]\nretry = 9");
}

#[tokio::test]
#[ignore = "needs Landlock and git"]
async fn toolchains_and_the_git_identity_come_without_any_login() {
    let Some(sandbox) = daemon::sandbox(SandboxConfig::default()) else {
        return daemon::assert_passes(&mut daemon_of_user(&Site::new()));
    };
    assert_eq!(printed(&sandbox, "tool; cat $RUSTUP_HOME/settings.toml").await, "from nvm\nrustup");
    assert_eq!(printed(&sandbox, "git config user.name").await, "A \"Test\" #1");
    printed(&sandbox, "cat ../../user/.cargo/config.toml").await;
    let logins =
        ".cargo/credentials.toml .git-credentials .config/gh/hosts.yml .npmrc .local/share/keyrings/login";
    for file in logins.split(' ').chain(["../tenax/.env"]) {
        assert_fails(&sandbox, &format!("cat ../../user/{file}"), "Permission denied").await;
    }
    assert_fails(&sandbox, GIT_LOGIN, "tools.credentials").await;
}

#[tokio::test]
#[ignore = "needs Landlock, git and Python"]
async fn listed_logins_are_given_until_they_are_taken_off_the_list() {
    let credentials = vec![Credential::Git, Credential::Gh, Credential::SshAgent];
    let Some(sandbox) = daemon::sandbox(SandboxConfig { credentials, ..SandboxConfig::default() }) else {
        let site = Site::new();
        let _agent = UnixListener::bind(site.path("agent")).unwrap();
        return daemon::assert_passes(daemon_of_user(&site).env("PATH", env::var_os("PATH").unwrap()));
    };
    assert!(printed(&sandbox, GIT_LOGIN).await.contains("password=hidden"));
    assert_eq!(printed(&sandbox, "echo $GH_TOKEN; cat $GH_CONFIG_DIR/hosts.yml").await, "hidden\nhidden");
    printed(&sandbox, r#"python3 -c "from socket import *; socket(AF_UNIX).connect('$SSH_AUTH_SOCK')""#)
        .await;
    assert_fails(&sandbox, "cat ../../user/.ssh/id_ed25519", "Permission denied").await;
    printed(&daemon::sandbox(SandboxConfig::default()).unwrap(), "! grep -r hidden ~").await;
}

#[tokio::test]
#[ignore = "needs Landlock and git"]
async fn a_member_gets_the_mirrors_but_no_identity_or_login_of_the_owners() {
    let credentials = vec![Credential::Git, Credential::Gh, Credential::SshAgent, Credential::Proxy];
    let Some(owner) = daemon::sandbox(SandboxConfig { credentials, ..SandboxConfig::default() }) else {
        return daemon::assert_passes(&mut daemon_of_user(&Site::new()));
    };
    let (ann, mirrors) =
        (of_member(&owner, "ann"), "echo $npm_config_registry; grep -o 'http.*' ~/.pip/pip.conf");
    assert_eq!(
        printed(&owner, mirrors).await,
        "http://me:hidden@127.0.0.1:1\nhttp://me:hidden@127.0.0.1:2/simple"
    );
    assert_eq!(printed(&ann, mirrors).await, "http://127.0.0.1:1\nhttp://127.0.0.1:2/simple");
    assert_fails(&ann, "echo HTTP error 401; false", "add proxy to tools.guests.credentials").await;
    assert!(printed(&ann, "git var GIT_AUTHOR_IDENT").await.starts_with("chat.ann <"));
    printed(&ann, "! env | grep -e hidden -e SSH_AUTH && ! grep -r hidden ~").await;
    assert_fails(&ann, GIT_LOGIN, "tools.guests.credentials").await;
}

#[tokio::test]
async fn a_link_left_in_the_private_home_is_not_written_through() {
    let site = Site::new();
    printed(&site.sandbox(), "ln -sf ../.env ~/.gitconfig").await;
    printed(&site.sandbox(), "test ! -L ~/.gitconfig").await;
    assert_eq!(site.read("tenax/.env"), "KEY=hidden");
}
