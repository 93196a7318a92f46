//! Breaking things. Each fault waits for a decoy, a run that pauses half-way, so that it hits a
//! running run on any computer, however fast. What else it hits is chance.

use std::path::Path;
use std::time::Duration;

use muster_api::{Priority, Run, RunQuery, RunStatus};
use muster_testkit::eventually;
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use crate::agent::{self, Ledger};
use crate::installation::Installation;
use crate::people::People;
use crate::story::Story;
use crate::wire::State;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    ServerKilled,
    DaemonKilled,
    /// Every one that is running.
    CliKilled,
    LinkCut,
    /// Orders and acknowledgements vanish, and then the link is cut.
    RepliesLost,
    /// The run goes on unseen before the kill, so only the outbox has what it said.
    DaemonKilledOffline,
}

impl Fault {
    pub const ALL: [Self; 6] = [
        Self::ServerKilled,
        Self::DaemonKilled,
        Self::CliKilled,
        Self::LinkCut,
        Self::RepliesLost,
        Self::DaemonKilledOffline,
    ];
}

/// A fault, and the states of the runs that it could hurt, as last seen before it.
pub struct Strike {
    pub fault: Fault,
    pub hit: Vec<RunStatus>,
}

pub struct Saboteur<'a> {
    installation: &'a mut Installation,
    people: &'a People,
    dice: StdRng,
    deletes_outbox: bool,
    pub strikes: Vec<Strike>,
}

impl<'a> Saboteur<'a> {
    pub fn new(
        installation: &'a mut Installation,
        people: &'a People,
        dice: StdRng,
        deletes_outbox: bool,
    ) -> Self {
        Self { installation, people, dice, deletes_outbox, strikes: Vec::new() }
    }

    /// Every kind of fault once, in any order. Gives the decoys, which have yet to end.
    pub async fn round(&mut self) -> Vec<Story> {
        let (mut faults, mut decoys) = (Fault::ALL, Vec::new());
        faults.shuffle(&mut self.dice);
        for fault in faults {
            let mut decoy = Story::begin(self.people, "Decoy", Priority::Urgent).await;
            decoy.follow(self.people, |run| run.work_dir.is_some() || !run.status.is_active()).await;
            // The audit will say what became of any other.
            if let Some(run) = decoy.runs.last().filter(|run| run.status == RunStatus::Running) {
                self.strike(fault, run).await;
            }
            if self.deletes_outbox {
                // A process that a later fault kills may report more than it must, and so hide the loss.
                decoy.follow(self.people, |run| !run.status.is_active()).await;
            }
            decoys.push(decoy);
        }
        decoys
    }

    async fn strike(&mut self, fault: Fault, decoy: &Run) {
        let checkout = Path::new(decoy.work_dir.as_deref().expect("a run that has started"));
        let process = paused(checkout, 1).await;
        let machines = &self.installation.machines;
        let number = machines.iter().position(|machine| checkout.starts_with(machine.workspaces())).unwrap();
        let (before, outage) = (self.a_while(), self.a_while());
        let server = self.dice.random_range(0..self.installation.servers.len());
        tokio::time::sleep(before).await;
        let exposed = self.exposed_to(fault, number).await;
        let mut hit: Vec<RunStatus> = exposed.iter().map(|run| run.status).collect();

        let machine = &mut self.installation.machines[number];
        match fault {
            Fault::ServerKilled => {
                self.installation.kill_server(server).await;
                finish(checkout, outage).await;
                self.installation.start_server(server).await;
            }
            Fault::CliKilled => {
                let checkouts = exposed.iter().filter_map(|run| run.work_dir.as_deref());
                let ledgers = checkouts.flat_map(|checkout| Ledger::all_in(Path::new(checkout)));
                hit = ledgers.filter(Ledger::kill).map(|_| RunStatus::Running).collect();
                finish(checkout, Duration::ZERO).await;
            }
            Fault::LinkCut | Fault::RepliesLost => {
                machine.wire.set(if fault == Fault::LinkCut { State::Cut } else { State::Deaf });
                finish(checkout, outage).await;
                machine.wire.set(State::Whole);
            }
            Fault::DaemonKilled | Fault::DaemonKilledOffline => {
                if fault == Fault::DaemonKilledOffline {
                    machine.wire.set(State::Cut);
                    agent::release(checkout, 1);
                    paused(checkout, 2).await;
                }
                machine.kill_daemon().await;
                eventually("a killed daemon's agent to end", async || (!process.is_alive()).then_some(()))
                    .await;
                if self.deletes_outbox {
                    machine.delete_outbox();
                }
                finish(checkout, outage).await;
                machine.wire.set(State::Whole);
                machine.restart_daemon();
            }
        }
        self.strikes.push(Strike { fault, hit });
    }

    /// It varies what a fault meets. No check depends on it.
    fn a_while(&mut self) -> Duration {
        Duration::from_millis(self.dice.random_range(0..400))
    }

    async fn exposed_to(&self, fault: Fault, machine: usize) -> Vec<Run> {
        let runtimes = self.people.ask(async |client| client.runtimes().await).await.unwrap();
        let machine = self.installation.machines[machine].id;
        let runtime = runtimes.iter().find(|runtime| runtime.machine_id == machine).unwrap().id;
        let active = self.people.ask(async |client| client.runs(&RunQuery::default()).await).await.unwrap();
        let is_hit = |run: &Run| {
            matches!(fault, Fault::ServerKilled | Fault::CliKilled)
                || run.status == RunStatus::Queued
                || run.runtime_id == runtime
        };
        active.items.into_iter().filter(is_hit).collect()
    }
}

async fn paused(checkout: &Path, pause: u8) -> Ledger {
    let is_there = |ledger: &Ledger| ledger.pauses >= pause && ledger.is_alive();
    eventually("a decoy to pause", async || Ledger::all_in(checkout).into_iter().find(is_there)).await
}

/// Lets the decoy, or its next attempt, run to its end.
async fn finish(checkout: &Path, outage: Duration) {
    (1..=2).for_each(|pause| agent::release(checkout, pause));
    tokio::time::sleep(outage).await;
}
