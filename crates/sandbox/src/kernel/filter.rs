//! The seccomp filter of a command: the system calls that it is refused, and those that the guard judges.

use std::io;

use libc::{EACCES, ENOSYS, O_DIRECTORY, O_PATH, O_RDWR, O_TRUNC, O_WRONLY, c_int, c_long};

use super::Restrictions;
use super::bpf::{self, Action, Rule, Test};
use super::listener::Listener;

/// The calls that open a file, each with the place of its flags among its arguments.
const OPENS: &[(c_long, u32)] = &[
    (libc::SYS_openat, 2),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, 1),
];

/// Applies the filter to this thread and all that it starts. It returns the guard's end, if there is to be a guard.
pub fn restrict_calls(restrictions: Restrictions) -> io::Result<Option<Listener>> {
    let program = bpf::compile(&rules(restrictions)).ok_or(io::ErrorKind::Unsupported)?;
    rustix::thread::set_no_new_privs(true)?;
    match restrictions.guarded {
        true => Listener::install(&program).map(Some),
        false => bpf::install(&program).map(|()| None),
    }
}

/// Lists the rules. The first that fits a call decides, and a call that none fits is allowed.
fn rules(restrictions: Restrictions) -> Vec<Rule> {
    let Restrictions { no_sockets, no_network, no_truncation, guarded, stand_ins } = restrictions;
    let mut rules = Vec::new();
    let mut add = |call, tests: &[Test], action| rules.push(Rule { call, tests: tests.to_vec(), action });
    // A filter can't see what io_uring does, nor the flags of openat2. Programs do without them, as on old kernels.
    add(libc::SYS_io_uring_setup, &[], Action::Fail(ENOSYS));
    if no_truncation {
        add(libc::SYS_openat2, &[], Action::Fail(ENOSYS));
        add(libc::SYS_truncate, &[], if guarded { Action::Ask } else { Action::Fail(EACCES) });
        for &(call, flags) in OPENS {
            // In these two modes Landlock does not ask for the right to write.
            for mode in [libc::O_RDONLY, O_WRONLY | O_RDWR] {
                add(
                    call,
                    &[masked(flags, O_TRUNC | O_WRONLY | O_RDWR, O_TRUNC | mode)],
                    Action::Fail(EACCES),
                );
            }
        }
    }
    if no_sockets {
        add(libc::SYS_socket, &[], Action::Fail(EACCES));
    }
    if no_network {
        for family in [libc::AF_INET, libc::AF_INET6] {
            add(libc::SYS_socket, &[masked(0, !0, family)], Action::Fail(EACCES));
        }
    }
    if guarded {
        let [low, high] = Test::is_null(4);
        add(libc::SYS_sendto, &[low, high], Action::Allow);
        for call in [libc::SYS_connect, libc::SYS_sendto, libc::SYS_sendmsg, libc::SYS_sendmmsg] {
            add(call, &[], Action::Ask);
        }
        // SCTP can connect through a socket option.
        add(libc::SYS_socket, &[masked(2, !0, libc::IPPROTO_SCTP)], Action::Fail(libc::EPROTONOSUPPORT));
        // The guard can't read the memory of a process that has made itself undumpable. So that call reports
        // success and does nothing.
        add(libc::SYS_prctl, &[masked(0, !0, libc::PR_SET_DUMPABLE), masked(1, !0, 0)], Action::Fail(0));
    }
    if stand_ins {
        for &(call, flags) in OPENS {
            add(call, &[masked(flags, O_DIRECTORY | O_PATH | O_WRONLY, 0)], Action::Ask);
        }
        for call in [libc::SYS_linkat, libc::SYS_unlinkat] {
            add(call, &[masked(0, !0, libc::AT_FDCWD)], Action::Ask);
        }
        #[cfg(target_arch = "x86_64")]
        for call in [libc::SYS_link, libc::SYS_unlink] {
            add(call, &[], Action::Ask);
        }
        add(libc::SYS_ioctl, &[masked(1, !0, libc::TIOCGPTPEER as c_int)], Action::Ask);
    }
    rules
}

fn masked(argument: u32, mask: c_int, value: c_int) -> Test {
    Test::low_half(argument, mask.cast_unsigned(), value.cast_unsigned())
}
