//! Reading the addresses that a call connects or sends to.

use std::ffi::OsStr;
use std::mem::offset_of;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use libc::{mmsghdr, msghdr, sockaddr_storage};
use rustix::io::Errno;

use super::caller::Caller;
use crate::kernel::Call;

/// The most messages that the kernel sends in one call.
const MOST_MESSAGES: u32 = 1024;

#[derive(Debug, PartialEq, Eq)]
pub enum Destination {
    /// An IPv4 address that was written as IPv6 is given as IPv4.
    Ip(SocketAddr),
    SocketFile(PathBuf),
    /// The name of a Unix socket that has no file, with the NUL that begins it.
    Abstract(Vec<u8>),
}

/// Lists the destinations of a call of `connect`, `sendto`, `sendmsg` or `sendmmsg`.
pub fn of(call: &Call, caller: &Caller) -> Result<Vec<Destination>, Errno> {
    let [_, second, third, _, fifth, sixth] = call.arguments;
    let places = match call.number {
        libc::SYS_connect => vec![(second, third as u32)],
        libc::SYS_sendto => vec![(fifth, sixth as u32)],
        libc::SYS_sendmsg => Vec::from_iter(place_in(&caller.read(second, size_of::<msghdr>())?)),
        _ => {
            let length = (third as u32).min(MOST_MESSAGES) as usize * size_of::<mmsghdr>();
            caller.read(second, length)?.chunks(size_of::<mmsghdr>()).filter_map(place_in).collect()
        }
    };
    let mut destinations = Vec::new();
    for (address, length) in places.into_iter().filter(|&(address, _)| address != 0) {
        let bytes = caller.read(address, size_of::<sockaddr_storage>().min(length as usize))?;
        destinations.extend(parse(&bytes, call.number == libc::SYS_connect));
    }
    destinations.dedup();
    Ok(destinations)
}

/// Returns the place and the length of the address that a message's header points to.
fn place_in(header: &[u8]) -> Option<(u64, u32)> {
    let address = usize::from_ne_bytes(bytes_at(header, offset_of!(msghdr, msg_name))?);
    Some((address as u64, u32::from_ne_bytes(bytes_at(header, offset_of!(msghdr, msg_namelen))?)))
}

/// Parses a `sockaddr`. One of another family, or one too short for the kernel to take, gives `None`.
fn parse(bytes: &[u8], is_connect: bool) -> Option<Destination> {
    let ip = |ip: IpAddr| {
        Some(Destination::Ip(SocketAddr::new(ip.to_canonical(), u16::from_be_bytes(bytes_at(bytes, 2)?))))
    };
    match i32::from(u16::from_ne_bytes(bytes_at(bytes, 0)?)) {
        // With no family, `connect` disconnects, but UDP sends as if the family were IPv4.
        libc::AF_UNSPEC if is_connect => None,
        libc::AF_INET | libc::AF_UNSPEC => ip(bytes_at::<4>(bytes, 4)?.into()),
        libc::AF_INET6 => ip(bytes_at::<16>(bytes, 8)?.into()),
        libc::AF_UNIX => Some(match bytes.get(2..)?.split(|&byte| byte == 0).next()? {
            [] => Destination::Abstract(bytes[2..].to_vec()),
            path => Destination::SocketFile(OsStr::from_bytes(path).into()),
        }),
        _ => None,
    }
}

pub fn bytes_at<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u8; N]> {
    bytes.get(offset..)?.first_chunk().copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(family: i32, rest: &[u8]) -> Vec<u8> {
        [&(family as u16).to_ne_bytes(), rest].concat()
    }

    #[test]
    fn an_address_without_a_family_counts_only_for_sending() {
        let bytes = address(libc::AF_UNSPEC, &[0, 53, 127, 0, 0, 1]);
        assert_eq!(parse(&bytes, false), Some(Destination::Ip(([127, 0, 0, 1], 53).into())));
        assert_eq!(parse(&bytes, true), None);
    }

    #[test]
    fn an_address_that_is_cut_short_names_nothing() {
        let bytes = address(libc::AF_INET6, &[1; 22]);
        assert!((0..bytes.len()).all(|length| parse(&bytes[..length], true).is_none()));
        assert!(parse(&bytes, true).is_some());
    }
}
