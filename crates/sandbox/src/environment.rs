//! The variables that commands get. The daemon's own hold its keys, so only listed ones pass.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fmt};

use secrecy::ExposeSecret;
use tenax_core::principal::Principal;

use crate::account::Account;
use crate::addresses;
use crate::config::{Allowance, Credential};

/// The daemon's variables that pass, in any letter case. So do all that begin with `LC_`.
#[rustfmt::skip]
const ALLOWED: &[&str] = &[
    "LANG", "LANGUAGE", "LOGNAME", "SHELL", "TZ", "USER",
    // Toolchains
    "AR", "CC", "CFLAGS", "CONDA_PREFIX", "CPATH", "CPPFLAGS", "CXX", "CXXFLAGS", "DEVELOPER_DIR", "GOROOT",
    "JAVA_HOME", "LDFLAGS", "LD_LIBRARY_PATH", "LIBRARY_PATH", "NVM_DIR", "PKG_CONFIG_PATH", "PYENV_ROOT",
    "PYENV_VERSION", "RUSTFLAGS", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "SDKROOT", "VIRTUAL_ENV",
    // Settings for proxies and mirrors
    "CARGO_REGISTRIES_CRATES_IO_PROTOCOL", "GONOSUMDB", "GOPRIVATE", "NO_PROXY", "NPM_CONFIG_NOPROXY",
    "PIP_DEFAULT_TIMEOUT", "PIP_TRUSTED_HOST", "UV_NATIVE_TLS",
];

/// The variables that pass only to owners.
const GIT_IDENTITY: &[&str] =
    &["GIT_AUTHOR_EMAIL", "GIT_AUTHOR_NAME", "GIT_COMMITTER_EMAIL", "GIT_COMMITTER_NAME"];

/// The variables that hold the addresses of proxies and mirrors. They pass, but their passwords are a credential.
#[rustfmt::skip]
const ADDRESSES: &[&str] = &[
    "ALL_PROXY", "CARGO_HTTP_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "NPM_CONFIG_HTTPS_PROXY", "NPM_CONFIG_PROXY",
    "PIP_PROXY",
    "COREPACK_NPM_REGISTRY", "GOPROXY", "GOSUMDB", "HF_ENDPOINT", "NPM_CONFIG_REGISTRY", "PIP_EXTRA_INDEX_URL",
    "PIP_FIND_LINKS", "PIP_INDEX_URL", "RUSTUP_DIST_SERVER", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_INDEX",
    "UV_INDEX_URL", "YARN_NPM_REGISTRY_SERVER", "YARN_REGISTRY",
];

/// The variables that name certificates. They pass too, and what they name can be read.
#[rustfmt::skip]
pub const CERTIFICATES: &[&str] = &[
    "CARGO_HTTP_CAINFO", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NIX_SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS",
    "NPM_CONFIG_CAFILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE",
];

