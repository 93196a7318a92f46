//! A process that runs until it is stopped.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::ChildStdout;

use crate::{DEADLINE, eventually};

/// Dropping it stops it. If a test is failing, what it wrote to stderr is printed.
pub struct Service {
    child: Child,
    stdout: Lines<BufReader<ChildStdout>>,
    stderr: PathBuf,
}

impl Service {
    pub fn spawn(command: &mut Command, stderr: PathBuf) -> Self {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(File::create(&stderr).unwrap());
        let mut child = command.spawn().unwrap();
        let stdout = BufReader::new(ChildStdout::from_std(child.stdout.take().unwrap()).unwrap()).lines();
        Self { child, stdout, stderr }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// The next line of stdout; `None` once it has closed.
    pub async fn next_line(&mut self) -> Option<String> {
        tokio::time::timeout(DEADLINE, self.stdout.next_line()).await.expect("a line on stdout").unwrap()
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap_or_default()).into_owned()
    }

    /// Sends SIGTERM and waits.
    pub async fn stop(&mut self) -> ExitStatus {
        self.signal(Signal::TERM);
        self.wait().await
    }

    /// Sends SIGKILL, to this process only, and waits.
    pub async fn kill(&mut self) {
        self.signal(Signal::KILL);
        self.wait().await;
    }

    pub async fn wait(&mut self) -> ExitStatus {
        eventually("a process to end", async || self.child.try_wait().unwrap()).await
    }

    pub fn signal(&mut self, signal: Signal) {
        // Once it has been reaped, its id may be someone else's.
        if self.is_running() {
            kill_process(Pid::from_child(&self.child), signal).unwrap();
        }
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("---- {} ----\n{}", self.stderr.display(), self.stderr());
        }
        self.signal(Signal::TERM);
        let asked = Instant::now();
        while self.is_running() && asked.elapsed() < Duration::from_secs(20) {
            std::thread::sleep(Duration::from_millis(5));
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
