//! The daemon's own hard cases, with real git and real processes.

mod checkouts;
mod commands;
mod directories;
mod disk;
mod processes;
mod repositories;
mod resuming;
mod saving;
mod service;
mod sharing;

use muster_api::{MessageType, Run};

use crate::flow::Shop;

/// An agent that runs the newest line of its prompt that starts with `$ `.
const OBEDIENT: &str = r#"eval "$(sed -n 's/^.*\$ //p' | tail -n 1)""#;

impl Shop {
    async fn obedient() -> Self {
        Self::with_script(OBEDIENT).await
    }

    /// Has the agent run `command` on a new issue.
    async fn first_run(&self, command: &str) -> (String, Run) {
        let key = self.assign(&format!("$ {command}")).await;
        let run = self.team.completed(&key, 1).await;
        (key, run)
    }

    async fn follow_up(&self, key: &str, command: &str) -> Run {
        let number = self.team.runs(key).await.len() + 1;
        self.team.comment(key, &format!("$ {command}")).await;
        self.team.completed(key, number).await
    }

    /// The last line that the agent prints for `command`.
    async fn answer(&self, key: &str, command: &str) -> String {
        self.follow_up(key, command).await.result.unwrap().output
    }

    async fn said(&self, run: &Run, kind: MessageType) -> String {
        let steps = self.team.steps(run).await.into_iter().filter(|step| step.kind == kind);
        steps.filter_map(|step| step.content).collect::<Vec<_>>().join("\n")
    }
}
