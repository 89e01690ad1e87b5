//! The rule for the addresses that a model may have fetched: public ones, and the hosts that the user has listed.
//!
//! Names are judged as they are resolved for the connection, so they can't change in between.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use reqwest::Client;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use tokio::sync::OnceCell;
use url::{Host, Url};

/// IANA's special-purpose networks, each with the length of its prefix.
#[rustfmt::skip]
const SPECIAL_V4: [([u8; 4], u32); 14] = [
    ([0, 0, 0, 0], 8), ([10, 0, 0, 0], 8), ([100, 64, 0, 0], 10), ([127, 0, 0, 0], 8), ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12), ([192, 0, 0, 0], 24), ([192, 0, 2, 0], 24), ([192, 88, 99, 0], 24),
    ([192, 168, 0, 0], 16), ([198, 18, 0, 0], 15), ([198, 51, 100, 0], 24), ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

#[derive(Debug, thiserror::Error)]
#[error("{0} is not a public address; the user can allow it in tools.web.private_hosts")]
pub struct NotPublic(String);

/// An HTTP client that reaches only public addresses and the listed hosts.
#[derive(Debug)]
pub struct PublicClient {
    resolver: Arc<PublicResolver>,
    http: OnceCell<Client>,
}

impl PublicClient {
    pub fn new(private_hosts: &[String]) -> Self {
        let host = |typed: &String| {
            let bare = typed.trim().rsplit("://").next()?;
            Some(Url::parse(&format!("http://{bare}")).ok()?.host_str()?.to_owned())
        };
        let resolver = PublicResolver { private_hosts: private_hosts.iter().filter_map(host).collect() };
        Self { resolver: Arc::new(resolver), http: OnceCell::new() }
    }

    /// Checks a host that is written as an address. Such a host is never resolved, so the client
    /// itself would let it through.
    pub fn admit(&self, url: &Url) -> Result<(), NotPublic> {
        let (host, address): (_, IpAddr) = match url.host() {
            Some(host @ Host::Ipv4(address)) => (host.to_string(), address.into()),
            Some(host @ Host::Ipv6(address)) => (host.to_string(), address.into()),
            Some(Host::Domain(_)) | None => return Ok(()),
        };
        if is_public(address) || self.resolver.private_hosts.contains(&host) {
            Ok(())
        } else {
            Err(NotPublic(host))
        }
    }

    /// Returns the client. It uses no proxy, which would look names up where the resolver can't see.
    pub async fn http(&self) -> reqwest::Result<&Client> {
        let build = async || tenax_net::builder().no_proxy().dns_resolver(self.resolver.clone()).build();
        self.http.get_or_try_init(build).await
    }
}

/// A DNS resolver that leaves out the addresses that are not allowed.
#[derive(Debug)]
struct PublicResolver {
    private_hosts: Vec<String>,
}

impl Resolve for PublicResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let is_listed = self.private_hosts.iter().any(|host| host == name.as_str());
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let allowed: Vec<SocketAddr> = found.filter(|it| is_listed || is_public(it.ip())).collect();
            if allowed.is_empty() {
                return Err(NotPublic(name.as_str().to_owned()).into());
            }
            Ok(Box::new(allowed.into_iter()) as Addrs)
        })
    }
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let holds = |&(network, prefix)| {
                (address.to_bits() ^ u32::from_be_bytes(network)).leading_zeros() >= prefix
            };
            !SPECIAL_V4.iter().any(holds)
        }
        IpAddr::V6(address) => match address.segments() {
            // NAT64, by which a host without IPv4 reaches it.
            [0x64, 0xff9b, 0, 0, 0, 0, ..] => is_public(Ipv4Addr::from_bits(address.to_bits() as u32).into()),
            [0x2001, ..=0x1ff | 0xdb8, ..] | [0x2002 | 0x3fff, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_addresses_are_public_however_they_are_wrapped() {
        let public =
            "1.1.1.1 100.128.0.1 172.32.0.1 223.255.255.255 2606:4700::1 64:ff9b::101:101 ::ffff:1.1.1.1";
        let special = "0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.1.1 172.31.0.1 192.168.1.1 198.19.0.1 \
            224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1 fc00::1 fe80::1";
        for (addresses, expected) in [(public, true), (special, false)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
