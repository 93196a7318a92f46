//! Seeded random comments, assignments, cancels and failures among three agents and a squad: no
//! trigger is lost or doubled, and every chain ends.

use std::collections::{HashMap, HashSet};

use muster_api::daemon::Progress;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::squads::delegation;
use super::*;

on_both_databases!(no_trigger_is_lost_or_doubled_and_every_chain_ends);

const SEEDS: u64 = if cfg!(feature = "heavy") { 40 } else { 2 };
const ACTS: usize = 50;
const CHAIN_LIMIT: usize = 4;

/// A comment that has woken an agent.
#[derive(Debug)]
struct Debt {
    key: String,
    agent: AgentId,
    remark: String,
    /// Its run was stopped or failed, or lost the issue, so it waits for the agent's next.
    is_deferred: bool,
}

struct Game<'a> {
    world: &'a World,
    daemon: &'a mut Daemon,
    agents: &'a [Agent],
    squad: &'a Squad,
    keys: [String; 2],
    random: StdRng,
    held: Vec<Order>,
    remarks: usize,
    debts: Vec<Debt>,
    /// What each conversation was sent in runs that completed.
    heard: HashMap<(String, AgentId), String>,
}

async fn no_trigger_is_lost_or_doubled_and_every_chain_ends(world: World) {
    let (mut daemon, leader) = world.staffed().await;
    let agents = [leader, world.agent("API", &daemon, 1).await, world.agent("UI", &daemon, 6).await];
    let squad = world.squad(&agents[0], &[&agents[1], &agents[2]]).await;
    world.limit_chains(CHAIN_LIMIT as i32).await;
    for seed in 0..SEEDS {
        let mut game = Game {
            keys: [
                world.assign(&format!("A {seed}"), &agents[1]).await,
                world.issue(&format!("B {seed}")).await.identifier,
            ],
            world: &world,
            daemon: &mut daemon,
            agents: &agents,
            squad: &squad,
            random: StdRng::seed_from_u64(seed),
            held: Vec::new(),
            remarks: 0,
            debts: Vec::new(),
            heard: HashMap::new(),
        };
        for act in 0..ACTS {
            game.take_orders().await;
            game.act().await;
            game.check(&format!("seed {seed}, act {act}")).await;
        }
        game.let_agents_talk(seed).await;
        game.settle_debts(seed).await;
    }
}

