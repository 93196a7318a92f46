//! A release's archive, for the system that this runs on.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};

use crate::notices::notices;
use crate::shell::{built, cargo, repository, run, stdout_of};

const USAGE: &str = "\
Usage: cargo xtask dist [--binary PATH] [--out DIR]

  --binary PATH    The `muster` to pack; a release build of this checkout if absent
  --out DIR        Where the archive and its checksum go; target/dist if absent";

const DOCUMENTS: [&str; 3] = ["LICENSE", "README.md", "CHANGELOG.md"];
/// Under the names that the shells look for.
const COMPLETIONS: [(&str, &str); 5] = [
    ("bash", "muster.bash"),
    ("zsh", "_muster"),
    ("fish", "muster.fish"),
    ("elvish", "muster.elv"),
    ("powershell", "muster.ps1"),
];
/// How the names start of the libraries that every such system has.
const SYSTEM_LIBRARIES: &[&str] = if cfg!(target_os = "macos") {
    &["/usr/lib/", "/System/Library/"]
} else {
    &[
        "linux-vdso.",
        "/lib64/ld-",
        "/lib/ld-",
        "libc.",
        "libm.",
        "libdl.",
        "librt.",
        "libpthread.",
        "libgcc_s.",
    ]
};

pub fn dist(options: &[&str]) -> Result<()> {
    let (mut binary, mut out) = (None, built("dist")?);
    let mut words =
        options.iter().flat_map(|word| word.splitn(if word.starts_with("--") { 2 } else { 1 }, '='));
    while let Some(option) = words.next() {
        let mut path = || words.next().map(PathBuf::from).with_context(|| format!("{option} needs a path"));
        match option {
            "--binary" => binary = Some(path()?),
            "--out" => out = path()?,
            "--help" | "-h" => {
                println!("{USAGE}");
                return Ok(());
            }
            _ => bail!("`{option}` is not an option\n\n{USAGE}"),
        }
    }
    let binary = std::path::absolute(binary.map_or_else(build, Ok)?)?;
    let said = stdout_of(Command::new(&binary).arg("--version"))?;
    let version =
        said.trim().strip_prefix("muster ").with_context(|| format!("{} is not muster", binary.display()))?;
    ensure_self_contained(&binary)?;
    println!("{}", pack(&binary, &format!("muster-{version}-{OS}-{ARCH}"), &out)?.display());
    Ok(())
}

fn build() -> Result<PathBuf> {
    let mut build = cargo(&["build", "--locked", "--release", "--package=muster", "--bin=muster"]);
    for (variable, format) in [("MUSTER_BUILD_COMMIT", "--format=%H"), ("MUSTER_BUILD_DATE", "--format=%cI")]
    {
        // A copy of the sources has no history.
        if let Ok(value) =
            stdout_of(Command::new("git").args(["log", "-1", format]).current_dir(repository()))
        {
            build.env(variable, value.trim());
        }
    }
    run(&mut build)?;
    built(&format!("release/muster{EXE_SUFFIX}"))
}

/// Windows comes with no program that could tell.
fn ensure_self_contained(binary: &Path) -> Result<()> {
    let listing = match OS {
        "windows" => return Ok(()),
        "macos" => stdout_of(Command::new("otool").arg("-L").arg(binary))?,
        _ => stdout_of(Command::new("ldd").arg(binary))?,
    };
    let libraries = listing.lines().filter_map(|line| line.strip_prefix('\t')?.split(' ').next());
    let is_foreign = |library: &&str| !SYSTEM_LIBRARIES.iter().any(|start| library.starts_with(start));
    let foreign: Vec<_> = libraries.filter(is_foreign).collect();
    ensure!(
        foreign.is_empty(),
        "the binary needs libraries that a computer may lack: {}",
        foreign.join(", ")
    );
    Ok(())
}

/// Gives the archive's path. Its checksum is beside it, as `sha256sum --check` reads it.
fn pack(binary: &Path, name: &str, out: &Path) -> Result<PathBuf> {
    let staging = format!(".{name}");
    let folder = out.join(&staging).join(name);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(folder.join("completions"))
        .with_context(|| format!("cannot write to {}", out.display()))?;

    let program = std::path::absolute(folder.join(format!("muster{EXE_SUFFIX}")))?;
    fs::copy(binary, &program)?;
    for document in DOCUMENTS {
        fs::copy(repository().join(document), folder.join(document))?;
    }
    fs::write(folder.join("THIRD-PARTY-NOTICES.txt"), notices()?)?;
    for (shell, file) in COMPLETIONS {
        let script = stdout_of(Command::new(&program).args(["completion", shell]))?;
        fs::write(folder.join("completions").join(file), script)?;
    }

    let archive = format!("{name}.tar.gz");
    let mut tar = Command::new("tar");
    tar.current_dir(out).args(["-czf", &archive, "-C", &staging]);
    if cfg!(target_os = "linux") {
        // Otherwise root would unpack files that belong to whoever has the builder's id.
        tar.args(["--owner=0", "--group=0"]);
    }
    // On macOS it would add a hidden file for each one's attributes.
    run(tar.arg(name).env("COPYFILE_DISABLE", "1"))?;
    fs::remove_dir_all(out.join(staging))?;

    let digest = hex::encode(Sha256::digest(fs::read(out.join(&archive))?));
    fs::write(out.join(format!("{archive}.sha256")), format!("{digest}  {archive}\n"))?;
    Ok(out.join(archive))
}
