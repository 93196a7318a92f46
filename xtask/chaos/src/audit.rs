//! Compares what the servers now hold with what people were told and what the agents noted.

use std::collections::{BTreeSet, HashMap, HashSet};

use muster_api::{ActorType, IssueQuery, MessageQuery, Run, RunId, RunStatus, StatusCategory};
use muster_testkit::DEADLINE;

use crate::agent::{self, Ledger};
use crate::installation::{Installation, Machine};
use crate::people::People;
use crate::report::Check;
use crate::story::{Story, fell_to_a_fault};

struct Audit<'a> {
    people: &'a People,
    ledgers: HashMap<Option<RunId>, Vec<Ledger>>,
    findings: Vec<(Check, String)>,
}

pub async fn of(installation: &Installation, people: &People, stories: &[Story]) -> Vec<(Check, String)> {
    let mut audit = Audit { people, ledgers: HashMap::new(), findings: Vec::new() };
    for machine in &installation.machines {
        audit.processes(machine).await;
    }
    audit.issue_count(stories.len()).await;
    for story in stories {
        audit.writes(story).await;
        audit.triggers(story);
        audit.commits(installation, story);
        for run in &story.runs {
            audit.transcript(run).await;
            audit.usage(run);
        }
    }
    audit.findings
}

impl Audit<'_> {
    fn require(&mut self, holds: bool, check: Check, finding: impl FnOnce() -> String) {
        if !holds {
            self.findings.push((check, finding()));
        }
    }

    fn ledgers_of(&self, run: &Run) -> &[Ledger] {
        self.ledgers.get(&Some(run.id)).map_or(&[], Vec::as_slice)
    }

    async fn processes(&mut self, machine: &Machine) {
        let place = machine.workspaces();
        // A daemon may still be tidying up with git. An agent's child would stay for an hour.
        let quiet = async {
            while !agent::processes_below(&place).is_empty() {
                tokio::time::sleep(DEADLINE / 1_000).await;
            }
        };
        if tokio::time::timeout(DEADLINE, quiet).await.is_err() {
            self.findings
                .extend(agent::processes_below(&place).into_iter().map(|it| (Check::StrayProcesses, it)));
        }
        for ledger in agent::checkouts_below(&place).iter().flat_map(|checkout| Ledger::all_in(checkout)) {
            self.require(!ledger.overlapped, Check::StrayProcesses, || {
                format!("an earlier process was alive when {} started", ledger.name)
            });
            self.ledgers.entry(ledger.run()).or_default().push(ledger);
        }
    }

    async fn issue_count(&mut self, acknowledged: usize) {
        let list = self.people.ask(async |client| client.issues(&IssueQuery::default()).await).await;
        let stored = list.unwrap().total;
        self.require(stored <= acknowledged as i64, Check::DoubledTriggers, || {
            format!("{acknowledged} issues were assigned, and there are {stored}")
        });
    }

    async fn writes(&mut self, story: &Story) {
        let key = &story.issue.identifier;
        let issue = self.people.ask(async |client| client.issue(key).await).await;
        let Some(issue) =
            issue.filter(|issue| (issue.id, &issue.title) == (story.issue.id, &story.issue.title))
        else {
            return self.findings.push((Check::LostWrites, format!("the issue {key}")));
        };
        let last = story.runs.last();
        let is_done = last.is_some_and(|run| run.status == RunStatus::Completed);
        self.require(is_done && issue.status_category == StatusCategory::InReview, Check::StuckRuns, || {
            format!("{key} is {}: {:?}", issue.status, last.map(|run| (run.status, &run.wait, &run.error)))
        });

        let stored = self.people.ask(async |client| client.comments(key).await).await.unwrap().items;
        let by_people = story.comments.iter().map(|comment| (ActorType::Member, &comment.content));
        let by_runs =
            story.runs.iter().filter_map(|run| Some((ActorType::Agent, &run.result.as_ref()?.output)));
        let expected: Vec<_> = by_people.chain(by_runs).collect();
        let stored: Vec<_> = stored.iter().map(|comment| (comment.author_type, &comment.content)).collect();
        for comment in &expected {
            self.require(stored.contains(comment), Check::LostWrites, || format!("{comment:?} on {key}"));
        }
        for (at, comment) in stored.iter().enumerate() {
            let is_single = expected.contains(comment) && !stored[..at].contains(comment);
            self.require(is_single, Check::DoubledComments, || format!("{comment:?} on {key}"));
        }
    }

    /// A run's answer lists the cues that its conversation has been told.
    fn triggers(&mut self, story: &Story) {
        let (key, mut answered) = (&story.issue.identifier, BTreeSet::new());
        for run in &story.runs {
            if let Some(result) = &run.result {
                let before = answered.len();
                answered.extend(result.output.split(' ').filter(|word| word.starts_with("cue-")));
                self.require(answered.len() > before, Check::DoubledTriggers, || {
                    format!("run {} of {key} had nothing new to answer", run.id)
                });
            }
            self.require(
                run.result.is_some() || run.status.is_active() || fell_to_a_fault(run),
                Check::OtherFailures,
                || format!("run {} of {key} is {}: {:?}", run.id, run.status, run.error),
            );
        }
        for cue in &story.cues {
            self.require(answered.contains(cue.as_str()), Check::LostTriggers, || format!("{cue} on {key}"));
        }
    }

    fn commits(&mut self, installation: &Installation, story: &Story) {
        let (key, remote) = (&story.issue.identifier, &installation.remote.bare);
        let branch = story.runs.iter().rev().find_map(|run| run.branch_name.as_deref());
        let branch = branch.filter(|name| !remote.git(&["branch", "--list", name]).is_empty());
        let pushed: HashSet<String> = branch
            .into_iter()
            .flat_map(|name| {
                let commits = remote.git(&["rev-list", name]);
                [commits.lines().map(str::to_owned).collect(), remote.files_at(name)].concat()
            })
            .collect();
        let has_moved = story.runs.iter().any(|run| run.moved.is_some());
        let mut lost = Vec::new();
        for ledger in story.runs.iter().flat_map(|run| self.ledgers_of(run)) {
            // A run that moves says that it leaves its interrupted work behind, where it must still be.
            let stays_behind = has_moved && ledger.checkout.join(format!("{}-first", ledger.name)).exists();
            let work = ledger.commits.iter().chain(&ledger.files);
            let missing = work.filter(|work| !pushed.contains(*work) && !stays_behind);
            lost.extend(missing.map(|work| (Check::LostCommits, format!("{work} of {key}"))));
        }
        self.findings.extend(lost);
    }

    /// Each process's lines count up from 1, at least as far as the daemon is known to have read.
    async fn transcript(&mut self, run: &Run) {
        let everything = MessageQuery::default();
        let messages = self.people.ask(async |client| client.messages(run.id, &everything).await).await;
        let messages = messages.unwrap().items;
        let mut faults = Vec::new();
        if !messages.iter().map(|message| message.seq).eq(1..=messages.len() as i64) {
            faults.push("its messages are not numbered in order".to_owned());
        }
        let answerer = run.result.as_ref().and_then(|result| result.output.split(' ').nth(1));
        if answerer.is_some_and(|name| self.ledgers_of(run).iter().all(|ledger| ledger.name != name)) {
            faults.push("the process that answered left no ledger".to_owned());
        }
        for ledger in self.ledgers_of(run) {
            let opening = format!("line {} ", ledger.name);
            let lines =
                messages.iter().filter_map(|message| message.step.content.as_ref()?.strip_prefix(&opening));
            let lines: Vec<i64> = lines.map(|number| number.parse().unwrap()).collect();
            let (count, due) = (lines.len() as i64, due_lines(run, ledger));
            if count < due || !lines.iter().copied().eq(1..=count) {
                faults.push(format!("{} has the lines {lines:?} of {due}", ledger.name));
            }
        }
        self.findings
            .extend(faults.iter().map(|fault| (Check::TranscriptGaps, format!("run {}: {fault}", run.id))));
    }

    fn usage(&mut self, run: &Run) {
        let stored: i64 = run.usage.iter().map(|model| model.tokens.total()).sum();
        let least: i64 = self.ledgers_of(run).iter().map(|ledger| due_lines(run, ledger)).sum();
        let most: i64 = self.ledgers_of(run).iter().map(|ledger| ledger.said).sum();
        let finding = || format!("run {} has {stored} tokens, and spent {least} to {most}", run.id);
        self.require(stored >= least, Check::LostUsage, finding);
        self.require(stored <= most, Check::DoubledUsage, finding);
    }
}

/// The process whose answer was taken has been read to its end.
fn due_lines(run: &Run, ledger: &Ledger) -> i64 {
    let answered = run.result.as_ref().is_some_and(|result| result.output.contains(&ledger.name));
    if answered { ledger.said } else { ledger.heard }
}