impl Game<'_> {
    async fn act(&mut self) {
        let (world, key) = (self.world, self.keys.choose(&mut self.random).unwrap().clone());
        let roll = self.random.random_range(0..if self.held.is_empty() { 6 } else { 13 });
        match roll {
            0..=2 => self.comment(&world.owner, &key).await,
            3 | 4 => {
                let agents = self.agents.iter().map(|agent| Some((ActorType::Agent, agent.id.into())));
                let squad = Some((ActorType::Squad, self.squad.id.into()));
                let choices: Vec<_> = agents.chain([squad, squad, None]).collect();
                let to = *choices.choose(&mut self.random).unwrap();
                self.edit(&key, UpdateIssue { stop_running: roll == 4, ..assignment(to) }).await;
            }
            5 => {
                let status =
                    ["todo", "todo", "in_review", "backlog", "done"].choose(&mut self.random).unwrap();
                self.edit(&key, crate::world::status_change(status)).await;
            }
            6 | 7 => {
                let run = world.client(&self.held.choose(&mut self.random).unwrap().token);
                self.comment(&run, &key).await;
            }
            _ => {
                let order = self.held.swap_remove(self.random.random_range(0..self.held.len()));
                match roll {
                    8 => drop(world.owner.cancel_run(order.lease.run_id).await.unwrap()),
                    9 => fail(self.daemon, &order, "Oh").await,
                    _ => return self.complete(order, roll == 10).await,
                }
                let key = order.subject.to_string();
                self.defer(|debt| {
                    (&debt.key, debt.agent) == (&key, order.agent_id) && heard(&order).contains(&debt.remark)
                });
            }
        }
    }

    async fn comment(&mut self, author: &Client, key: &str) {
        self.remarks += 1;
        let remark = format!("Remark {}.", self.remarks);
        let named: Vec<_> = self.agents.iter().filter(|_| self.random.random_bool(0.3)).collect();
        let links: String = named.iter().map(|agent| mention(agent)).collect();
        let earlier = self.world.owner.comments(key).await.unwrap().items;
        let parent_id =
            earlier.choose(&mut self.random).map(|it| it.id).filter(|_| self.random.random_bool(0.3));
        let comment = CreateComment { parent_id, ..saying(&format!("{remark} {links}")) };

        let (runs, preview) =
            (self.world.runs(key).await.len(), author.preview_comment(key, &comment).await.unwrap());
        let wakes = author.add_comment(key, &comment).await.unwrap().wakes;
        let woken = |wakes: &[Wake]| {
            Vec::from_iter(wakes.iter().filter(|it| it.outcome.runs()).filter_map(|it| it.agent_id))
        };
        assert_eq!(woken(&wakes), woken(&preview), "{remark}");
        assert!(named.iter().all(|agent| wakes.iter().any(|wake| wake.agent_id == Some(agent.id))));
        let started = wakes.iter().filter(|wake| wake.outcome == WakeOutcome::Starts).count();
        assert_eq!(self.world.runs(key).await.len(), runs + started, "{remark}");
        let debt = |agent| Debt { key: key.to_owned(), agent, remark: remark.clone(), is_deferred: false };
        self.debts.extend(woken(&wakes).into_iter().map(debt));
    }

    /// Only what was owed to whoever had the issue may be put off by it.
    async fn edit(&mut self, key: &str, change: UpdateIssue) {
        let former = self.world.owner.issue(key).await.unwrap().assignee_id;
        let former =
            former.map(|id| if id == self.squad.id.into() { self.squad.leader_id } else { AgentId(id.0) });
        self.world.owner.update_issue(key, &change).await.unwrap();
        self.defer(|debt| debt.key == key && Some(debt.agent) == former);
    }

    fn defer(&mut self, applies: impl Fn(&Debt) -> bool) {
        self.debts.iter_mut().for_each(|debt| debt.is_deferred |= applies(debt));
    }

    /// With `passing_on`, a leader delegates and any other agent mentions them all.
    async fn complete(&mut self, order: Order, passing_on: bool) {
        let mut summary = format!("Done with {}", order.lease.run_id);
        if passing_on && self.world.client(&order.token).delegate(&delegation(&["API", "UI"])).await.is_err()
        {
            summary.extend(self.agents.iter().map(mention));
        }
        self.daemon.complete(&order, &summary).await;
        *self.heard.entry((order.subject.to_string(), order.agent_id)).or_default() += heard(&order);
    }

    async fn take_orders(&mut self) {
        for order in self.daemon.orders().await {
            let started = Progress::Started { work_dir: "/work".into(), branch: None, sandbox: None };
            self.daemon.report(order.lease, [started, Progress::Session { id: "session".into() }]).await;
            self.held.push(order);
        }
        let running: HashSet<_> =
            self.runs().await.iter().filter(|run| run.status.is_leased()).map(|run| run.id).collect();
        self.held.retain(|order| running.contains(&order.lease.run_id));
    }

    async fn runs(&self) -> Vec<Run> {
        [self.world.runs(&self.keys[0]).await, self.world.runs(&self.keys[1]).await].concat()
    }

    fn times_heard(&self, debt: &Debt) -> usize {
        self.heard.get(&(debt.key.clone(), debt.agent)).map_or(0, |heard| heard.matches(&debt.remark).count())
    }

    async fn check(&self, when: &str) {
        let runs = self.runs().await;
        for key in &self.keys {
            let active = Vec::from_iter(
                runs.iter()
                    .filter(|run| run.status.is_active() && run.issue_identifier.as_ref() == Some(key)),
            );
            let working: HashSet<_> = active.iter().map(|run| run.agent_id).collect();
            assert_eq!(working.len(), active.len(), "{when}: two runs of one agent");
            for debt in self.debts.iter().filter(|debt| debt.key == *key) {
                match self.times_heard(debt) {
                    0 => assert!(debt.is_deferred || working.contains(&debt.agent), "{when}: lost {debt:?}"),
                    times => assert_eq!(times, 1, "{when}: doubled {debt:?}"),
                }
            }
            let issue = self.world.owner.issue(key).await.unwrap();
            if issue.assignee_id.is_some()
                && matches!(issue.status_category, StatusCategory::Todo | StatusCategory::InProgress)
            {
                assert!(!active.is_empty() || issue.notice.is_some(), "{when}: {key} has stalled in silence");
            }
        }
    }

    /// With no person about, every agent wakes every other for as long as it can.
    async fn let_agents_talk(&mut self, seed: u64) {
        say(&self.world.owner, &self.keys[0], "@Web talk among yourselves").await;
        self.take_orders().await;
        // Each agent can have a run and a follow-up on each issue, and each of those can start a chain.
        let mut allowance = 2 * self.agents.len() * self.keys.len() * (1 + CHAIN_LIMIT);
        while let Some(order) = self.held.pop() {
            allowance =
                allowance.checked_sub(1).unwrap_or_else(|| panic!("seed {seed}: a chain does not end"));
            self.complete(order, true).await;
            self.take_orders().await;
        }
        self.check(&format!("seed {seed}, after the talk")).await;

        let runs = self.runs().await;
        let causes: HashMap<_, _> = runs.iter().map(|run| (run.id, run.caused_by_task_id)).collect();
        let mut started: HashMap<RunId, usize> = HashMap::new();
        for run in runs.iter().filter(|run| run.started_at.is_some()) {
            if let Some(root) = std::iter::successors(run.caused_by_task_id, |cause| causes[cause]).last() {
                *started.entry(root).or_default() += 1;
            }
        }
        assert!(started.values().all(|count| *count <= CHAIN_LIMIT), "seed {seed}: {started:?}");
        let held = Vec::from_iter(runs.iter().filter(|run| run.status.is_active()));
        assert!(!held.is_empty(), "seed {seed}: nothing reached the limit");
        for run in held {
            assert_eq!(run.wait.as_ref().unwrap().reason, WaitReason::ChainLimit, "seed {seed}");
            let need = self.world.entry(run.issue_identifier.as_ref().unwrap()).await.need;
            assert_eq!(need, Some(InboxKind::ChainStopped), "seed {seed}");
        }
    }

    /// One more run of each agent on each issue brings it all that it was owed.
    async fn settle_debts(&mut self, seed: u64) {
        self.world.limit_chains(1_000).await;
        for key in &self.keys {
            say(&self.world.owner, key, "@Builder @API @UI one last time").await;
        }
        self.take_orders().await;
        while let Some(order) = self.held.pop() {
            self.complete(order, false).await;
            self.take_orders().await;
        }
        for debt in &self.debts {
            assert_eq!(self.times_heard(debt), 1, "seed {seed}: {debt:?}");
        }
        self.world.limit_chains(CHAIN_LIMIT as i32).await;
    }
}
