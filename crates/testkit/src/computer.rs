//! The real `muster` binary, used as a person would.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use muster_api::{Secret, WorkspaceId};
use muster_client::{Client, Url};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::{DEADLINE, Home, Service, Team, stdout_of, write_executable};

/// A throw-away home with `muster` in it. Drop the services that it started first.
pub struct Computer {
    pub home: Home,
    binary: PathBuf,
    services: AtomicUsize,
}

/// How a command ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// What the CLI has saved about its server.
#[derive(Debug, Deserialize)]
pub struct Profile {
    pub server_url: Url,
    pub workspace_id: WorkspaceId,
    pub token: Secret,
}

impl Computer {
    /// In a test of the binary's crate, `binary` is `env!("CARGO_BIN_EXE_muster")`.
    pub fn new(binary: impl AsRef<Path>) -> Self {
        let binary = binary.as_ref().canonicalize().expect("the muster binary");
        let mut computer = Self { home: Home::new(), binary, services: AtomicUsize::new(0) };
        computer.home.set_env("MUSTER_HOME", computer.muster_home());
        computer
    }

    /// Runs everything as an ordinary user, even if the tests run as root.
    pub fn unprivileged(binary: impl AsRef<Path>) -> Self {
        let mut computer = Self::new(binary);
        // That user may be unable to reach the build directory.
        let copy = computer.home.root().join("bin/muster");
        stdout_of(Command::new("cp").args([&computer.binary, &copy])).unwrap();
        computer.binary = copy;
        computer.home.leave_root();
        computer
    }

    pub fn muster_home(&self) -> PathBuf {
        self.home.path().join(".muster")
    }

    /// Adds the runtime `name`, which runs `body` with `sh -e`. Do it before the daemon starts.
    pub fn add_script(&self, name: &str, body: &str) {
        write_executable(&self.muster_home().join("scripts").join(name), &format!("#!/bin/sh -e\n{body}\n"));
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.home.command(&self.binary);
        command.args(arguments).stdin(Stdio::null());
        command
    }

    /// Runs a command that may fail.
    pub async fn try_run(&self, arguments: &[&str]) -> Output {
        Output::of(self.command(arguments)).await
    }

    /// Runs a command that must succeed, and gives its stdout.
    pub async fn run(&self, arguments: &[&str]) -> String {
        let output = self.try_run(arguments).await;
        assert_eq!(output.code, Some(0), "muster {arguments:?}\n{}{}", output.stdout, output.stderr);
        output.stdout
    }

    /// Runs a command with `--output json`.
    pub async fn json<T: DeserializeOwned>(&self, arguments: &[&str]) -> T {
        let stdout = self.run(&[arguments, &["--output", "json"]].concat()).await;
        serde_json::from_str(&stdout)
            .unwrap_or_else(|error| panic!("muster {arguments:?}: {error}\n{stdout}"))
    }

    /// Starts a command that goes on running, and does not wait for it.
    pub fn spawn(&self, arguments: &[&str]) -> Service {
        let log = format!("{}-{}.log", arguments[0], self.services.fetch_add(1, Ordering::Relaxed));
        Service::spawn(&mut self.command(arguments), self.home.root().join(log))
    }

    /// Starts `up` or `server`, and waits for the sign-in link that says it is ready.
    pub async fn start(&self, arguments: &[&str]) -> Service {
        let mut service = self.spawn(arguments);
        let line = service.next_line().await.unwrap_or_default();
        assert!(line.contains("/sign-in#"), "muster {arguments:?} printed {line:?}, not a sign-in link");
        service
    }

    /// `muster up` on a free port, with more `flags`.
    pub async fn up(&self, flags: &[&str]) -> Service {
        self.start(&[&["up", "--port", "0", "--no-open"], flags].concat()).await
    }

    /// `muster server` on a free port, with more `flags`.
    pub async fn server(&self, flags: &[&str]) -> Service {
        self.start(&[&["server", "--port", "0"], flags].concat()).await
    }

    /// `muster daemon start --foreground`, with more `flags`. Its runtimes appear a little later.
    pub fn daemon(&self, flags: &[&str]) -> Service {
        self.spawn(&[&["daemon", "start", "--foreground"], flags].concat())
    }

    pub fn profile(&self) -> Profile {
        let profile = std::fs::read(self.muster_home().join("config.json")).expect("a profile");
        serde_json::from_slice(&profile).unwrap()
    }

    /// Signed in as the CLI is.
    pub fn client(&self) -> Client {
        let Profile { server_url, workspace_id, token } = self.profile();
        Client::new(server_url).unwrap().with_token(token).in_workspace(workspace_id)
    }

    pub fn team(&self) -> Team {
        Team { client: self.client() }
    }
}

impl Output {
    /// Runs a command to its end, or panics at the [`DEADLINE`].
    pub async fn of(command: Command) -> Self {
        let mut command = tokio::process::Command::from(command);
        let ended = tokio::time::timeout(DEADLINE, command.kill_on_drop(true).output()).await;
        let arguments: Vec<_> = command.as_std().get_args().collect();
        let output = ended.unwrap_or_else(|_| panic!("{arguments:?} did not end")).unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}
