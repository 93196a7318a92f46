//! What is done alike for every kind of item.

use muster_api::{ConfigChange, ConfigKind, Configuration};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::names::fold;
use super::{Item, Job, Stored, tentatively};
use crate::{Db, Result, Tx, input};

/// More than a workspace can hold of most kinds. It bounds how long other writers wait.
const MAX_ITEMS: usize = 2_000;

pub(super) trait Stage {
    fn export(self: Box<Self>, configuration: &mut Configuration, omissions: &mut Vec<String>);
    fn prune(&self, tx: &mut Tx, job: &mut Job) -> Result<()>;
    fn put_all(&mut self, tx: &mut Tx, job: &mut Job) -> Result<()>;
    fn compare(&self, tx: &mut Tx, job: &mut Job) -> Result<()>;
}

pub(super) struct Part<T: Item> {
    wanted: Option<Vec<T>>,
    before: Vec<Stored<T>>,
    /// The id that each of `wanted` has, once it has been put.
    ids: Vec<Option<T::Id>>,
}

impl<T: Item> Part<T> {
    pub fn new(db: &mut Db, job: &Job, wanted: Option<Vec<T>>) -> Result<Self> {
        input::at_most("items of one kind", wanted.as_ref().map_or(0, Vec::len), MAX_ITEMS)?;
        Ok(Self { wanted, before: T::stored(db, job, None)?, ids: Vec::new() })
    }
}

impl<T: Item> Stage for Part<T> {
    fn export(self: Box<Self>, configuration: &mut Configuration, omissions: &mut Vec<String>) {
        configuration.declare(T::KIND);
        for stored in self.before {
            omissions.extend(stored.is_dangling.then(|| stored.dangling()));
            configuration.push(stored.spec.into_item());
        }
    }

    fn prune(&self, tx: &mut Tx, job: &mut Job) -> Result<()> {
        let Some(wanted) = self.wanted.as_ref().filter(|_| T::IS_PRUNED) else { return Ok(()) };
        job.place = (T::KIND, None);
        for Stored { id, spec, .. } in pair(tx, job, wanted, &self.before)?.1 {
            let what = format!("{} {}", T::KIND, spec.name());
            if !job.prunes {
                job.outcome.kept.push(what);
            } else if let Err(error) = tx.savepoint(|tx| T::remove(tx, job, id.clone())) {
                job.note(super::within(format_args!("cannot remove the {what}"))(error))?;
            }
        }
        Ok(())
    }

    fn put_all(&mut self, tx: &mut Tx, job: &mut Job) -> Result<()> {
        let Some(wanted) = &self.wanted else { return Ok(()) };
        // A removal can change other things, as a squad's does its autopilots.
        let pruned = job.prunes.then(|| T::stored(tx.db, job, None)).transpose()?;
        let (olds, _) = pair(tx, job, wanted, pruned.as_ref().unwrap_or(&self.before))?;
        for (index, (spec, old)) in wanted.iter().zip(olds).enumerate() {
            job.place = (T::KIND, Some(index));
            match put(tx, job, spec, old) {
                Ok(id) => self.ids.push(id),
                Err(error) => {
                    job.failed.push((T::KIND, fold(&spec.name())));
                    job.note(error)?;
                }
            }
        }
        Ok(())
    }

    fn compare(&self, tx: &mut Tx, job: &mut Job) -> Result<()> {
        let after = T::stored(tx.db, job, None)?;
        let item = |stored: &Stored<T>| stored.spec.clone().into_item();
        for new in &after {
            let old = self.before.iter().find(|old| old.id == new.id);
            if new.is_dangling && old.is_some_and(|old| !old.is_dangling) {
                job.place = (T::KIND, None);
                job.warn(new.dangling(), None);
            }
            // Only an agent is itself changed when what it names comes back.
            let is_mended =
                |old: &Stored<T>| T::KIND == ConfigKind::Agent && old.is_dangling && !new.is_dangling;
            if old.is_none_or(|old| old.spec != new.spec || is_mended(old)) {
                let index = self.ids.iter().position(|id| id.as_ref() == Some(&new.id));
                job.outcome.changes.push(ConfigChange {
                    index,
                    before: old.map(item),
                    after: Some(item(new)),
                });
            }
        }
        let removed = self.before.iter().filter(|old| after.iter().all(|new| new.id != old.id));
        job.outcome.changes.extend(removed.map(|old| ConfigChange {
            index: None,
            before: Some(item(old)),
            after: None,
        }));
        Ok(())
    }
}

