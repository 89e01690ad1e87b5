//! Deciding whether a command may connect or send to a destination.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use rustix::io::Errno;

use super::caller::{Caller, errno};
use super::destination::Destination;
use super::ip_sockets::{self, Protocol};
use super::own_sockets::OwnSockets;
use super::{Bounds, exceptions, unix_sockets};
use crate::grants::Access;
use crate::refusal::{Refusal, Refusals};

/// The most addresses whose servers are remembered.
const MOST_REMEMBERED: usize = 256;

/// The judge of one command's connections.
pub struct Connections<'a> {
    bounds: &'a Bounds,
    own: OwnSockets,
    /// The principal's own TCP listeners, by the addresses at which they were found. The kernel takes
    /// milliseconds to list a machine's, which a test suite would pay for each of its connections.
    found: HashMap<SocketAddr, Vec<u64>>,
    refusals: Refusals,
}

impl<'a> Connections<'a> {
    pub fn new(bounds: &'a Bounds, refusals: Refusals) -> Self {
        Self { bounds, own: OwnSockets::default(), found: HashMap::new(), refusals }
    }

    /// Returns the error with which the call is to fail, if it is. `socket` is the caller's descriptor.
    pub fn check(&mut self, caller: &Caller, socket: u64, destination: Destination) -> Result<(), Errno> {
        match destination {
            Destination::Ip(target) => self.check_ip(caller, socket, target),
            Destination::SocketFile(path) => self.check_file(&caller.resolve(&path)?),
            Destination::Abstract(name) => self.check_abstract(&name),
        }
    }

    fn check_ip(&mut self, caller: &Caller, socket: u64, target: SocketAddr) -> Result<(), Errno> {
        let sandbox = &self.bounds.sandbox;
        let config = &sandbox.policy.config;
        let closed = exceptions::closed(target, &config.own_services);
        if closed.is_none() && !exceptions::is_local(target.ip())
            || exceptions::is_resolver(target)
            || exceptions::is_among(target, config.local_services.iter().chain(&sandbox.standing().mirrors))
        {
            return Ok(());
        }
        if let Some(refusal) = closed {
            return self.refuse(refusal);
        }
        match Protocol::of(caller, socket) {
            Protocol::Tcp => self.check_local_tcp(caller, target),
            udp => self
                .allow_if_own(&ip_sockets::listening_at(caller, udp, target), Refusal::LocalService(target)),
        }
    }

    fn check_local_tcp(&mut self, caller: &Caller, target: SocketAddr) -> Result<(), Errno> {
        // Clients try `::1` before `127.0.0.1`, and wait for a server to start. Only the last try tells anything.
        self.refusals.forget_no_listener(target.port());
        if self.found.get(&target).is_some_and(|inodes| self.own.still_include(inodes)) {
            return Ok(());
        }
        let listening = ip_sockets::listening_at(caller, Protocol::Tcp, target);
        // The guard fails the call itself, because if the call went on, a firewall rule might forward it to a
        // container.
        if listening.is_empty() {
            self.refusals.add(Refusal::NoListener(target));
            return Err(Errno::CONNREFUSED);
        }
        self.allow_if_own(&listening, Refusal::LocalService(target))?;
        if self.found.len() == MOST_REMEMBERED {
            self.found.clear();
        }
        self.found.insert(target, listening);
        Ok(())
    }

    fn check_file(&mut self, path: &Path) -> Result<(), Errno> {
        if self.bounds.allows(Access::Connect, path) {
            return Ok(());
        }
        let (file, refusal) = (path.metadata().map_err(errno)?, Refusal::SocketFile(path.to_owned()));
        if !file.file_type().is_socket() {
            return Err(Errno::CONNREFUSED);
        }
        // A command can have made a socket only where it can write.
        if !self.bounds.allows(Access::Write, path) {
            return self.refuse(refusal);
        }
        let sandbox = &self.bounds.sandbox;
        let Ok(servers) = unix_sockets::servers() else {
            // This kernel can't say who serves the file, so its place has to decide.
            let own_places = [sandbox.folder(), &sandbox.account.home, &sandbox.account.temp];
            return if own_places.iter().any(|it| path.starts_with(it)) {
                Ok(())
            } else {
                self.refuse(refusal)
            };
        };
        match unix_sockets::serving(&servers, &file).as_slice() {
            // This error tells a program that the socket file is stale, and may be replaced.
            [] => Err(Errno::CONNREFUSED),
            serving => self.allow_if_own(serving, refusal),
        }
    }

    fn check_abstract(&mut self, name: &[u8]) -> Result<(), Errno> {
        let servers = unix_sockets::servers().unwrap_or_default();
        let serving: Vec<_> = servers.iter().filter(|it| it.name == name).map(|it| it.inode).collect();
        if serving.is_empty() {
            return Err(Errno::CONNREFUSED);
        }
        let shown = String::from_utf8_lossy(name.get(1..).unwrap_or_default());
        self.allow_if_own(&serving, Refusal::AbstractSocket(shown.into_owned()))
    }

    fn allow_if_own(&mut self, inodes: &[u64], otherwise: Refusal) -> Result<(), Errno> {
        if self.own.include(&self.bounds.sandbox, inodes) { Ok(()) } else { self.refuse(otherwise) }
    }

    fn refuse(&self, refusal: Refusal) -> Result<(), Errno> {
        self.refusals.add(refusal);
        Err(Errno::ACCESS)
    }
}
