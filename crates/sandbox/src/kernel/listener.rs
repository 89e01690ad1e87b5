//! The descriptor on which the kernel hands the guard a command's system calls, and takes its answers.

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};

use libc::{c_long, seccomp_data, seccomp_notif, seccomp_notif_addfd, seccomp_notif_resp, sock_filter};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;

use super::bpf;

/// The flag with which the guard and the caller take turns on one processor, which is much quicker.
const SYNC_WAKE_UP: libc::c_ulong = 1;

pub struct Listener(OwnedFd);

/// A system call that waits for an answer.
pub struct Call {
    id: u64,
    /// The id of the thread that made it.
    pub thread: u32,
    pub number: c_long,
    pub arguments: [u64; 6],
}

pub enum Answer {
    /// The kernel makes the call, within the rest of the sandbox.
    Proceed,
    Fail(Errno),
    /// The guard has done what was asked.
    Done,
    /// The guard has opened what was asked for.
    File {
        file: OwnedFd,
        close_on_exec: bool,
    },
}

#[expect(unsafe_code, reason = "no crate that we use wraps these calls")]
impl Listener {
    /// Applies `program` to this thread and all that it starts.
    pub fn install(program: &[sock_filter]) -> io::Result<Self> {
        let program = bpf::describe(program);
        let install = |flags: libc::c_ulong| {
            let (mode, flags) =
                (libc::SECCOMP_SET_MODE_FILTER, flags | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER);
            // SAFETY: the program outlives the call, which only reads it.
            match unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &raw const program) } {
                ..0 => Err(io::Error::last_os_error()),
                // SAFETY: the call has returned a new descriptor, which nothing else owns.
                descriptor => Ok(unsafe { OwnedFd::from_raw_fd(descriptor as RawFd) }),
            }
        };
        // With this flag, which came in Linux 5.19, a signal does not interrupt a call that is being judged.
        let listener = install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(0))?;
        // SAFETY: this request takes a number and touches no memory. Before Linux 6.6 it fails, which is harmless.
        unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
        Ok(Self(listener))
    }

    /// Waits for the next call. It returns `None` once all of the command's processes are gone.
    pub fn next_call(&self) -> Option<Call> {
        loop {
            let mut events = [PollFd::new(&self.0, PollFlags::IN)];
            rustix::io::retry_on_intr(|| poll(&mut events, None)).ok()?;
            if events[0].revents().intersects(PollFlags::HUP | PollFlags::NVAL) {
                return None;
            }
            if !events[0].revents().contains(PollFlags::IN) {
                continue;
            }
            let data = seccomp_data { nr: 0, arch: 0, instruction_pointer: 0, args: [0; 6] };
            let mut call = seccomp_notif { id: 0, pid: 0, flags: 0, data };
            // SAFETY: this request fills one `seccomp_notif`.
            if unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) } == 0
            {
                let seccomp_notif { id, pid, data, .. } = call;
                return Some(Call { id, thread: pid, number: data.nr.into(), arguments: data.args });
            }
            // These two mean that the caller, or this thread, got a signal in the meantime.
            if !matches!(io::Error::last_os_error().raw_os_error(), Some(libc::ENOENT | libc::EINTR)) {
                return None;
            }
        }
    }

    /// Lets a call return. An answer to a caller that has been killed is lost.
    pub fn answer(&self, call: &Call, answer: Answer) {
        let (error, flags) = match answer {
            Answer::Proceed => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Answer::Fail(error) => (-error.raw_os_error(), 0),
            Answer::Done => (0, 0),
            Answer::File { file, close_on_exec } if self.hand_over(call, &file, close_on_exec) => return,
            Answer::File { .. } => (-libc::EMFILE, 0),
        };
        let mut response = seccomp_notif_resp { id: call.id, val: 0, error, flags };
        // SAFETY: this request reads one `seccomp_notif_resp`.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut response) };
    }

    /// Gives the caller a copy of `file` as the result of its call, and returns whether that worked.
    fn hand_over(&self, call: &Call, file: &OwnedFd, close_on_exec: bool) -> bool {
        let request = seccomp_notif_addfd {
            id: call.id,
            flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
            srcfd: file.as_raw_fd().cast_unsigned(),
            newfd: 0,
            newfd_flags: if close_on_exec { libc::O_CLOEXEC.cast_unsigned() } else { 0 },
        };
        // SAFETY: this request reads one `seccomp_notif_addfd`.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &raw const request) >= 0 }
    }
}
