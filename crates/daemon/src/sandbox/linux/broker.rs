//! Making a run's connections for it, on kernels whose Landlock cannot close Unix sockets.
//!
//! The supervisor connects with its own copy of the address. Letting the run's call go on after a
//! check would let it change the address in between.
#![expect(unsafe_code, reason = "seccomp's notifications have no safe wrapper")]

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use libc::{seccomp_notif, seccomp_notif_resp};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

struct Broker {
    requests: OwnedFd,
    allowed: Vec<PathBuf>,
}

/// Returns when no process of the run is left.
pub fn serve(requests: OwnedFd, allowed: Vec<PathBuf>) {
    let broker = Arc::new(Broker { requests, allowed });
    while broker.wait() {
        // It fails if the caller has just been killed.
        let Ok(request) = broker.receive() else { continue };
        if libc::c_long::from(request.data.nr) == libc::SYS_socket {
            if let Err(error) = broker.replace_datagram_socket(&request) {
                broker.answer(&request, Err(error));
            }
            continue;
        }
        let worker = broker.clone();
        // A blocking socket keeps its thread until the connection is made.
        let started =
            std::thread::Builder::new().spawn(move || worker.answer(&request, worker.connect(&request)));
        if let Err(error) = started {
            broker.answer(&request, Err(error));
        }
    }
}

impl Broker {
    fn wait(&self) -> bool {
        let mut watched = [PollFd::new(&self.requests, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut watched, None)).is_ok()
            && watched[0].revents().contains(PollFlags::IN)
    }

    /// Programs bind a datagram socket as a lock, but it could send anywhere. They get a packet socket,
    /// which binds as well and sends only where it was connected. Handing it over answers the call.
    fn replace_datagram_socket(&self, request: &seccomp_notif) -> io::Result<()> {
        let asked = SocketFlags::from_bits_retain(request.data.args[1] as u32);
        let flags = SocketFlags::CLOEXEC | (asked & SocketFlags::NONBLOCK);
        let socket = rustix::net::socket_with(AddressFamily::UNIX, SocketType::SEQPACKET, flags, None)?;
        let mut handover = libc::seccomp_notif_addfd {
            id: request.id,
            flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
            srcfd: socket.as_raw_fd().cast_unsigned(),
            newfd: 0,
            newfd_flags: (asked & SocketFlags::CLOEXEC).bits(),
        };
        self.control(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut handover)
    }

    fn connect(&self, request: &seccomp_notif) -> io::Result<()> {
        let [descriptor, pointer, length, ..] = request.data.args;
        let caller = PathBuf::from(format!("/proc/{}", request.pid));
        let mut address = [0; size_of::<libc::sockaddr_storage>()];
        let address = address.get_mut(..length as u32 as usize).ok_or(Errno::INVAL)?;
        File::open(caller.join("mem"))?.read_exact_at(address, pointer)?;
        let process = pidfd_open(process_of(&caller)?, PidfdFlags::empty())?;
        let socket = pidfd_getfd(process, descriptor as i32, PidfdGetfdFlags::empty())?;
        // If the caller still waits, its id was not someone else's above.
        self.control(libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut { request.id })?;

        if let Some(path) = address.strip_prefix(&(libc::AF_UNIX as libc::sa_family_t).to_ne_bytes()) {
            return self.connect_unix(&socket, &caller, path);
        }
        // SAFETY: the pointer and the length describe `address`, which the call only reads.
        check(unsafe {
            libc::connect(socket.as_raw_fd(), address.as_ptr().cast(), address.len() as libc::socklen_t)
        })
    }

    fn connect_unix(&self, socket: &OwnedFd, caller: &Path, path: &[u8]) -> io::Result<()> {
        // An abstract socket's name starts with NUL, and says nothing about whose it is.
        let path =
            path.split(|&byte| byte == 0).next().filter(|path| !path.is_empty()).ok_or(Errno::ACCESS)?;
        let path = caller.join("cwd").join(OsStr::from_bytes(path));
        // Held open, what is checked is what is connected to, wherever links lead later.
        let target = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        let held = format!("/proc/self/fd/{}", target.as_raw_fd());
        let place = std::fs::read_link(&held)?;
        if !self.allowed.iter().any(|allowed| place.starts_with(allowed)) {
            return Err(Errno::ACCESS.into());
        }
        Ok(rustix::net::connect(socket, &SocketAddrUnix::new(held)?)?)
    }

    fn receive(&self) -> io::Result<seccomp_notif> {
        let data = libc::seccomp_data { nr: 0, arch: 0, instruction_pointer: 0, args: [0; 6] };
        let mut request = seccomp_notif { id: 0, pid: 0, flags: 0, data };
        self.control(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut request).map(|()| request)
    }

    fn answer(&self, request: &seccomp_notif, outcome: io::Result<()>) {
        let error = outcome.err().map_or(0, |error| -error.raw_os_error().unwrap_or(libc::EACCES));
        let _ = self.control(
            libc::SECCOMP_IOCTL_NOTIF_SEND,
            &mut seccomp_notif_resp { id: request.id, val: 0, error, flags: 0 },
        );
    }

    fn control<T>(&self, operation: libc::Ioctl, argument: &mut T) -> io::Result<()> {
        // An operation's number holds the size of its argument.
        assert_eq!((operation as usize >> 16) & 0x3FFF, size_of::<T>());
        // SAFETY: the kernel touches no more than that size, and each `T` here is plain numbers.
        check(unsafe { libc::ioctl(self.requests.as_raw_fd(), operation, std::ptr::from_mut(argument)) })
    }
}

/// A request names a thread, and a pidfd needs its process.
fn process_of(thread: &Path) -> io::Result<Pid> {
    let status = std::fs::read(thread.join("status"))?;
    let id = String::from_utf8_lossy(&status)
        .lines()
        .find_map(|line| line.strip_prefix("Tgid:")?.trim().parse().ok());
    Ok(id.and_then(Pid::from_raw).ok_or(Errno::SRCH)?)
}

fn check(result: libc::c_int) -> io::Result<()> {
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
