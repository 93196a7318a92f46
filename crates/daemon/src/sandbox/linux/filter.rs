//! The seccomp filter. It allows everything but a few ways around Landlock.

use std::io;
use std::mem::offset_of;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::{
    BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, c_int, c_long,
    seccomp_data, sock_filter,
};

use self::Test::{Is, IsNot, Masked};
use super::{Mechanism, SIGNALS, Sockets, TRUNCATION};

/// `AUDIT_ARCH_*`: the ELF machine, 64-bit and little-endian.
#[cfg(target_arch = "x86_64")]
const NATIVE: u32 = 0xC000_003E;
#[cfg(target_arch = "aarch64")]
const NATIVE: u32 = 0xC000_00B7;
/// Calls from here up belong to the x32 ABI.
const X32: u32 = 0x4000_0000;

/// Of the low half of the argument with this index, which is all that the kernel reads of an `int`.
#[derive(Clone, Copy)]
enum Test {
    Is(usize, c_int),
    IsNot(usize, c_int),
    /// Under the mask, it has the value.
    Masked(usize, c_int, c_int),
}

struct Rule {
    call: c_long,
    tests: Vec<Test>,
    action: u32,
}

fn refuse(call: c_long, tests: &[Test], errno: c_int) -> Rule {
    Rule { call, tests: tests.to_vec(), action: libc::SECCOMP_RET_ERRNO | errno.cast_unsigned() }
}

fn rules(mechanism: &Mechanism) -> Vec<Rule> {
    // io_uring does its work unseen by this filter, and the keyring holds the user's secrets.
    let absent = [libc::SYS_io_uring_setup, libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key];
    let mut rules: Vec<_> = absent.map(|call| refuse(call, &[], libc::ENOSYS)).into();
    rules.push(refuse(libc::SYS_prlimit64, &[IsNot(0, 0)], libc::EPERM));
    rules.push(refuse(libc::SYS_ioctl, &[Is(1, libc::TIOCSTI as c_int)], libc::EPERM));
    // It leads to the hypervisor, whatever the network namespace.
    rules.push(refuse(libc::SYS_socket, &[Is(0, libc::AF_VSOCK)], libc::EACCES));

    let ask_broker =
        |call, tests: &[Test]| Rule { call, tests: tests.to_vec(), action: libc::SECCOMP_RET_USER_NOTIF };
    if mechanism.sockets == Sockets::Brokered {
        rules.push(ask_broker(libc::SYS_connect, &[]));
        rules.push(ask_broker(libc::SYS_socket, &[Is(0, libc::AF_UNIX), Masked(1, 0xF, libc::SOCK_DGRAM)]));
    }
    if mechanism.sockets != Sockets::Landlock {
        // A datagram names its receiver without `connect`.
        for call in [libc::SYS_socket, libc::SYS_socketpair] {
            let datagrams = [libc::SOCK_DGRAM, libc::SOCK_RAW];
            rules.extend(
                datagrams
                    .map(|kind| refuse(call, &[Is(0, libc::AF_UNIX), Masked(1, 0xF, kind)], libc::EACCES)),
            );
        }
    }
    if mechanism.sockets == Sockets::Refused {
        rules.push(refuse(libc::SYS_socket, &[Is(0, libc::AF_UNIX)], libc::EACCES));
    }

    if mechanism.abi < TRUNCATION {
        // Opening a file only to read it, or for neither reading nor writing, can still empty it.
        let truncating = |call, flags| {
            let test = |mode| Masked(flags, libc::O_ACCMODE | libc::O_TRUNC, mode | libc::O_TRUNC);
            [libc::O_RDONLY, libc::O_ACCMODE].map(|mode| refuse(call, &[test(mode)], libc::EACCES))
        };
        rules.extend(truncating(libc::SYS_openat, 2));
        #[cfg(target_arch = "x86_64")]
        rules.extend(truncating(libc::SYS_open, 1));
        rules.extend([
            refuse(libc::SYS_truncate, &[], libc::EACCES),
            refuse(libc::SYS_openat2, &[], libc::ENOSYS),
        ]);
    }
    if mechanism.abi < SIGNALS {
        // This stops accidents, such as `kill -1` or `pkill muster`. There are other ways to send a signal.
        let outside = [Some(rustix::process::getpid()), rustix::process::getppid()].into_iter().flatten();
        let targets = outside.map(|pid| pid.as_raw_nonzero().get()).flat_map(|pid| [pid, -pid]).chain([-1]);
        rules.extend(targets.map(|pid| refuse(libc::SYS_kill, &[Is(0, pid)], libc::EPERM)));
    }
    rules
}

fn instruction(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

fn load(offset: usize) -> sock_filter {
    instruction(BPF_LD | BPF_W | BPF_ABS, offset as u32)
}

/// Skips `rest` instructions unless the comparison comes out as `wanted`.
fn require(comparison: u32, value: u32, wanted: bool, rest: usize) -> sock_filter {
    let (jt, jf) = if wanted { (0, rest as u8) } else { (rest as u8, 0) };
    sock_filter { jt, jf, ..instruction(BPF_JMP | comparison | BPF_K, value) }
}

fn compile(rules: &[Rule]) -> Vec<sock_filter> {
    const PER_TEST: usize = 3;
    let verdict = |action| instruction(BPF_RET | BPF_K, action);
    let foreign = verdict(libc::SECCOMP_RET_ERRNO | libc::ENOSYS.cast_unsigned());
    let call = load(offset_of!(seccomp_data, nr));
    let mut program = vec![load(offset_of!(seccomp_data, arch)), require(BPF_JEQ, NATIVE, false, 1), foreign];
    program.extend([call, require(BPF_JGE, X32, true, 1), foreign]);
    for rule in rules {
        let mut rest = PER_TEST * rule.tests.len() + 1;
        program.extend([call, require(BPF_JEQ, rule.call as u32, true, rest)]);
        for test in &rule.tests {
            let (argument, mask, value, wanted) = match *test {
                Is(argument, value) => (argument, !0, value, true),
                IsNot(argument, value) => (argument, !0, value, false),
                Masked(argument, mask, value) => (argument, mask, value, true),
            };
            rest -= PER_TEST;
            program.extend([
                load(offset_of!(seccomp_data, args) + 8 * argument),
                instruction(BPF_ALU | BPF_AND | BPF_K, mask.cast_unsigned()),
                require(BPF_JEQ, value.cast_unsigned(), wanted, rest),
            ]);
        }
        program.push(verdict(rule.action));
    }
    program.push(verdict(libc::SECCOMP_RET_ALLOW));
    program
}

/// Binds the calling thread. If connections are brokered, gives the file on which they are asked for.
#[expect(unsafe_code, reason = "no safe wrapper returns a listener")]
pub fn install(mechanism: &Mechanism) -> io::Result<Option<OwnedFd>> {
    let mut instructions = compile(&rules(mechanism));
    let program = libc::sock_fprog { len: instructions.len() as u16, filter: instructions.as_mut_ptr() };
    let is_brokered = mechanism.sockets == Sockets::Brokered;
    // A signal must not make the run repeat a `connect` that the supervisor has begun.
    let flags = if is_brokered {
        libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
    } else {
        0
    };
    // SAFETY: `program` and its instructions outlive the call, which copies them.
    match unsafe {
        libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program)
    } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: with a listener asked for, the result is a new file descriptor that nothing else owns.
        listener => Ok(is_brokered.then(|| unsafe { OwnedFd::from_raw_fd(listener as c_int) })),
    }
}
