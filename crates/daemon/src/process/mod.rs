//! Every process that the daemon starts runs below a supervisor of its own, which ends the whole
//! tree when the process exits, when it is told to, and when the daemon dies.

mod channel;
mod supervisor;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Output, Stdio};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use muster_drivers::{Launch, Pipes};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio::task::JoinSet;

use crate::files::blocking;
use crate::sandbox::{Gate, Policy, platform};

const SUPERVISE: &str = "__supervise";
const RELAY: &str = "__relay";
pub const PROBE: &str = "__probe";
/// Carries a job to the relay.
const RELAYED_JOB: &str = "MUSTER_RELAYED_JOB";
/// From which a login shell's profile restores PATH.
pub const SAVED_PATH: &str = "PATH_OF_RUN";
/// Enough for the names of millions of files.
const MAX_OUTPUT_BYTES: u64 = 512 << 20;

pub type Env = BTreeMap<String, String>;

/// Where processes run, and what with.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cell {
    pub directory: PathBuf,
    /// The whole environment.
    pub env: Env,
    /// A held lock, which each supervisor keeps until its last process has gone.
    #[serde(skip)]
    pub lock: Option<Arc<File>>,
    /// Without one, a process has all the rights of the daemon's user.
    pub policy: Option<Policy>,
    #[serde(skip)]
    pub gate: Option<Arc<Gate>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    cell: Cell,
    program: PathBuf,
    args: Vec<OsString>,
}

/// Dropping it ends the tree, without waiting.
pub struct Process {
    supervisor: Child,
    control: UnixStream,
    _doors: Option<JoinSet<()>>,
}

/// Plays the supervisor's part if this process was started for that. Call it before anything else:
/// every git command pays for what comes first.
pub fn run_as_helper() -> Option<ExitCode> {
    let outcome = match std::env::args_os().nth(1)?.to_str()? {
        SUPERVISE => supervisor::supervise(),
        RELAY => relay(),
        PROBE => crate::sandbox::probe(),
        _ => return None,
    };
    Some(outcome.unwrap_or_else(|error| {
        eprintln!("muster: {error:#}");
        ExitCode::from(125)
    }))
}

fn relay() -> Result<ExitCode> {
    let job: Job = serde_json::from_str(&std::env::var(RELAYED_JOB)?)?;
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(job.attached())
        .map(ExitCode::from)
}

/// This program. On Linux the path still works after an upgrade has replaced the file.
fn own_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") {
        Ok(format!("/proc/{}/exe", std::process::id()).into())
    } else {
        installed_program()
    }
}

/// This program's file as it was at the start, for where /proc does not show the daemon.
pub fn installed_program() -> io::Result<PathBuf> {
    static PROGRAM: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| std::env::current_exe().ok()?.canonicalize().ok());
    PROGRAM.clone().ok_or_else(|| io::Error::other("cannot find this program's own file"))
}

pub fn temporary_env(directory: &Path) -> [(String, String); 3] {
    ["TMPDIR", "TMP", "TEMP"].map(|name| (name.to_owned(), directory.to_string_lossy().into_owned()))
}

pub fn git_identity(name: &str, mailbox: &str) -> Env {
    let email = format!("{mailbox}@agents.muster.invalid");
    let of =
        |role| [(format!("GIT_{role}_NAME"), name.to_owned()), (format!("GIT_{role}_EMAIL"), email.clone())];
    ["AUTHOR", "COMMITTER"].into_iter().flat_map(of).collect()
}

/// The daemon's environment, less Muster's own variables and those that would redirect git.
pub fn inherited_env() -> Env {
    const GIT_PLACES: [&str; 5] =
        ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"];
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .filter(|(name, _)| !is_ours(name) && !GIT_PLACES.contains(&name.as_str()))
        .collect()
}

pub const VARIABLE_PREFIXES: [&str; 2] = ["MUSTER_", "MULTICA_"];

pub fn is_ours(variable: &str) -> bool {
    VARIABLE_PREFIXES.iter().any(|prefix| variable.starts_with(prefix))
}

impl Cell {
    /// With all the rights of the daemon's user.
    pub fn outside(directory: impl Into<PathBuf>) -> Self {
        Self { directory: directory.into(), env: inherited_env(), lock: None, policy: None, gate: None }
    }

    pub fn with_env<'a>(mut self, more: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        self.env.extend(more.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())));
        self
    }

    /// An agent CLI, started as its driver says after the arguments that go first.
    pub fn launch(mut self, program: &Path, first: &[String], launch: Launch) -> Job {
        self.env.extend(self.env.get("PATH").map(|path| (SAVED_PATH.to_owned(), path.clone())));
        self.env.extend(launch.env.into_iter().map(|(name, value)| (name.to_owned(), value)));
        self.job(program, first.iter().map(OsString::from).chain(launch.args))
    }

    pub fn job(&self, program: impl Into<PathBuf>, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Job {
        let args = args.into_iter().map(|arg| arg.as_ref().to_owned()).collect();
        Job { cell: self.clone(), program: program.into(), args }
    }
}

