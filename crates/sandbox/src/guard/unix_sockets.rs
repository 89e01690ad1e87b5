//! Listing the Unix sockets that are being served. `/proc/net/unix` would not do, since it tells only the
//! name that a socket was given, and not which file that is now.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;

use rustix::fs::makedev;
use rustix::net::{
    AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType, netlink, recv, send, socket_with,
};

use super::destination::bytes_at;

// These numbers are those of the kernel's `unix_diag` interface.
const SOCK_DIAG_BY_FAMILY: u16 = 20;
const SHOW_NAME_AND_FILE: u32 = 3;
const NAME: u16 = 0;
const FILE: u16 = 1;
const LISTENING: u8 = 10;
const HEADER_BYTES: usize = 16;
const REQUEST_BYTES: u32 = 40;
const DESCRIPTION_BYTES: usize = 16;

/// A Unix socket that takes connections or datagrams.
pub struct Server {
    /// The inode of the socket itself, by which `/proc` shows who holds it.
    pub inode: u64,
    pub name: Vec<u8>,
    /// The low half of its file's inode, and that file's device.
    file: Option<(u32, u64)>,
}

/// Lists the servers in this thread's network namespace. It fails on a kernel without `unix_diag`.
pub fn servers() -> io::Result<Vec<Server>> {
    let kernel =
        socket_with(AddressFamily::NETLINK, SocketType::RAW, SocketFlags::CLOEXEC, Some(netlink::SOCK_DIAG))?;
    send(&kernel, &request(), SendFlags::empty())?;
    let (mut servers, mut buffer) = (Vec::new(), vec![0; 32 * 1024]);
    loop {
        let (count, _) = rustix::io::retry_on_intr(|| recv(&kernel, &mut buffer[..], RecvFlags::empty()))?;
        let mut rest = &buffer[..count];
        while let Some((length, kind)) = bytes_at(rest, 0).zip(bytes_at(rest, 4)) {
            let length = u32::from_ne_bytes(length) as usize;
            match (u16::from_ne_bytes(kind), rest.get(HEADER_BYTES..length)) {
                (SOCK_DIAG_BY_FAMILY, Some(body)) => servers.extend(parse(body)),
                (kind, Some([0, 0, 0, 0, ..])) if i32::from(kind) == libc::NLMSG_DONE => return Ok(servers),
                _ => return Err(io::ErrorKind::Unsupported.into()),
            }
            rest = rest.get(length.next_multiple_of(4)..).unwrap_or_default();
        }
    }
}

/// Lists the inodes of those of `servers` that serve `file`.
pub fn serving(servers: &[Server], file: &Metadata) -> Vec<u64> {
    let matching = |compare_device: bool| {
        let is_file =
            |(inode, device)| inode == file.ino() as u32 && (!compare_device || device == file.dev());
        servers.iter().filter(|it| it.file.is_some_and(is_file)).map(|it| it.inode).collect::<Vec<_>>()
    };
    // On btrfs and overlayfs, `stat` gives another device than the kernel's own.
    Some(matching(true)).filter(|exact| !exact.is_empty()).unwrap_or_else(|| matching(false))
}

fn request() -> Vec<u8> {
    let flags = (libc::NLM_F_REQUEST | libc::NLM_F_DUMP) as u16;
    let header =
        [&REQUEST_BYTES.to_ne_bytes()[..], &SOCK_DIAG_BY_FAMILY.to_ne_bytes(), &flags.to_ne_bytes(), &[0; 8]];
    let (family, all_states) = ([libc::AF_UNIX as u8, 0, 0, 0], [0xFF; 4]);
    let body = [&family[..], &all_states, &[0; 4], &SHOW_NAME_AND_FILE.to_ne_bytes(), &[0; 8]];
    [header.concat(), body.concat()].concat()
}

fn parse(body: &[u8]) -> Option<Server> {
    let [_, kind, state] = bytes_at(body, 0)?;
    if state != LISTENING && i32::from(kind) != libc::SOCK_DGRAM {
        return None;
    }
    let number = |bytes, offset| bytes_at(bytes, offset).map(u32::from_ne_bytes);
    let mut server = Server { inode: number(body, 4)?.into(), name: Vec::new(), file: None };
    let mut rest = body.get(DESCRIPTION_BYTES..)?;
    while let Some((length, attribute)) = bytes_at(rest, 0).zip(bytes_at(rest, 2)) {
        let length = usize::from(u16::from_ne_bytes(length));
        let value = rest.get(4..length)?;
        match u16::from_ne_bytes(attribute) {
            NAME => server.name = value.to_vec(),
            // The kernel keeps a device's minor number in the low 20 bits.
            FILE => {
                server.file =
                    number(value, 0).zip(number(value, 4).map(|it| makedev(it >> 20, it & 0xF_FFFF)))
            }
            _ => {}
        }
        rest = rest.get(length.next_multiple_of(4)..).unwrap_or_default();
    }
    Some(server)
}
