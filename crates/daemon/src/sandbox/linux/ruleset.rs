use std::path::Path;

use anyhow::Result;
use landlock::{
    ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreatedAttr, Scope,
};

use super::{SIGNALS, Sockets};
use crate::sandbox::Policy;

const DEVICES: &str = "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/ptmx";

/// Zero if there is no Landlock.
#[expect(unsafe_code, reason = "the landlock crate keeps this to itself")]
pub fn kernel_abi() -> u8 {
    const VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call reads no memory, and returns a number.
    let version =
        unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0usize, VERSION) };
    u8::try_from(version).unwrap_or(0)
}

/// Binds the calling thread, and sets `no_new_privs`.
pub fn restrict(policy: &Policy) -> Result<()> {
    let abi = ABI::from(i32::from(policy.mechanism.abi));
    let mut handled = AccessFs::from_all(abi);
    handled.set(AccessFs::ResolveUnix, policy.mechanism.sockets == Sockets::Landlock);
    let mut ruleset =
        Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(handled)?;
    if policy.mechanism.abi >= SIGNALS {
        ruleset = ruleset.scope(Scope::from_all(abi))?;
    }
    let mut ruleset = ruleset.create()?;
    let mut allow = |path: &Path, mut access: BitFlags<AccessFs>| {
        access &= if path.is_dir() { handled } else { handled & AccessFs::from_file(abi) };
        // What is not there needs no rule.
        if let Some(opened) = PathFd::new(path).ok().filter(|_| !access.is_empty()) {
            (&mut ruleset).add_rule(PathBeneath::new(opened, access))?;
        }
        anyhow::Ok(())
    };

    let write = handled & !(AccessFs::MakeChar | AccessFs::MakeBlock | AccessFs::ResolveUnix);
    let device = AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate | AccessFs::IoctlDev;
    policy.read.iter().try_for_each(|path| allow(path, AccessFs::from_read(abi)))?;
    policy.write.iter().try_for_each(|path| allow(path, write))?;
    policy.sockets.iter().try_for_each(|path| allow(path, AccessFs::ResolveUnix.into()))?;
    DEVICES.split(' ').try_for_each(|path| allow(Path::new(path), device))?;
    // Python's locks need it. It is shared, so it cannot be listed.
    allow(Path::new("/dev/shm"), device | AccessFs::MakeReg | AccessFs::RemoveFile)?;
    // In strict mode the run has terminals of its own.
    if policy.ptys || policy.strict.is_some() {
        allow(Path::new("/dev/pts"), device)?;
    }
    ruleset.restrict_self()?;
    Ok(())
}