/// An update that only spells the same thing differently is undone, so that it leaves no event.
fn put<T: Item>(tx: &mut Tx, job: &mut Job, spec: &T, old: Option<&Stored<T>>) -> Result<Option<T::Id>> {
    let mut id = old.map(|old| old.id.clone());
    if old.is_none_or(|old| old.spec != *spec || old.is_dangling) {
        tentatively(tx, |tx| {
            id = Some(spec.put(tx, job, old)?);
            old.map_or(Ok(true), |old| has_changed(tx, job, old))
        })?;
    }
    Ok(id)
}

fn has_changed<T: Item>(tx: &mut Tx, job: &Job, old: &Stored<T>) -> Result<bool> {
    let now = T::stored(tx.db, job, Some(&old.id))?;
    Ok(now.iter().find(|new| new.id == old.id).map(gist) != Some(gist(old)))
}

/// The item, less what nobody could see in its words. What a program is given counts to the byte.
fn gist<T: Item>(stored: &Stored<T>) -> (Value, bool) {
    const WORDS: [&str; 6] =
        ["name", "title", "description", "instructions", "runbook", "issue_title_template"];
    let mut item = serde_json::json!(stored.spec.clone().into_item());
    for field in WORDS {
        if let Some(Value::String(text)) = item[T::KIND.as_str()].get_mut(field) {
            let plain = text.nfc().collect::<String>().replace('\u{a0}', " ");
            *text = Vec::from_iter(plain.lines().map(str::trim_end)).join("\n");
        }
    }
    (item, stored.is_dangling)
}

/// The stored item that each wanted one stands for, and those that none stands for.
type Pairs<'a, S> = (Vec<Option<&'a S>>, Vec<&'a S>);

/// Autopilots may share a title, so those that are unchanged find each other first. Only a trial shows
/// that of one that is spelled differently.
fn pair<'a, T: Item>(
    tx: &mut Tx,
    job: &Job,
    wanted: &[T],
    stored: &'a [Stored<T>],
) -> Result<Pairs<'a, Stored<T>>> {
    struct Candidate<T: Item> {
        namesakes: Vec<T::Id>,
        unchanged: Vec<T::Id>,
    }
    let names = Vec::from_iter(stored.iter().map(|old| fold(&old.spec.name())));
    let mut candidates = Vec::new();
    for spec in wanted {
        let name = fold(&spec.name());
        let namesakes =
            Vec::from_iter(stored.iter().zip(&names).filter(|(_, it)| **it == name).map(|(old, _)| old));
        let mut unchanged = Vec::new();
        for old in namesakes.iter().filter(|_| namesakes.len() > 1) {
            if old.spec == *spec || would_leave(tx, job, spec, old)? {
                unchanged.push(old.id.clone());
            }
        }
        candidates.push(Candidate::<T> {
            namesakes: namesakes.iter().map(|old| old.id.clone()).collect(),
            unchanged,
        });
    }
    let likenesses: [Likeness<Candidate<T>, Stored<T>>; 2] =
        [|it, old| it.unchanged.contains(&old.id), |it, old| it.namesakes.contains(&old.id)];
    Ok(pair_by(&candidates, stored, &likenesses))
}

fn would_leave<T: Item>(tx: &mut Tx, job: &Job, spec: &T, old: &Stored<T>) -> Result<bool> {
    let (mut trial, mut is_left) = (Job::new(job.actor, job.site, job.prunes), false);
    let outcome = tentatively(tx, |tx| {
        spec.put(tx, &mut trial, Some(old))?;
        is_left = !has_changed(tx, job, old)?;
        Ok(false)
    });
    outcome.or_else(|error| trial.note(error)).map(|()| is_left)
}

type Likeness<Wanted, Stored> = fn(&Wanted, &Stored) -> bool;

/// By the first of `likenesses` that holds.
pub(super) fn pair_by<'a, W, S>(
    wanted: &[W],
    stored: &'a [S],
    likenesses: &[Likeness<W, S>],
) -> Pairs<'a, S> {
    let (mut paired, mut rest) = (vec![None; wanted.len()], Vec::from_iter(stored));
    for is_like in likenesses {
        for (spec, slot) in wanted.iter().zip(&mut paired).filter(|(_, slot)| slot.is_none()) {
            *slot = rest.iter().position(|old| is_like(spec, old)).map(|place| rest.remove(place));
        }
    }
    (paired, rest)
}
