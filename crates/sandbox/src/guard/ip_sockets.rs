//! Finding the TCP and UDP sockets that would take what is sent to an address of this machine.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::net::{IpAddr, SocketAddr};

use super::caller::Caller;

/// The state of a TCP socket that listens.
const LISTENING: &str = "0A";
/// The state of a UDP socket that takes datagrams from anyone.
const UNCONNECTED: &str = "07";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Tcp,
    Udp,
}

impl Protocol {
    /// Returns the protocol of one of the caller's sockets. All that take no datagrams count as TCP.
    pub fn of(caller: &Caller, descriptor: u64) -> Self {
        let mut name = [0; 32];
        rustix::fs::getxattr(caller.descriptor(descriptor), "system.sockprotoname", &mut name).ok();
        if name.starts_with(b"UDP") || name.starts_with(b"PING") { Self::Udp } else { Self::Tcp }
    }
}

/// A line of a table such as `/proc/net/tcp`.
struct Row {
    address: SocketAddr,
    state: String,
    inode: u64,
}

/// Lists the inodes of the sockets that may be listening at `target`, in the caller's network namespace.
pub fn listening_at(caller: &Caller, protocol: Protocol, target: SocketAddr) -> Vec<u64> {
    let (tables, state) = match protocol {
        Protocol::Tcp => (["net/tcp", "net/tcp6"], LISTENING),
        Protocol::Udp => (["net/udp", "net/udp6"], UNCONNECTED),
    };
    let rows = tables.into_iter().flat_map(|table| File::open(caller.entry(table))).flat_map(|table| {
        let rows = BufReader::new(table).lines().map_while(Result::ok).filter_map(|line| parse(&line));
        // The listeners come first, and a busy machine has many connections after them.
        rows.take_while(move |row| protocol == Protocol::Udp || row.state == state)
    });
    rows.filter(|row| row.state == state && may_take(row.address, target)).map(|row| row.inode).collect()
}

fn may_take(bound: SocketAddr, target: SocketAddr) -> bool {
    let takes_all = bound.ip().is_unspecified() && (bound.is_ipv6() || target.is_ipv4());
    bound.port() == target.port() && (takes_all || bound.ip() == target.ip() || target.ip().is_unspecified())
}

fn parse(line: &str) -> Option<Row> {
    let fields: Vec<_> = line.split_ascii_whitespace().collect();
    let (ip, port) = fields.get(1)?.split_once(':')?;
    // The kernel prints an address as 32-bit words, each in this machine's byte order.
    let word = |at: usize| Some(u32::from_str_radix(ip.get(at..at + 8)?, 16).ok()?.to_ne_bytes());
    let bytes = (0..ip.len()).step_by(8).map(word).collect::<Option<Vec<_>>>()?.concat();
    let ip = match <[u8; 4]>::try_from(bytes.as_slice()) {
        Ok(short) => IpAddr::from(short),
        Err(_) => IpAddr::from(<[u8; 16]>::try_from(bytes).ok()?).to_canonical(),
    };
    Some(Row {
        address: SocketAddr::new(ip, u16::from_str_radix(port, 16).ok()?),
        state: (*fields.get(3)?).to_owned(),
        inode: fields.get(9)?.parse().ok()?,
    })
}
