//! What a daemon's open link asks of the database.

use std::collections::HashSet;
use std::time::Duration;

use diesel::prelude::*;
use muster_api::daemon::{Lease, Offer, Order, Progress, Report, SILENCE_LIMIT, Steer};
use muster_api::{CommentId, Failure, FailureReason, MachineId, Profile, RequestId, RuntimeId, WorkspaceId};

use crate::access::Daemon;
use crate::machines::{self, MachineRow};
use crate::runs::leases::{self, Leased};
use crate::store::{Json, schema};
use crate::{Actor, Db, Error, Lock, Result, Tx, budgets, input, profiles, runs, runtimes};

/// How long a machine may be away before its runs are given up.
const OFFLINE_GRACE: Duration = Duration::from_secs(5 * 60);

/// A daemon's connection. A newer one from the same machine supersedes it.
#[derive(Debug, Clone)]
pub struct Link {
    daemon: Daemon,
    id: RequestId,
}

/// What the daemon must do to agree with the database.
#[derive(Debug, Default)]
pub struct Instructions {
    pub profiles: Vec<Profile>,
    pub start: Vec<Order>,
    pub stop: Vec<Lease>,
    pub steer: Vec<Steer>,
}

impl Link {
    pub fn new(daemon: Daemon) -> Self {
        Self { daemon, id: RequestId::random() }
    }

    pub fn machine(&self) -> MachineId {
        self.daemon.machine()
    }

    pub fn lock(&self) -> Lock {
        self.daemon.lock()
    }

    /// Brings the machine online. What it was given and no longer `held` is queued again.
    pub fn open(&self, tx: &mut Tx, offer: &Offer, held: &[Lease]) -> Result<Vec<RuntimeId>> {
        let actor = &self.daemon.actor;
        let machine = machines::load(tx.db, actor, self.machine())?;
        if machine.removed {
            return Err(superseded());
        }
        let runtimes = self.register(tx, machine, offer)?;
        for lease in leases::on(tx.db, self.machine())? {
            if !held.contains(&lease.lease()) {
                let run = runs::load(tx.db, actor, lease.run)?;
                runs::requeue(tx, actor, run)?;
            }
        }
        Ok(runtimes)
    }

    pub fn offer(&self, tx: &mut Tx, offer: &Offer) -> Result<Vec<RuntimeId>> {
        let machine = self.current(tx.db)?;
        self.register(tx, machine, offer)
    }

    /// Needs no lock.
    pub fn heartbeat(&self, tx: &mut Tx) -> Result<()> {
        use schema::machines::dsl::*;
        let this = machines.find(self.machine()).filter(link_id.eq(self.id));
        match diesel::update(this).set(last_seen_at.eq(tx.now)).execute(tx.db)? {
            0 => Err(superseded()),
            _ => Ok(()),
        }
    }

    /// Stores the steps among `reports`. Needs no lock.
    pub fn record_steps(&self, tx: &mut Tx, reports: Vec<Report>) -> Result<()> {
        runs::transcript::append(tx, &self.daemon, reports)
    }

    /// Stores `reports`, then claims what the machine now has room for.
    pub fn sync(
        &self,
        tx: &mut Tx,
        reports: Vec<Report>,
        held: &[Lease],
        steered: &HashSet<(Lease, CommentId)>,
    ) -> Result<Instructions> {
        let machine = self.current(tx.db)?;
        let actor = &Actor::system(tx.db, machine.workspace_id)?;
        // Whatever else makes room for a run signals the machine, and so leads to a call with no reports.
        let may_have_room = reports.is_empty()
            || reports.iter().any(|report| matches!(report.progress, Progress::Finished { .. }));
        let reporters: HashSet<_> = reports.iter().map(|report| report.lease.run_id).collect();
        for report in reports {
            runs::apply_report(tx, actor, machine.id, report)?;
        }
        // Only now, so that a run which ends with the report that takes it over is not stopped for it.
        budgets::enforce_after(tx, actor, &Vec::from_iter(reporters))?;
        let current: Vec<Lease> = leases::on(tx.db, machine.id)?.iter().map(Leased::lease).collect();
        let stop = held.iter().copied().filter(|lease| !current.contains(lease)).collect();
        Ok(Instructions {
            profiles: profiles::enabled(tx.db, actor)?,
            steer: runs::steering::due(tx, actor, machine.id, steered)?,
            start: if may_have_room { runs::claim(tx, actor, &machine, held)? } else { Vec::new() },
            stop,
        })
    }

