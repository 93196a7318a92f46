//! The programs that a run may use: the system's, the listed toolchains, and what PATH leads to.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::paths::{Guard, outermost};
use crate::process::Env;

/// How long a survey is trusted. A toolchain that was just installed is found after this.
const SURVEY_LIFE: Duration = Duration::from_secs(15);

/// Its place in the home, the variable that moves it, and the parts of it that hold no settings.
/// In a private home, the variable is how a version manager finds its files.
const TOOLCHAINS: [(&str, &str, &str); 15] = [
    (".rustup", "RUSTUP_HOME", "toolchains"),
    (".cargo", "CARGO_HOME", "bin"),
    (".nvm", "NVM_DIR", "versions nvm.sh nvm-exec alias"),
    (".volta", "VOLTA_HOME", "."),
    (".bun", "BUN_INSTALL", "bin install/global"),
    (".deno", "DENO_INSTALL", "bin"),
    (".pyenv", "PYENV_ROOT", "."),
    (".rbenv", "RBENV_ROOT", "."),
    (".asdf", "ASDF_DATA_DIR", "."),
    (".local/share/mise", "MISE_DATA_DIR", "."),
    (".local/share/fnm", "FNM_DIR", "."),
    (".local/share/pnpm", "PNPM_HOME", "."),
    (".sdkman", "SDKMAN_DIR", "candidates"),
    (".local/share/uv", "", "python tools"),
    (".local/share/pipx", "", "venvs shared"),
];
/// Each names a toolchain's directory outright.
pub const ROOT_VARIABLES: [&str; 5] = ["JAVA_HOME", "GOROOT", "DOTNET_ROOT", "ANDROID_HOME", "CONDA_PREFIX"];
/// Tools look for these above a checkout, and stop at one that they see and cannot read.
const FOUND_ABOVE: &str = "\
    .cargo/config.toml .cargo/config rust-toolchain.toml .tool-versions .python-version .ruby-version \
    .nvmrc .node-version .editorconfig";
/// What a program installed in `<prefix>/bin` may need from its prefix.
const PREFIX_PARTS: &str = "\
    bin lib lib64 libexec include share pkg src go.env conf release pyvenv.cfg \
    ssl/openssl.cnf ssl/cacert.pem ssl/cert.pem";

#[derive(Default)]
pub struct Toolchains(Mutex<Option<(Instant, Arc<Survey>)>>);

pub struct Survey {
    pub readable: Vec<PathBuf>,
    pub env: Env,
    /// Files of the real home to link into a private one.
    pub dotfiles: Vec<PathBuf>,
}

impl Toolchains {
    pub fn survey(&self, guard: &Guard, env: &Env) -> Arc<Survey> {
        let mut last = self.0.lock().expect("no panic under this lock");
        last.take_if(|(taken, _)| taken.elapsed() > SURVEY_LIFE);
        last.get_or_insert_with(|| (Instant::now(), Arc::new(survey(guard, env)))).1.clone()
    }
}

fn survey(guard: &Guard, env: &Env) -> Survey {
    let mut wanted: Vec<PathBuf> =
        ROOT_VARIABLES.iter().filter_map(|name| env.get(*name)).map(PathBuf::from).collect();
    let mut found = Env::new();
    for (name, variable, parts) in TOOLCHAINS {
        let root = env.get(variable).map_or_else(|| guard.home.join(name), PathBuf::from);
        if root.is_dir() {
            wanted.extend(parts.split(' ').map(|part| root.join(part)));
            found.insert(variable.to_owned(), root.to_string_lossy().into_owned());
        }
    }
    found.remove("");

    let on_path = std::env::split_paths(env.get("PATH").map_or("", String::as_str));
    for directory in on_path.filter(|directory| directory.is_absolute() && !is_distribution(directory)) {
        let entries = std::fs::read_dir(&directory).into_iter().flatten().flatten();
        let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
        wanted.extend(links.flat_map(|link| installation(guard, &link.path())));
        wanted.extend(prefix_parts(guard, &directory));
        wanted.push(directory);
    }

    let holds_no_token = |file: &PathBuf| {
        std::fs::read_to_string(file).is_ok_and(|text| !text.contains("token") && !text.contains('@'))
    };
    let dotfiles: Vec<_> =
        FOUND_ABOVE.split_whitespace().map(|name| guard.home.join(name)).filter(holds_no_token).collect();
    let harmless = harmless_among(guard, wanted.iter().chain(&dotfiles));
    Survey { readable: outermost([guard.system(), harmless].concat()), env: found, dotfiles }
}

