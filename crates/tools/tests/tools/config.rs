use std::time::Duration;

use tenax_tools::{Approvals, Credential, Network, ToolsConfig};

use crate::site::{Site, printed};

fn parse(yaml: &str) -> Result<ToolsConfig, String> {
    serde_saphyr::from_str(yaml).map_err(|error| error.to_string())
}

#[test]
fn settings_are_read_as_people_type_them() {
    let config =
        parse("approvals: NEVER\ntimeout: 90\nread_paths: ~/notes\ncredentials: [Git, ssh-agent]").unwrap();
    assert_eq!(config.approvals, Approvals::Never);
    assert_eq!(config.timeout, Duration::from_secs(90));
    assert_eq!(config.read_paths, [std::path::Path::new("~/notes")]);
    assert_eq!(config.credentials, [Credential::Git, Credential::SshAgent]);
    for (words, network) in [("off Off 'OFF' false no", Network::Off), ("on 'on' True yes", Network::On)] {
        for word in words.split(' ') {
            assert_eq!(parse(&format!("network: {word}")).unwrap().network, network, "{word}");
        }
    }
}

#[test]
fn empty_settings_are_the_defaults() {
    let empty =
        parse("workspace:\napprovals:\ntimeout:\nread_paths:\nwrite_paths:\nenv:\nnetwork:\ncredentials:\n");
    assert_eq!(format!("{:?}", empty.unwrap()), format!("{:?}", ToolsConfig::default()));
    assert_eq!(ToolsConfig::default().timeout, Duration::from_secs(600));
}

#[test]
fn a_wrong_setting_names_what_would_be_right() {
    for (yaml, cure) in [
        ("approvals: ask", "always"),
        ("network: maybe", "off"),
        ("credentials: [aws]", "ssh-agent"),
        ("env: {PYTHON: 3.10}", "quotes"),
        ("env: [A=b]", "NAME: value"),
        ("readpaths: []", "read_paths"),
    ] {
        assert!(parse(yaml).unwrap_err().contains(cure), "{yaml}");
    }
}

#[tokio::test]
async fn configured_variables_reach_commands_but_no_debug_output() {
    let (site, yaml) = (Site::new(), "env: {TOKEN: hidden, JOBS: 4, CI: true}");
    let tools = site.tools(yaml);
    assert_eq!(printed(&tools, "echo $TOKEN $JOBS $CI").await, "hidden 4 true");
    assert!(!format!("{tools:?} {:?}", parse(yaml)).contains("hidden"));
}

#[test]
fn the_workspace_is_where_the_config_says() {
    let site = Site::new();
    assert_eq!(site.tools("workspace: a/b").folder(), site.path("tenax/a/b"));
}
