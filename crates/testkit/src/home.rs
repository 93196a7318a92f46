//! A throw-away home and the environment that goes with it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::{lchown, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use walkdir::WalkDir;

use crate::{AgentCli, NOBODY, is_root, stdout_of};

/// The only key that a CLI under test is given.
pub const DUMMY_KEY: &str = "scripted-model-key";
const SYSTEM_PATH: &str = "/usr/bin:/bin";

/// Stands in for a person's account. What it starts inherits nothing from the test's environment.
pub struct Home {
    _directory: TempDir,
    root: PathBuf,
    env: BTreeMap<String, OsString>,
    as_nobody: bool,
}

impl Home {
    #[expect(clippy::new_without_default, reason = "it makes directories")]
    pub fn new() -> Self {
        let directory = tempfile::Builder::new().prefix("muster-").tempdir_in(crate::SCRATCH).unwrap();
        let root = directory.path().canonicalize().unwrap();
        let mut home = Self { _directory: directory, root, env: BTreeMap::new(), as_nobody: false };
        for name in ["home", "bin", "tmp"] {
            fs::create_dir(home.root.join(name)).unwrap();
        }
        home.set_env("HOME", home.path());
        home.set_env("TMPDIR", home.root.join("tmp"));
        home.set_env("PATH", format!("{}:{SYSTEM_PATH}", home.bin().display()));
        home.set_env("SHELL", "/bin/bash");
        home.set_env("LANG", "C.UTF-8");
        home.set_env("GIT_CONFIG_NOSYSTEM", "1");
        write(&home.path().join(".gitconfig"), "[user]\nname = Tester\nemail = tester@example.com\n");
        for cli in AgentCli::ALL {
            if which::which_in(cli.command(), Some(SYSTEM_PATH), "/").is_ok() {
                // The machine's own copy must never run.
                home.add_program(cli.command(), "#!/bin/sh\nexit 127\n");
            }
        }
        home
    }

    /// If the tests run as root, gives this home to an ordinary user, who then runs its commands.
    pub fn leave_root(&mut self) {
        self.as_nobody = is_root();
    }

    /// `$HOME`.
    pub fn path(&self) -> PathBuf {
        self.root.join("home")
    }

    /// Holds `$HOME`, `$TMPDIR` and the first directory on `$PATH`.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn bin(&self) -> PathBuf {
        self.root.join("bin")
    }

    pub fn env(&self) -> &BTreeMap<String, OsString> {
        &self.env
    }

    pub fn set_env(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.insert(name.to_owned(), value.into());
    }

    /// Runs in `$HOME` unless told otherwise.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(self.path());
        if self.as_nobody {
            for entry in WalkDir::new(&self.root).into_iter().flatten() {
                // A running daemon may have just removed it.
                let _ = lchown(entry.path(), Some(NOBODY), Some(NOBODY));
            }
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    /// Puts a script on `$PATH`.
    pub fn add_program(&self, name: &str, script: &str) {
        write_executable(&self.bin().join(name), script);
    }

    /// Puts a link to an executable on `$PATH`.
    pub fn link_program(&self, name: &str, executable: &Path) {
        let link = self.bin().join(name);
        if link.exists() {
            fs::remove_file(&link).unwrap();
        }
        symlink(executable, link).unwrap();
    }
}

/// Makes the directories above `path` too.
pub fn write(path: &Path, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// Another process does the writing. A file that this one had open while some other test forked
/// could not be run: "text file busy".
pub fn write_executable(path: &Path, script: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let writer = r#"rm -f "$0" && printf %s "$1" > "$0.new" && chmod 755 "$0.new" && mv "$0.new" "$0""#;
    stdout_of(Command::new("/bin/sh").args(["-c", writer]).arg(path).arg(script)).unwrap();
}
