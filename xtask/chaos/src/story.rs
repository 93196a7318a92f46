//! One issue from its creation until its agent has answered everything.

use std::time::{Duration, Instant};

use muster_api::{Comment, FailureReason, Issue, Priority, RetryRun, Run, RunStatus};
use rand::RngExt;
use rand::rngs::StdRng;

use crate::people::People;

/// An issue whose runs have not changed for this long is stuck. It outlasts every backoff met here.
const PATIENCE: Duration = Duration::from_secs(180);
const GLANCE: Duration = Duration::from_millis(200);
const MANUAL_RETRIES: usize = 10;

/// What people were told had been stored, and the runs that followed.
pub struct Story {
    pub issue: Issue,
    pub comments: Vec<Comment>,
    /// One for each trigger.
    pub cues: Vec<String>,
    /// Oldest first.
    pub runs: Vec<Run>,
}

impl Story {
    /// Comments come at once, to join the first run, or while it is under way, or after it.
    pub async fn tell(people: &People, dice: &mut StdRng) -> Self {
        let mut story = Self::begin(people, "Work", Priority::None).await;
        for _ in 0..dice.random_range(0..3) {
            match dice.random_range(0..3) {
                0 => {}
                1 => story.follow(people, |run| run.status != RunStatus::Queued).await,
                _ => story.conclude(people).await,
            }
            let cue = people.new_cue();
            story.comments.push(people.comment(&story.issue.identifier, format!("Also {cue}")).await);
            story.cues.push(cue);
        }
        story.conclude(people).await;
        story
    }

    pub async fn begin(people: &People, name: &str, priority: Priority) -> Self {
        let cue = people.new_cue();
        let issue = people.assign(format!("{name} {cue}"), priority).await;
        Self { issue, comments: Vec::new(), cues: vec![cue], runs: Vec::new() }
    }

    /// Waits for the last run. One whose CLI was killed, or whose every attempt was, is retried by hand.
    pub async fn conclude(&mut self, people: &People) {
        for _ in 0..MANUAL_RETRIES {
            self.follow(people, |run| !run.status.is_active()).await;
            let Some(failed) = self.runs.last().filter(|run| fell_to_a_fault(run)) else { return };
            // If its reply is lost, the next look shows whether it was stored.
            let _ = people.client.retry_run(failed.id, RetryRun::default()).await;
        }
    }

    /// Until the newest run is as `wanted`, or the issue is stuck.
    pub async fn follow(&mut self, people: &People, wanted: impl Fn(&Run) -> bool) {
        let standing = |runs: &[Run]| runs.last().map(|run| (run.id, run.attempt, run.status));
        let mut changed = Instant::now();
        while changed.elapsed() < PATIENCE {
            let runs = people.runs(&self.issue.identifier).await;
            if standing(&runs) != standing(&self.runs) {
                changed = Instant::now();
            }
            self.runs = runs;
            if self.runs.last().is_none_or(&wanted) {
                return;
            }
            tokio::time::sleep(GLANCE).await;
        }
    }
}

pub fn fell_to_a_fault(run: &Run) -> bool {
    match run.failure_reason {
        Some(FailureReason::DaemonRestarted) => true,
        Some(FailureReason::AgentError) => {
            run.error.as_ref().is_some_and(|error| error.contains("status 137"))
        }
        _ => false,
    }
}