/// The variables that tell programs that nobody is there to answer a prompt or close an editor.
const UNATTENDED: &[(&str, &str)] = &[
    ("GIT_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("NO_COLOR", "1"),
    ("PAGER", "cat"),
    ("TERM", "dumb"),
];

/// Version managers, by the variable that names each one's folder and its default in the user's
/// home. Commands have another `HOME`, so the default has to be spelled out for them.
pub const VERSION_MANAGERS: &[(&str, &str)] =
    &[("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv"), ("NVM_DIR", ".nvm")];

/// All the variables of a fresh shell.
pub struct Environment {
    variables: BTreeMap<OsString, OsString>,
    /// Whether a password was taken out of an address.
    pub lacks_password: bool,
}

impl Environment {
    /// Returns the variables of `principal`, whose commands have `home` as their `HOME`.
    pub fn new(principal: &Principal, allowance: &Allowance, home: &Path, user_home: Option<&Path>) -> Self {
        let mut lists = vec![ALLOWED, ADDRESSES, CERTIFICATES];
        lists.extend(allowance.credentials.iter().map(|&login| variables_of(login)));
        lists.extend((*principal == Principal::Owner).then_some(GIT_IDENTITY));
        let allowed = |name: &OsStr| {
            lists.iter().any(|list| is_among(name, list)) || name.as_encoded_bytes().starts_with(b"LC_")
        };
        let mut variables: BTreeMap<_, _> = env::vars_os().filter(|(name, _)| allowed(name)).collect();
        let mut lacks_password = false;
        if !allowance.credentials.contains(&Credential::Proxy) {
            for (_, value) in variables.iter_mut().filter(|(name, _)| is_among(name, ADDRESSES)) {
                let stripped = addresses::without_passwords(&value.to_string_lossy()).into();
                lacks_password |= *value != stripped;
                *value = stripped;
            }
        }
        variables.extend(UNATTENDED.iter().map(|&(name, value)| (name.into(), value.into())));

        let mut path = env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
        for installed_by_commands in [".local/bin", ".cargo/bin"] {
            path.push(":");
            path.push(home.join(installed_by_commands));
        }
        variables.insert("PATH".into(), path);
        variables.insert("HOME".into(), home.into());

        if let Some(user_home) = user_home {
            let mut defaults: Vec<_> =
                VERSION_MANAGERS.iter().map(|&(name, folder)| (name, user_home.join(folder))).collect();
            if allowance.credentials.contains(&Credential::Gh) {
                let settings =
                    env::var_os("XDG_CONFIG_HOME").map_or(user_home.join(".config"), PathBuf::from);
                defaults.push(("GH_CONFIG_DIR", settings.join("gh")));
            }
            for (name, folder) in defaults.into_iter().filter(|(_, folder)| folder.is_dir()) {
                variables.entry(name.into()).or_insert(folder.into());
            }
        }
        variables
            .extend(allowance.env.iter().map(|(name, value)| (name.into(), value.expose_secret().into())));
        Self { variables, lacks_password }
    }

    /// Returns the variables of a reviewer, whose home is `scratch`. It gets no login, nothing of `tools.env`
    /// but `PATH`, and no address of a proxy or a mirror, since that may hold a password.
    pub fn for_review(&self, account: &Account, scratch: &Path) -> Self {
        let logins: Vec<_> =
            account.allowance.credentials.iter().flat_map(|&login| variables_of(login)).collect();
        let may_be_secret = |name: &OsStr, value: &OsStr| {
            logins.iter().any(|login| name.eq_ignore_ascii_case(login))
                || account.allowance.env.keys().any(|configured| name == OsStr::new(configured))
                || value.to_string_lossy().contains('@')
        };
        let mut variables = self.variables.clone();
        variables.retain(|name, value| name == "PATH" || !may_be_secret(name, value));
        variables.extend(["HOME", "TMPDIR"].map(|name| (name.into(), scratch.into())));
        // With these, Python finds what the agent has installed, and cargo builds without writing the folder.
        variables.insert("PYTHONUSERBASE".into(), account.home.join(".local").into());
        variables.insert("CARGO_TARGET_DIR".into(), scratch.join("target").into());
        Self { variables, ..*self }
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    /// Lists the values that name proxies and mirrors.
    pub fn addresses(&self) -> impl Iterator<Item = &str> {
        self.iter().filter(|(name, _)| is_among(name, ADDRESSES)).filter_map(|(_, value)| value.to_str())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.variables.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }
}

/// Shows only the names, since the values may be secrets.
impl fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.variables.keys()).finish()
    }
}

fn is_among(name: &OsStr, list: &[&str]) -> bool {
    list.iter().any(|listed| name.eq_ignore_ascii_case(listed))
}

fn variables_of(login: Credential) -> &'static [&'static str] {
    match login {
        Credential::Git | Credential::Proxy => &[],
        Credential::Gh => &["GH_CONFIG_DIR", "GH_ENTERPRISE_TOKEN", "GH_HOST", "GH_TOKEN", "GITHUB_TOKEN"],
        Credential::SshAgent => &["SSH_AUTH_SOCK"],
    }
}
