use std::os::unix::fs::symlink;
use std::time::Duration;

use tenax_tools::{Approvals, Credential, Network, ToolsConfig, ToolsError};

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
fn the_workspace_is_created_in_the_home() {
    let site = Site::new();
    assert_eq!(site.tools("").folder(), site.path("tenax/workspace"));
    assert_eq!(site.tools("workspace: a/b").folder(), site.path("tenax/a/b"));
    assert!(site.path("tenax/a/b").is_dir());
}

#[test]
fn a_path_that_would_expose_tenax_is_refused() {
    let site = Site::new();
    symlink(site.path("tenax"), site.path("link")).unwrap();
    std::fs::remove_file(site.path("tenax/.env")).unwrap();
    symlink(site.path("outside/note"), site.path("tenax/.env")).unwrap();
    for yaml in [
        "workspace: .",
        "write_paths: [..]",
        "read_paths: [/]",
        "read_paths: [../link]",
        "read_paths: [tenax.db]",
        "read_paths: [../outside]",
    ] {
        let error = site.try_tools(yaml).unwrap_err();
        assert!(matches!(error, ToolsError::HoldsHome { .. }), "{yaml}: {error}");
        assert!(error.to_string().contains(yaml.split(':').next().unwrap()), "{yaml}: {error}");
    }
}

#[test]
fn a_path_that_is_missing_is_named() {
    let error = Site::new().try_tools("write_paths: [absent]").unwrap_err().to_string();
    assert!(error.starts_with("tools.write_paths") && error.contains("absent"), "{error}");
}

#[tokio::test]
async fn another_folder_can_take_the_place_of_the_workspace() {
    let site = Site::new();
    let tools = site.tools("").in_folder(&site.path("outside")).unwrap();
    assert_eq!(printed(&tools, "cat note").await, "hidden");
    assert!(tools.sandbox_summary().ends_with("outside"));
    assert!(matches!(tools.in_folder(&site.path("")), Err(ToolsError::HoldsHome { .. })));
    assert!(matches!(tools.in_folder(&site.path("outside/note")), Err(ToolsError::Unusable { .. })));
}