    pub fn close(&self, tx: &mut Tx) -> Result<()> {
        let machine = machines::load(tx.db, &self.daemon.actor, self.machine())?;
        if machine.link_id == Some(self.id) {
            MachineRow { link_id: None, last_seen_at: Some(tx.now), ..machine }
                .save(tx, &self.daemon.actor)?;
        }
        Ok(())
    }

    fn current(&self, db: &mut Db) -> Result<MachineRow> {
        let machine = machines::load(db, &self.daemon.actor, self.machine())?;
        if machine.link_id == Some(self.id) { Ok(machine) } else { Err(superseded()) }
    }

    fn register(&self, tx: &mut Tx, mut machine: MachineRow, offer: &Offer) -> Result<Vec<RuntimeId>> {
        machine.link_id = Some(self.id);
        machine.last_seen_at = Some(tx.now);
        machine.name = input::clip(&offer.device_name, input::NAME_CHARS);
        machine.device_info = input::clip(&offer.device_info, 200);
        machine.daemon_version = input::clip(&offer.daemon_version, input::NAME_CHARS);
        machine.max_concurrent = offer.max_concurrent.clamp(0, 1_000);
        machine.hold = offer.hold.as_deref().map(|hold| input::clip(hold, 2_000));
        // A daemon may serve other workspaces, and may not have heard of a change yet.
        let profiles = profiles::enabled(tx.db, &self.daemon.actor)?;
        let ours = || profiles.iter().map(|profile| profile.id);
        machine.unaccepted_profiles =
            Json::new(ours().filter(|id| offer.unaccepted_profiles.contains(id)).collect());
        machine.save(tx, &self.daemon.actor)?;
        let offers = offer.runtimes.iter();
        runtimes::register(
            tx,
            &machine,
            offers.filter(|offer| offer.profile_id.is_none_or(|id| ours().any(|own| own == id))),
        )
    }
}

fn superseded() -> Error {
    Error::conflict("link_superseded", "this machine has connected again, gone silent or been removed")
}

/// The workspaces in which [`sweep`] may have something to do.
pub fn workspaces_to_sweep(db: &mut Db) -> Result<Vec<WorkspaceId>> {
    use schema::{machines, runs};
    let busy = runs::table.filter(runs::machine_id.eq(machines::id)).filter(leases::is_leased());
    Ok(machines::table
        .filter(machines::last_seen_at.lt(muster_api::Timestamp::now() - SILENCE_LIMIT))
        .filter(machines::link_id.is_not_null().or(diesel::dsl::exists(busy)))
        .select(machines::workspace_id)
        .distinct()
        .load(db)?)
}

/// Marks silent machines offline, and gives up the attempts of those that have been away too long.
/// Time before this server's `uptime` is not held against a machine: it had no one to talk to.
pub fn sweep(tx: &mut Tx, workspace: WorkspaceId, uptime: Duration) -> Result<()> {
    let actor = &Actor::system(tx.db, workspace)?;
    let leases = leases::all(tx.db, actor)?;
    for machine in machines::all(tx.db, actor)?.into_iter().filter(|machine| !machine.is_online()) {
        if machine.silence().min(uptime) > OFFLINE_GRACE {
            for lease in leases.iter().filter(|lease| lease.machine == machine.id) {
                let failure = Failure {
                    reason: FailureReason::RuntimeOffline,
                    message: format!(
                        "{} went offline during the run and did not return in 5 minutes.",
                        machine.name
                    ),
                    next_step: format!(
                        "Start the daemon on {}, then retry: the files are still there.",
                        machine.name
                    ),
                };
                let run = runs::load(tx.db, actor, lease.run)?;
                runs::fail(tx, actor, run, failure, None)?;
            }
        }
        if machine.link_id.is_some() {
            MachineRow { link_id: None, ..machine }.save(tx, actor)?;
        }
    }
    Ok(())
}
