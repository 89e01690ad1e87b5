//! The rules that go by an address alone: what is always open, and what is always closed.

use std::fs;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};

use crate::refusal::Refusal;
use crate::service::Service;

const DNS_PORT: u16 = 53;

/// Returns whether `ip` leads to this machine.
pub fn is_local(ip: IpAddr) -> bool {
    // If the machine's addresses can't be listed, the system is asked whether it can bind this one.
    let is_listed = || match if_addrs::get_if_addrs() {
        Ok(interfaces) => interfaces.iter().any(|interface| interface.ip() == ip),
        Err(_) => std::net::UdpSocket::bind((ip, 0)).is_ok(),
    };
    is_loopback(ip) || is_listed()
}

fn is_loopback(ip: IpAddr) -> bool {
    ip.is_loopback() || ip.is_unspecified()
}

/// Returns whether `target` is one of `services`. A host's name is looked up now, since containers move.
pub fn is_among<'a>(target: SocketAddr, services: impl IntoIterator<Item = &'a Service>) -> bool {
    let is_target = |address: SocketAddr| {
        let ip = address.ip().to_canonical();
        let are_both_localhost = [ip, target.ip()].into_iter().all(is_localhost);
        ip == target.ip() || are_both_localhost
    };
    services.into_iter().filter(|service| service.port == target.port()).any(|service| match &service.host {
        None => is_local(target.ip()),
        Some(host) => (host.as_str(), service.port).to_socket_addrs().is_ok_and(|mut all| all.any(is_target)),
    })
}

/// Returns whether `ip` is one of the usual ways to write `localhost`.
fn is_localhost(ip: IpAddr) -> bool {
    ip == Ipv4Addr::LOCALHOST || ip.is_unspecified() || ip.is_ipv6() && ip.is_loopback()
}

/// Returns whether `target` is a name server of this machine's.
pub fn is_resolver(target: SocketAddr) -> bool {
    target.port() == DNS_PORT
        && resolvers(&fs::read_to_string("/etc/resolv.conf").unwrap_or_default()).contains(&target.ip())
}

fn resolvers(settings: &str) -> Vec<IpAddr> {
    let address =
        |line: &str| line.strip_prefix("nameserver")?.trim().split(['%', ' ', '\t']).next()?.parse().ok();
    let listed: Vec<_> = settings.lines().filter_map(address).collect();
    if listed.is_empty() { vec![Ipv4Addr::LOCALHOST.into()] } else { listed }
}

/// Returns why `target` is closed whoever listens there, if it is.
pub fn closed(target: SocketAddr, own_services: &[Service]) -> Option<Refusal> {
    let is_link_local = match target.ip().to_canonical() {
        IpAddr::V4(ip) => ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_unicast_link_local(),
    };
    if is_link_local {
        return Some(Refusal::LinkLocal(target));
    }
    own_services.iter().find(|&service| is_among(target, [service])).cloned().map(Refusal::OwnService)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn link_local_addresses_are_closed_and_private_ones_are_not() {
        let is_closed = |ip: &str| closed(SocketAddr::new(ip.parse().unwrap(), 80), &[]).is_some();
        assert!(
            ["169.254.0.1", "169.254.255.254", "::ffff:169.254.1.1", "fe80::1", "febf::1"]
                .into_iter()
                .all(is_closed)
        );
        assert!(!["10.0.0.1", "192.168.1.1", "169.253.0.1", "fd00::1", "fec0::1"].into_iter().any(is_closed));
    }

    #[test]
    fn a_service_stands_for_one_port_of_one_host() {
        let fits =
            |service: &str, target: &str| is_among(target.parse().unwrap(), [&service.parse().unwrap()]);
        assert!(
            fits("80", "127.0.0.9:80")
                && fits("127.0.0.1:80", "[::1]:80")
                && fits("10.1.1.1:80", "10.1.1.1:80")
        );
        assert!(
            !fits("80", "127.0.0.1:81")
                && !fits("80", "198.51.100.77:80")
                && !fits("127.0.0.1:80", "127.0.0.2:80")
        );
    }

    #[test]
    fn the_resolvers_are_those_that_the_c_library_would_ask() {
        let shown = |settings| resolvers(settings).iter().map(IpAddr::to_string).collect::<Vec<_>>();
        assert_eq!(
            shown("#nameserver 1.1.1.1\nnameserver 127.0.0.53\nnameserver\tfe80::1%eth0"),
            ["127.0.0.53", "fe80::1"]
        );
        assert_eq!(shown(""), ["127.0.0.1"]);
    }
}