impl Job {
    /// Starts it on pipes. Talk to it through [`Process::pipes`].
    pub async fn spawn(self) -> Result<(Process, pipe::Sender)> {
        let (reader, writer) = io::pipe()?;
        let process = self.start(reader.into(), Stdio::piped).await?;
        Ok((process, pipe::Sender::from_owned_fd(writer.into())?))
    }

    /// Runs it to its end on this process's own stdin, stdout and stderr, and gives its exit status.
    pub async fn attached(self) -> Result<u8> {
        let mut process = self.start(io::stdin().as_fd().try_clone_to_owned()?, Stdio::inherit).await?;
        let status = process.supervisor.wait().await?;
        Ok(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1))
    }

    /// Runs it to its end, or ends it at the deadline.
    pub async fn output(self, input: &[u8], deadline: Duration) -> Result<Output> {
        let (mut process, stdin) = self.spawn().await?;
        let Pipes { mut stdin, stdout, stderr, exit } = process.pipes(stdin);
        let feed = async move {
            // A program need not read its input.
            let _ = stdin.write_all(input).await;
            Ok(())
        };
        let collected = async { tokio::try_join!(feed, read_all(stdout), read_all(stderr), exit) };
        let collected = tokio::time::timeout(deadline, collected).await;
        process.end().await;
        let ((), stdout, stderr, status) =
            collected.map_err(|_| anyhow!("it did not finish within {} seconds", deadline.as_secs()))??;
        Ok(Output { status, stdout, stderr })
    }

    /// For a program that wants a shell command to start: that command, and the variable it needs.
    pub fn relayed(&self) -> Result<(String, (&'static str, String))> {
        let program = own_program()?;
        let program = shlex::try_quote(program.to_str().context("this program's path is not text")?)?;
        Ok((format!("{program} {RELAY}"), (RELAYED_JOB, serde_json::to_string(self)?)))
    }

    async fn start(self, stdin: OwnedFd, output: fn() -> Stdio) -> Result<Process> {
        let (control, theirs) = UnixStream::pair()?;
        let gate = self.cell.gate.clone();
        let handshake = move || {
            let mut command = Command::from(self.supervisor()?);
            let supervisor = command.stdin(OwnedFd::from(theirs)).stdout(output()).stderr(output()).spawn();
            // It holds the other end of the socket, which would never be seen to close.
            drop(command);
            let lock = self.cell.lock.as_deref().map(File::as_fd);
            let files: Vec<BorrowedFd<'_>> = [stdin.as_fd()].into_iter().chain(lock).collect();
            let answer = channel::send(&control, &self, &files)
                .and_then(|()| channel::receive::<Result<(), String>>(&control));
            Ok((supervisor.context("cannot start a supervisor")?, control, answer))
        };
        let (supervisor, control, answer) = blocking(handshake).await?;
        let Ok((started, doors)) = answer else {
            drop(control);
            let ended = supervisor.wait_with_output().await?;
            bail!(
                "the supervisor ended with {}: {}",
                ended.status,
                String::from_utf8_lossy(&ended.stderr).trim()
            );
        };
        started.map_err(anyhow::Error::msg)?;
        Ok(Process { supervisor, control, _doors: gate.map(|gate| gate.serve(doors)).transpose()? })
    }

    fn supervisor(&self) -> io::Result<std::process::Command> {
        let wrapper = self.cell.policy.as_ref().map(platform::wrapper).unwrap_or_default();
        let mut command =
            wrapped(&wrapper, &if wrapper.is_empty() { own_program()? } else { installed_program()? });
        if wrapper.is_empty() {
            command.arg0("muster");
        } else {
            // The supervisor leaves the terminal's process group by itself; its wrapper does not.
            command.process_group(0);
        }
        // The job's environment must not reach the supervisor, which runs with more rights.
        command.arg(SUPERVISE).env_clear();
        Ok(command)
    }
}

/// `program`, after the words of `wrapper` if there are any.
fn wrapped(wrapper: &[OsString], program: &Path) -> std::process::Command {
    let mut words = wrapper.iter().map(OsString::as_os_str).chain([program.as_os_str()]);
    let mut command = std::process::Command::new(words.next().unwrap_or_default());
    command.args(words);
    command
}

impl Process {
    /// Only once, on a process that [`Job::spawn`] started.
    pub fn pipes(&mut self, stdin: pipe::Sender) -> Pipes<'_> {
        Pipes {
            stdin: Box::new(stdin),
            stdout: Box::new(self.supervisor.stdout.take().expect("piped stdout")),
            stderr: Box::new(self.supervisor.stderr.take().expect("piped stderr")),
            exit: Box::pin(self.supervisor.wait()),
        }
    }

    /// Returns once no process of the tree is left.
    pub async fn end(mut self) {
        drop(self.control);
        if let Err(error) = self.supervisor.wait().await {
            tracing::warn!("lost track of a supervisor: {error}");
        }
    }
}

async fn read_all(pipe: impl tokio::io::AsyncRead + Unpin) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match pipe.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes).await? as u64 {
        MAX_OUTPUT_BYTES => Err(io::Error::other("it printed too much")),
        _ => Ok(bytes),
    }
}
