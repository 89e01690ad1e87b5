//! Turning rules about system calls into a program that seccomp runs.

use std::io;

use libc::{
    BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_LD, BPF_RET, c_int, c_long, sock_filter,
};

/// The kernel's number for this processor's calling convention, if we have a filter for it.
pub const CONVENTION: Option<u32> = cfg_select! {
    all(target_arch = "x86_64", target_pointer_width = "64") => Some(0xC000_003E),
    all(target_arch = "aarch64", target_endian = "little") => Some(0xC000_00B7),
    target_arch = "riscv64" => Some(0xC000_00F3),
    _ => None,
};
/// The first number of the x32 convention's calls, which share x86-64's number above.
const FIRST_X32_CALL: u32 = 0x4000_0000;

// The offsets in the kernel's `seccomp_data`.
const CALL_AT: u32 = 0;
const CONVENTION_AT: u32 = 4;
const ARGUMENTS_AT: u32 = 16;

/// What is done with a system call whose arguments pass all of the `tests`.
pub struct Rule {
    pub call: c_long,
    pub tests: Vec<Test>,
    pub action: Action,
}

#[derive(Clone, Copy)]
pub enum Action {
    Allow,
    /// The call is not made, and returns this error.
    Fail(c_int),
    /// The call waits for the guard's answer.
    Ask,
}

/// A comparison of some bits of one half of an argument.
#[derive(Clone, Copy)]
pub struct Test {
    offset: u32,
    mask: u32,
    value: u32,
}

impl Test {
    pub fn low_half(argument: u32, mask: u32, value: u32) -> Self {
        Self { offset: ARGUMENTS_AT + 8 * argument, mask, value }
    }

    pub fn is_null(argument: u32) -> [Self; 2] {
        let low = Self::low_half(argument, !0, 0);
        [low, Self { offset: low.offset + 4, ..low }]
    }
}

/// Returns the program, or `None` on a processor for which we have no filter.
pub fn compile(rules: &[Rule]) -> Option<Vec<sock_filter>> {
    // Calls in another convention, such as a 32-bit program's, have other numbers and would pass every rule.
    let mut program = vec![
        load(CONVENTION_AT),
        jump(BPF_JEQ, CONVENTION?, 0, 2),
        load(CALL_AT),
        jump(BPF_JGE, FIRST_X32_CALL, 0, 1),
        finish(Action::Fail(libc::ENOSYS)),
    ];
    for Rule { call, tests, action } in rules {
        // A comparison that fails skips the tests that are left, of three steps each, and the action.
        let rest = |tests_done: usize| (3 * (tests.len() - tests_done) + 1) as u8;
        program.extend([load(CALL_AT), jump(BPF_JEQ, *call as u32, 0, rest(0))]);
        for (index, &Test { offset, mask, value }) in tests.iter().enumerate() {
            program.extend([
                load(offset),
                step(BPF_ALU | BPF_AND, mask),
                jump(BPF_JEQ, value, 0, rest(index + 1)),
            ]);
        }
        program.push(finish(*action));
    }
    program.push(finish(Action::Allow));
    Some(program)
}

/// Applies a program that never asks. It uses `prctl`, since a service manager may refuse the `seccomp` call.
pub fn install(program: &[sock_filter]) -> io::Result<()> {
    let (program, mode) = (describe(program), libc::c_ulong::from(libc::SECCOMP_MODE_FILTER));
    // SAFETY: the description and the program that it points to outlive the call, which only reads them.
    #[expect(unsafe_code, reason = "no crate that we use wraps this call")]
    let result = unsafe { libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const program) };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

pub fn describe(program: &[sock_filter]) -> libc::sock_fprog {
    libc::sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut() }
}

fn step(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

fn load(offset: u32) -> sock_filter {
    step(BPF_LD | BPF_ABS, offset)
}

fn jump(comparison: u32, value: u32, skip_if_true: u8, skip_if_false: u8) -> sock_filter {
    sock_filter { jt: skip_if_true, jf: skip_if_false, ..step(BPF_JMP | comparison, value) }
}

fn finish(action: Action) -> sock_filter {
    let result = match action {
        Action::Allow => libc::SECCOMP_RET_ALLOW,
        Action::Fail(error) => libc::SECCOMP_RET_ERRNO | error.cast_unsigned(),
        Action::Ask => libc::SECCOMP_RET_USER_NOTIF,
    };
    step(BPF_RET, result)
}
