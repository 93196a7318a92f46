//! The rules together, under seeded random acts of people, agents and a daemon.

use std::collections::HashSet;

use muster_api::daemon::{Order, Outcome, Progress};
use muster_api::*;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::daemon::*;
use crate::world::*;

on_both_databases!(no_issue_stalls_in_silence_and_no_comment_is_lost);

const ISSUES: u64 = 6;
const ACTS: usize = 40;

struct Storm<'a> {
    world: &'a World,
    daemon: &'a mut Daemon,
    agents: &'a [Agent],
    key: String,
    random: StdRng,
    held: Vec<Order>,
    said: Vec<String>,
    /// What the first agent's conversation was sent in runs that completed.
    heard: String,
}

async fn no_issue_stalls_in_silence_and_no_comment_is_lost(world: World) {
    let (mut daemon, first) = world.staffed().await;
    let agents = [first, world.agent("Second", &daemon, 6).await];
    for seed in 0..ISSUES {
        let mut storm = Storm {
            key: world.assign(&format!("Seed {seed}"), &agents[0]).await,
            world: &world,
            daemon: &mut daemon,
            agents: &agents,
            random: StdRng::seed_from_u64(seed),
            held: Vec::new(),
            said: Vec::new(),
            heard: String::new(),
        };
        for act in 0..ACTS {
            storm.take_orders().await;
            storm.act().await;
            storm.check(&format!("seed {seed}, act {act}")).await;
        }
        storm.calm().await;
        storm.assign(Some(&agents[0]), true).await;
        world.owner.rerun(&storm.key).await.unwrap();
        storm.calm().await;
        assert!(
            storm.said.iter().all(|comment| storm.heard.contains(comment)),
            "seed {seed}: {}",
            storm.heard
        );
    }
}

impl Storm<'_> {
    async fn act(&mut self) {
        let (owner, roll) = (&self.world.owner, self.random.random_range(0..10));
        match roll {
            0 | 1 => {
                self.said.push(format!("Remark {}.", self.said.len()));
                self.world.comment(&self.key, self.said.last().unwrap()).await;
            }
            2 | 3 => {
                let status = StatusCategory::NAMES.choose(&mut self.random).unwrap();
                let change =
                    UpdateIssue { suppress_run: self.random.random_bool(0.2), ..status_change(status) };
                owner.update_issue(&self.key, &change).await.unwrap();
            }
            4 => {
                let (agent, suppress_run) = (self.random.random_range(0..3), self.random.random_bool(0.2));
                self.assign(self.agents.get(agent), suppress_run).await;
            }
            _ if self.held.is_empty() => drop(owner.rerun(&self.key).await),
            _ => {
                let order = self.held.swap_remove(self.random.random_range(0..self.held.len()));
                let failure = Failure {
                    reason: FailureReason::AgentError,
                    message: "Oh".into(),
                    next_step: "Retry".into(),
                };
                match roll {
                    5 => drop(owner.cancel_run(order.lease.run_id).await.unwrap()),
                    6 => self.daemon.report(order.lease, [finished(Outcome::Failed(failure))]).await,
                    7 => self.daemon.report(order.lease, [finished(Outcome::Interrupted)]).await,
                    _ => self.complete(order, roll == 8).await,
                }
            }
        }
    }

    async fn check(&self, when: &str) {
        let mut active = self.world.runs(&self.key).await;
        active.retain(|run| run.status.is_active());
        let working: HashSet<AnyId> = active.iter().map(|run| run.agent_id.into()).collect();
        assert_eq!(working.len(), active.len(), "{when}: two runs of one agent");
        let issue = self.world.owner.issue(&self.key).await.unwrap();
        if let (Some(agent), StatusCategory::Todo | StatusCategory::InProgress) =
            (issue.assignee_id, issue.status_category)
        {
            assert!(
                working.contains(&agent) || issue.notice.is_some(),
                "{when}: nothing will happen, and nothing says so"
            );
        }
    }

    async fn assign(&self, agent: Option<&Agent>, suppress_run: bool) {
        let (kind, id) = agent.map(|agent| (ActorType::Agent, agent.id.into())).unzip();
        let change = UpdateIssue {
            assignee_type: Some(kind),
            assignee_id: Some(id),
            suppress_run,
            ..Default::default()
        };
        self.world.owner.update_issue(&self.key, &change).await.unwrap();
    }

    async fn take_orders(&mut self) {
        for order in self.daemon.orders().await {
            let started = Progress::Started { work_dir: "/work".into(), branch: None, sandbox: None };
            self.daemon.report(order.lease, [started, Progress::Session { id: "session".into() }]).await;
            self.held.push(order);
        }
    }

    async fn complete(&mut self, order: Order, asking: bool) {
        if asking {
            self.world
                .client(&order.token)
                .ask(&Ask { text: "Which?".into(), ..Default::default() })
                .await
                .unwrap();
        }
        self.daemon.complete(&order, "Done").await;
        if order.agent_id == self.agents[0].id {
            self.heard += &order.resume.map_or(order.prompt, |resume| resume.prompt);
        }
    }

    /// Completes runs until none is left. With no one acting, each can have one follow-up at most.
    async fn calm(&mut self) {
        for _ in 0..=2 * self.agents.len() {
            self.take_orders().await;
            let Some(order) = self.held.pop() else { return };
            self.complete(order, false).await;
        }
        panic!("runs go on with nothing to cause them");
    }
}
