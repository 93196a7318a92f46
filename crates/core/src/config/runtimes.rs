//! Which runtime `claude@laptop` is, in a workspace that may have other machines or none.

use diesel::prelude::*;
use muster_api::daemon::RuntimeOffer;
use muster_api::{LoginState, RuntimeId, UserId};

use super::Job;
use super::names::{fold, shown};
use crate::machines::MachineRow;
use crate::runtimes::{self, Placed};
use crate::store::schema::machines;
use crate::{Actor, Db, Error, Result, Tx, input};

const REFERENCE_CHARS: usize = 400;

pub(super) struct Runtimes {
    all: Vec<Placed>,
    person: UserId,
}

impl Runtimes {
    pub fn load(db: &mut Db, actor: &Actor) -> Result<Self> {
        Ok(Self { all: runtimes::all(db, actor)?, person: actor.require_person()? })
    }

    pub fn get(&self, id: RuntimeId) -> Option<&Placed> {
        self.all.iter().find(|placed| placed.runtime.id == id)
    }

    pub fn name(&self, id: RuntimeId) -> String {
        self.get(id).map(full_name).unwrap_or_default()
    }

    /// The one that is meant exactly. Those that the agent `has` come first, then the caller's own. A third
    /// person's, who would be sent the agent's secrets, is meant only if its machine is named.
    pub fn exactly(&self, reference: &str, has: &[RuntimeId]) -> Option<&Placed> {
        let wanted = fold(reference);
        let is_named = |placed: &&Placed| {
            let is_its_cli =
                [label(placed), &placed.runtime.name].into_iter().any(|name| fold(name) == wanted);
            fold(&full_name(placed)) == wanted || (is_its_cli && self.is_familiar(placed, has))
        };
        self.best(self.all.iter().filter(is_named), has)
    }

    /// Failing that, the same CLI where the agent is or on a machine of the caller's.
    pub fn nearest(&self, job: &mut Job, reference: &str, has: &[RuntimeId]) -> Option<RuntimeId> {
        if let Some(placed) = self.exactly(reference, has) {
            // Machines' names are not unique, so the file may have meant another.
            if !self.is_familiar(placed, has) {
                let text = format!("runtime: {} is another member's machine", shown(reference));
                job.warn(text, Some("Its owner can read the agent's secrets."));
            }
            return Some(placed.runtime.id);
        }
        let is_near = |placed: &&Placed| {
            fold(reference).starts_with(&format!("{}@", fold(label(placed)))) && self.is_familiar(placed, has)
        };
        let placed = self.best(self.all.iter().filter(is_near), has)?;
        job.warn(
            format!("runtime: {} is not here, so it runs on {}", shown(reference), full_name(placed)),
            None,
        );
        Some(placed.runtime.id)
    }

    pub fn advice(&self) -> String {
        let usable = self.all.iter().filter(|placed| !placed.is_gone() && placed.is_open_to(self.person));
        match Vec::from_iter(usable.map(full_name).take(10)).join(", ") {
            names if names.is_empty() => "Connect a machine that has it, and apply again.".to_owned(),
            names => format!("Connect a machine that has it and apply again, or name one of {names}."),
        }
    }

    fn is_familiar(&self, placed: &Placed, has: &[RuntimeId]) -> bool {
        has.contains(&placed.runtime.id) || placed.machine.owner_id == self.person
    }

    fn best<'a>(&self, among: impl Iterator<Item = &'a Placed>, has: &[RuntimeId]) -> Option<&'a Placed> {
        let is_had = |placed: &Placed| has.contains(&placed.runtime.id);
        among
            .filter(|placed| !placed.is_gone() && (is_had(placed) || placed.is_open_to(self.person)))
            .min_by_key(|placed| {
                (!is_had(placed), placed.machine.owner_id != self.person, !placed.is_online())
            })
    }
}

/// Runs `work` with a runtime that exists only meanwhile. It stays on record under the name asked for, so
/// its agent is like one whose machine has been removed.
pub(super) fn with_absent<T>(
    tx: &mut Tx,
    actor: &Actor,
    reference: &str,
    work: impl FnOnce(&mut Tx, RuntimeId) -> Result<T>,
) -> Result<T> {
    let reference = input::line("runtime", reference, REFERENCE_CHARS)?;
    let (key, machine) = reference.split_once('@').unwrap_or((&reference, ""));
    let machine = MachineRow::new(actor.workspace(), actor.require_person()?, machine.to_owned(), tx.now);
    let offer = RuntimeOffer {
        key: key.to_owned(),
        provider: key.to_owned(),
        name: key.to_owned(),
        version: String::new(),
        profile_id: None,
        models: Vec::new(),
        reserved_flags: Vec::new(),
        login: LoginState::default(),
        login_saved_at: None,
        notice: None,
    };
    diesel::insert_into(machines::table).values(&machine).execute(tx.db)?;
    let runtime = runtimes::register(tx, &machine, std::iter::once(&offer))?.pop();
    let done = work(tx, runtime.ok_or_else(|| Error::internal("a runtime was not registered"))?)?;
    diesel::update(machines::table.find(machine.id)).set(machines::removed.eq(true)).execute(tx.db)?;
    Ok(done)
}

/// A profile's key is an id, which no other workspace would know.
fn label(placed: &Placed) -> &String {
    if placed.runtime.profile_id.is_some() { &placed.runtime.name } else { &placed.runtime.key }
}

fn full_name(placed: &Placed) -> String {
    match &*placed.machine.name {
        "" => label(placed).clone(),
        machine => format!("{}@{machine}", label(placed)),
    }
}