fn harmless_among<'a>(guard: &Guard, paths: impl Iterator<Item = &'a PathBuf>) -> Vec<PathBuf> {
    let distinct: std::collections::BTreeSet<_> = paths.collect();
    distinct.into_iter().filter_map(|path| guard.harmless(path)).collect()
}

/// Thousands of links, none of which leaves the system.
fn is_distribution(directory: &Path) -> bool {
    ["/bin", "/sbin", "/usr/bin", "/usr/sbin"].iter().any(|system| directory == Path::new(system))
}

/// The files that a program needs in order to run.
fn installation(guard: &Guard, program: &Path) -> Vec<PathBuf> {
    let Some(file) = program.canonicalize().ok().filter(|file| file.is_file()) else { return Vec::new() };
    match file.ancestors().filter(|above| above.ends_with("node_modules")).last() {
        Some(packages) => match packages.parent().filter(|prefix| holds_only_packages(prefix)) {
            // Bun finds `node_modules` by listing the directory that holds it.
            Some(prefix) => vec![prefix.to_owned()],
            None => vec![packages.to_owned(), packages.with_file_name("package.json")],
        },
        None => file
            .parent()
            .map(|bin| prefix_parts(guard, bin))
            .into_iter()
            .flatten()
            .chain([file.clone()])
            .collect(),
    }
}

/// Whether a package manager made this directory for itself, so that nothing in it is the user's.
fn holds_only_packages(prefix: &Path) -> bool {
    let is_its_own = |entry: std::fs::DirEntry| {
        let name = entry.file_name();
        entry.path().is_symlink()
            || ["node_modules", "package.json", "package-lock.json", "bun.lock", "bun.lockb"]
                .iter()
                .any(|own| name == *own)
            || entry.metadata().is_ok_and(|file| file.is_file() && file.len() == 0)
    };
    std::fs::read_dir(prefix).is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(is_its_own)))
}

/// Nothing for the home and `~/.local`, where such parts hold the user's data, or for a project.
fn prefix_parts(guard: &Guard, bin: &Path) -> Vec<PathBuf> {
    let prefix = bin
        .parent()
        .filter(|prefix| bin.ends_with("bin") && !prefix.ends_with(".local") && *prefix != guard.home);
    let prefix = prefix.filter(|prefix| !prefix.join(".git").exists());
    prefix.into_iter().flat_map(|prefix| PREFIX_PARTS.split(' ').map(|part| prefix.join(part))).collect()
}

/// As [`installation`], with the helpers that an agent CLI keeps beside itself under its own name.
pub fn agent_cli(guard: &Guard, program: &Path, command: &str) -> Vec<PathBuf> {
    let mut wanted = installation(guard, program);
    if let Ok(file) = program.canonicalize()
        && !command.is_empty()
    {
        let nearby = file
            .ancestors()
            .skip(1)
            .take(if file.parent().is_some_and(|bin| bin.ends_with("bin")) { 2 } else { 1 });
        let entries =
            nearby.filter(|above| !is_distribution(above)).filter_map(|above| std::fs::read_dir(above).ok());
        let is_helper = |name: &str| name.strip_prefix(command).is_some_and(|rest| rest.starts_with('-'));
        let helpers =
            entries.flatten().flatten().filter(|entry| entry.file_name().to_str().is_some_and(is_helper));
        wanted
            .extend(helpers.map(|entry| entry.path()).filter(|helper| helper.parent() != Some(&guard.home)));
    }
    harmless_among(guard, wanted.iter())
}
