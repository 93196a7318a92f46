//! The agent CLI's stand-in, and the ledger in which each of its processes notes what it has done.

use std::fs;
use std::path::{Path, PathBuf};

use muster_api::RunId;
use rustix::process::{Pid, Signal, kill_process};

pub const PROGRAM: &str = include_str!("agent.sh");
/// Below a checkout.
const NOTES: &str = ".git/chaos";

#[derive(Debug, Default)]
pub struct Ledger {
    /// In each line that the process prints.
    pub name: String,
    pub checkout: PathBuf,
    pub process: Option<(Pid, RunId)>,
    /// It began to print this many lines, each of which costs a token.
    pub said: i64,
    /// The daemon has certainly read this many.
    pub heard: i64,
    pub commits: Vec<String>,
    /// Written and not committed.
    pub files: Vec<String>,
    /// How many pauses it has reached. Only a decoy has any.
    pub pauses: u8,
    /// A process of an earlier attempt was still alive when it started.
    pub overlapped: bool,
}

impl Ledger {
    pub fn all_in(checkout: &Path) -> Vec<Self> {
        let files = fs::read_dir(checkout.join(NOTES)).into_iter().flatten().flatten();
        let read = |file: fs::DirEntry| {
            let name = file.file_name().to_str()?.strip_suffix(".ledger")?.to_owned();
            let mut ledger = Self { name, checkout: checkout.to_owned(), ..Self::default() };
            fs::read_to_string(file.path()).ok()?.lines().for_each(|line| ledger.enter(line));
            Some(ledger)
        };
        files.filter_map(read).collect()
    }

    fn enter(&mut self, line: &str) {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["process", pid, run] => self.process = Pid::from_raw(pid.parse().unwrap()).zip(run.parse().ok()),
            ["said", count] => self.said = count.parse().unwrap(),
            ["heard", count] => self.heard = count.parse().unwrap(),
            ["commit", id] => self.commits.push(id.to_owned()),
            // It was killed as it asked for the id.
            ["commit", ..] => {}
            ["file", name] => self.files.push(name.to_owned()),
            ["paused", count] => self.pauses = count.parse().unwrap(),
            ["overlap"] => self.overlapped = true,
            _ => panic!("{line:?} in a ledger"),
        }
    }

    pub fn run(&self) -> Option<RunId> {
        self.process.map(|(_, run)| run)
    }

    /// The working directory shows that the id has not become another process's.
    fn live_process(&self) -> Option<Pid> {
        let (pid, _) = self.process?;
        (fs::read_link(format!("/proc/{}/cwd", pid.as_raw_pid())).ok()? == self.checkout).then_some(pid)
    }

    pub fn is_alive(&self) -> bool {
        self.live_process().is_some()
    }

    /// Says whether it was still there to be killed.
    pub fn kill(&self) -> bool {
        self.live_process().is_some_and(|pid| kill_process(pid, Signal::KILL).is_ok())
    }
}

/// Lets every process in this checkout, later ones too, past a pause.
pub fn release(checkout: &Path, pause: u8) {
    fs::write(checkout.join(NOTES).join(format!("go-{pause}")), "").unwrap();
}

/// Every checkout below `directory` in which the agent has run.
pub fn checkouts_below(directory: &Path) -> Vec<PathBuf> {
    let (mut found, mut walk) = (Vec::new(), walkdir::WalkDir::new(directory).into_iter());
    while let Some(entry) = walk.next() {
        if let Some(checkout) = entry.ok().filter(|entry| entry.path().join(NOTES).is_dir()) {
            found.push(checkout.into_path());
            walk.skip_current_dir();
        }
    }
    found
}

/// The command lines of the processes that work below `directory`.
pub fn processes_below(directory: &Path) -> Vec<String> {
    let describe = |process: fs::DirEntry| {
        fs::read_link(process.path().join("cwd")).ok().filter(|cwd| cwd.starts_with(directory))?;
        Some(fs::read_to_string(process.path().join("cmdline")).ok()?.replace('\0', " "))
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(describe).collect()
}
