//! Reports that the server has not acknowledged.
//!
//! Each lease has a journal on disk, which is removed once its last report is acknowledged. After a
//! crash the journals are sent again from their beginnings, which the server takes as repeats.

use std::collections::{HashMap, VecDeque};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use anyhow::Result;
use muster_api::daemon::{Lease, MAX_FRAME_BYTES, Outcome, Progress, Report};
use tokio::sync::Notify;

use crate::files::create_private_dir;

const BATCH_BYTES: usize = MAX_FRAME_BYTES / 16;
const BATCH_REPORTS: usize = 500;

pub struct Outbox {
    directory: PathBuf,
    state: Mutex<State>,
    filled: Notify,
}

#[derive(Default)]
struct State {
    /// With its size as JSON.
    unsent: VecDeque<(Report, usize)>,
    /// Every lease held here, and its journal while that can be written.
    journals: HashMap<Lease, Option<File>>,
}

impl Outbox {
    /// Takes over what an earlier daemon left. A run that it did not finish was interrupted.
    pub fn open(directory: PathBuf) -> Result<Self> {
        create_private_dir(&directory)?;
        let mut journals: Vec<_> = fs::read_dir(&directory)?.flatten().map(|entry| entry.path()).collect();
        journals.sort_by_cached_key(|path| path.metadata().and_then(|file| file.modified()).ok());
        let mut state = State::default();
        for path in journals {
            let reports = recover(&path)?;
            match reports.first() {
                Some((first, _)) => drop(state.journals.insert(first.lease, None)),
                None => fs::remove_file(path)?,
            }
            state.unsent.extend(reports);
        }
        Ok(Self { directory, state: Mutex::new(state), filled: Notify::new() })
    }

    /// Begins a lease's journal. False if the lease is held already.
    pub fn hold(&self, lease: Lease) -> bool {
        let mut state = self.state();
        if state.journals.contains_key(&lease) {
            return false;
        }
        state.journals.insert(lease, File::create(self.journal(lease)).inspect_err(warn_unsaved).ok());
        true
    }

    pub fn held(&self) -> Vec<Lease> {
        self.state().journals.keys().copied().collect()
    }

    /// A report that cannot be saved, on a full disk say, is still sent.
    pub fn push(&self, lease: Lease, progress: Progress) {
        let report = Report { lease, progress };
        let mut line = serde_json::to_vec(&report).expect("a report is JSON");
        line.push(b'\n');
        let mut state = self.state();
        if let Some(journal) = state.journals.get_mut(&lease) {
            journal.take_if(|file| file.write_all(&line).inspect_err(warn_unsaved).is_err());
        }
        state.unsent.push_back((report, line.len()));
        self.filled.notify_one();
    }

    /// Waits for the oldest reports. They stay here until they are acknowledged.
    pub async fn batch(&self) -> Vec<Report> {
        while self.state().unsent.is_empty() {
            self.filled.notified().await;
        }
        let mut bytes = 0;
        let has_room = |(_, size): &&(Report, usize)| {
            let before = bytes;
            bytes += size;
            before < BATCH_BYTES
        };
        self.state()
            .unsent
            .iter()
            .take(BATCH_REPORTS)
            .take_while(has_room)
            .map(|(report, _)| report.clone())
            .collect()
    }

    pub fn acknowledge(&self, count: usize) {
        let State { unsent, journals } = &mut *self.state();
        for (report, _) in unsent.drain(..count).filter(|(report, _)| is_last(report)) {
            journals.remove(&report.lease);
            // One that stays is only sent again.
            let _ = fs::remove_file(self.journal(report.lease));
        }
    }

    fn journal(&self, lease: Lease) -> PathBuf {
        self.directory.join(format!("{}-{}.jsonl", lease.run_id, lease.attempt))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no panic under the outbox's lock")
    }
}

fn recover(journal: &Path) -> io::Result<Vec<(Report, usize)>> {
    // A crash can leave half of the last line.
    let parse = |line: &[u8]| Some((serde_json::from_slice::<Report>(line).ok()?, line.len()));
    let mut reports: Vec<_> = fs::read(journal)?.split(|&byte| byte == b'\n').map_while(parse).collect();
    if let Some((last, _)) = reports.last().filter(|(last, _)| !is_last(last)) {
        let progress = Progress::Finished { outcome: Outcome::Interrupted, work: None, sandbox: None };
        reports.push((Report { lease: last.lease, progress }, 0));
    }
    Ok(reports)
}

fn is_last(report: &Report) -> bool {
    matches!(report.progress, Progress::Finished { .. })
}

fn warn_unsaved(error: &io::Error) {
    tracing::warn!("cannot save a run's reports, so a crash would lose those not yet sent: {error}");
}

#[cfg(test)]
mod tests {
    use muster_api::RunId;

    use super::*;

    fn session(id: &str) -> Progress {
        Progress::Session { id: id.to_owned() }
    }

    fn held_lease(outbox: &Outbox) -> Lease {
        let lease = Lease { run_id: RunId::random(), attempt: 1 };
        assert!(outbox.hold(lease));
        assert!(!outbox.hold(lease));
        lease
    }

    #[tokio::test]
    async fn a_journal_cut_short_is_sent_again_and_ends_as_interrupted() {
        let directory = tempfile::tempdir().unwrap();
        let crashed = Outbox::open(directory.path().into()).unwrap();
        let lease = held_lease(&crashed);
        crashed.push(lease, session("kept"));
        File::options().append(true).open(crashed.journal(lease)).unwrap().write_all(b"{\"lea").unwrap();

        let outbox = Outbox::open(directory.path().into()).unwrap();
        assert_eq!(outbox.held(), [lease]);
        let batch = outbox.batch().await;
        assert!(matches!(&batch[0].progress, Progress::Session { id } if id == "kept"));
        assert!(matches!(batch[1].progress, Progress::Finished { outcome: Outcome::Interrupted, .. }));
        outbox.acknowledge(batch.len());
        assert_eq!(outbox.held(), []);
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 0);
    }

    #[tokio::test]
    async fn batches_are_bounded_and_repeat_until_acknowledged() {
        let directory = tempfile::tempdir().unwrap();
        let outbox = Outbox::open(directory.path().into()).unwrap();
        let lease = held_lease(&outbox);
        (0..3).for_each(|_| outbox.push(lease, session(&"x".repeat(BATCH_BYTES / 2))));
        assert_eq!(outbox.batch().await.len(), 2);
        assert_eq!(outbox.batch().await.len(), 2);
        outbox.acknowledge(2);
        assert_eq!(outbox.batch().await.len(), 1);
    }
}
