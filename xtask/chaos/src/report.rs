use std::fmt;
use std::time::Duration;

use muster_api::{Run, RunStatus};

use crate::Database;
use crate::faults::{Fault, Strike};

/// What must never happen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Check {
    LostWrites,
    LostTriggers,
    DoubledTriggers,
    DoubledComments,
    LostUsage,
    DoubledUsage,
    TranscriptGaps,
    LostCommits,
    StuckRuns,
    StrayProcesses,
    OtherFailures,
}

const CHECKS: [(Check, &str); 11] = [
    (Check::LostWrites, "Lost acknowledged writes"),
    (Check::LostTriggers, "Lost triggers"),
    (Check::DoubledTriggers, "Doubled triggers"),
    (Check::DoubledComments, "Doubled comments"),
    (Check::LostUsage, "Lost usage"),
    (Check::DoubledUsage, "Doubled usage"),
    (Check::TranscriptGaps, "Transcript gaps"),
    (Check::LostCommits, "Lost commits and files"),
    (Check::StuckRuns, "Stuck runs"),
    (Check::StrayProcesses, "Stray processes"),
    (Check::OtherFailures, "Failures that no fault explains"),
];
const LISTED_FINDINGS: usize = 30;

/// Displayed as Markdown.
pub struct Report {
    pub(crate) database: Database,
    pub(crate) seed: u64,
    pub(crate) took: Duration,
    pub(crate) runs: Vec<Run>,
    pub(crate) strikes: Vec<Strike>,
    pub findings: Vec<(Check, String)>,
}

impl Report {
    pub fn count(&self, check: Check) -> usize {
        self.findings.iter().filter(|(found, _)| *found == check).count()
    }

    pub fn every_fault_hit_a_running_run(&self) -> bool {
        Fault::ALL
            .into_iter()
            .all(|fault| self.strikes_of(fault).any(|strike| strike.hit.contains(&RunStatus::Running)))
    }

    fn strikes_of(&self, fault: Fault) -> impl Iterator<Item = &Strike> {
        self.strikes.iter().filter(move |strike| strike.fault == fault)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { database, seed, took, runs, .. } = self;
        let count = |counts: fn(&Run) -> bool| runs.iter().filter(|run| counts(run)).count();
        writeln!(f, "## {database:?}, seed {seed}\n")?;
        writeln!(
            f,
            "{} runs in {} s: {} completed, {} failed and were retried by hand, {} took several attempts, {} moved.\n",
            runs.len(),
            took.as_secs(),
            count(|run| run.status == RunStatus::Completed),
            count(|run| run.status == RunStatus::Failed),
            count(|run| run.attempt > 1),
            count(|run| run.moved.is_some()),
        )?;

        writeln!(f, "| Fault | Times | Queued runs hit | Dispatched | Running |\n|---|--:|--:|--:|--:|")?;
        for fault in Fault::ALL {
            write!(f, "| {fault:?} | {} |", self.strikes_of(fault).count())?;
            for state in RunStatus::ACTIVE {
                let hit = self.strikes_of(fault).flat_map(|strike| &strike.hit);
                write!(f, " {} |", hit.filter(|hit| **hit == state).count())?;
            }
            writeln!(f)?;
        }

        writeln!(f, "\n| Check | Found |\n|---|--:|")?;
        CHECKS.iter().try_for_each(|(check, name)| writeln!(f, "| {name} | {} |", self.count(*check)))?;
        self.findings
            .iter()
            .take(LISTED_FINDINGS)
            .try_for_each(|(check, what)| write!(f, "\n- {check:?}: {what}"))
    }
}
