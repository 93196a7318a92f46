//! From an assignment to work in review, through the real server, daemon and git.

mod agent_clis;
mod branches;
mod conversation;
mod endings;
mod errands;
#[cfg(feature = "heavy")]
mod install;
mod machines;
mod squads;
mod steering;

use std::path::Path;

use muster_api::{ActorType, Agent, Project, Run};
use muster_testkit::{Computer, Repo, Service, Team};

pub const MUSTER: &str = env!("CARGO_BIN_EXE_muster");
pub const FILES: &[(&str, &str)] = &[("README.md", "A shop.\n"), ("price", "1\n")];

/// Holds a script until [`release`]. The file is in `.git` to stay out of the work.
pub const WAIT: &str = "echo waiting; until [ -e .git/released ]; do sleep 0.05; done";

pub fn release(run: &Run) {
    muster_testkit::write(&work_dir(run).join(".git/released"), "");
}

pub fn work_dir(run: &Run) -> &Path {
    Path::new(run.work_dir.as_deref().expect("a run that has started"))
}

pub fn branch(issue: &str) -> String {
    format!("agent/builder/{}", issue.to_lowercase())
}

/// A script's opening for leaving a process behind that has escaped its group and session.
const LEAVE_A_CHILD: &str =
    "setsid flock .git/child sh -c 'touch .git/locked; exec sleep 600' >/dev/null 2>&1 &
    until [ -e .git/locked ]; do sleep 0.05; done";

fn child_is_alive(run: &Run) -> bool {
    std::fs::File::open(work_dir(run).join(".git/child")).unwrap().try_lock().is_err()
}

/// What agents have written on an issue.
async fn replies(team: &Team, issue: &str) -> Vec<String> {
    let comments = team.comments(issue).await.into_iter();
    comments
        .filter(|comment| comment.author_type == ActorType::Agent)
        .map(|comment| comment.content)
        .collect()
}

/// `muster up`, with an agent named Builder and a project on a local repository.
pub struct Shop {
    pub up: Service,
    pub computer: Computer,
    pub team: Team,
    pub repo: Repo,
    pub builder: Agent,
    pub project: Project,
}

impl Shop {
    pub async fn with_script(script: &str) -> Self {
        let computer = Computer::new(MUSTER);
        computer.add_script("builder", script);
        Self::open(computer, "builder", &[]).await
    }

    pub async fn open(computer: Computer, runtime: &str, flags: &[&str]) -> Self {
        let up = computer.up(flags).await;
        let (team, repo) = (computer.team(), Repo::with_files(FILES));
        let (builder, project) = (team.agent("Builder", runtime).await, team.project(repo.location()).await);
        Self { up, computer, team, repo, builder, project }
    }

    pub async fn assign(&self, title: &str) -> String {
        self.team.assign(title, &self.builder, Some(&self.project)).await
    }
}
