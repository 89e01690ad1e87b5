//! The name of a network service: a port on this machine, or a host and a port.

use std::fmt;
use std::net::Ipv6Addr;
use std::str::FromStr;

use tenax_core::text::headline;

/// A network service, written as `5432` or `host:port`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Service {
    /// A name or an address, without brackets. `None` stands for every address of this machine.
    pub(crate) host: Option<String>,
    pub(crate) port: u16,
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` does not name a service; write a port or host:port, as in 5432, db:5432 or [::1]:5432")]
pub struct BadService(String);

impl FromStr for Service {
    type Err = BadService;

    fn from_str(text: &str) -> Result<Self, BadService> {
        let bad = || BadService(headline(text, 80));
        let (host, port) = match text.trim().rsplit_once(':') {
            Some((host, port)) => (Some(parse_host(host).ok_or_else(bad)?), port),
            None => (None, text.trim()),
        };
        Ok(Self { host, port: port.parse().ok().filter(|&port| port != 0).ok_or_else(bad)? })
    }
}

fn parse_host(host: &str) -> Option<String> {
    if let Some(address) = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        return Some(address.parse::<Ipv6Addr>().ok()?.to_string());
    }
    let is_name = !host.is_empty() && host.chars().all(|it| it.is_ascii_alphanumeric() || "-._".contains(it));
    is_name.then(|| host.to_ascii_lowercase())
}

impl fmt::Display for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.host {
            None => write!(f, "{}", self.port),
            Some(host) if host.contains(':') => write!(f, "[{host}]:{}", self.port),
            Some(host) => write!(f, "{host}:{}", self.port),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_service_is_shown_as_it_is_written() {
        for text in ["5432", "signal_cli:8080", "10.0.0.1:1", "[::1]:65535"] {
            assert_eq!(text.parse::<Service>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn anything_else_is_refused_with_the_form() {
        for text in ["", "0", "65536", "db", "db:", ":1", "::1:1", "http://db:1", "[db]:1"] {
            assert!(text.parse::<Service>().unwrap_err().to_string().contains("host:port"), "{text}");
        }
    }
}
