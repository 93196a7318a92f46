//! A batch of records, in order.
//!
//! Most of a large import is new issues and runs. Those can be refused only before they have changed
//! anything, so they need no savepoint, and the rows of a stretch of them are written together.

use std::collections::HashSet;

use muster_api::{ActorType, AnyId, ImportFate, ImportItem, ImportKind, ImportReceipt, ImportRecord};

use super::unwritten::Unwritten;
use super::{Replay, bring, brought_among, repeat};
use crate::{Actor, Db, ErrorKind, Result, Tx};

pub(super) fn add(tx: &mut Tx, mut replay: Replay, records: Vec<ImportRecord>) -> Result<Vec<ImportReceipt>> {
    let mut new = new_work(tx.db, &replay.importer, &records)?;
    let (mut receipts, mut stretch) = (Vec::new(), None);
    for record in records {
        let kind = record.item.kind();
        let can_wait = new.remove(&(kind, record.id)) && stands_alone(tx.db, &replay, &record)?;
        if !can_wait || stretch != Some(kind) {
            replay.write(tx)?;
        }
        stretch = Some(kind);
        replay.turn_to(record.id);
        let outcome =
            if can_wait { among_others(tx, &mut replay, record) } else { alone(tx, &mut replay, record) };
        receipts.push(match outcome {
            Ok(fate) => ImportReceipt { fate, remarks: std::mem::take(&mut replay.remarks) },
            Err(error) if error.kind == ErrorKind::Internal => return Err(error),
            Err(error) => ImportReceipt { fate: ImportFate::Refused, remarks: vec![error.to_string()] },
        });
    }
    replay.write(tx).map(|()| receipts)
}

/// The issues and runs that have not been brought before.
fn new_work(db: &mut Db, actor: &Actor, records: &[ImportRecord]) -> Result<HashSet<(ImportKind, AnyId)>> {
    let mut new = HashSet::new();
    for kind in [ImportKind::Issue, ImportKind::Run] {
        let ids = Vec::from_iter(records.iter().filter(|it| it.item.kind() == kind).map(|it| it.id));
        let brought = if ids.is_empty() { Vec::new() } else { brought_among(db, actor, kind, &ids)? };
        new.extend(ids.into_iter().filter(|id| !brought.contains(id)).map(|id| (kind, id)));
    }
    Ok(new)
}

/// A sub-issue is checked against its parent's and siblings' rows, and an unknown author gets a stand-in.
fn stands_alone(db: &mut Db, replay: &Replay, record: &ImportRecord) -> Result<bool> {
    if matches!(&record.item, ImportItem::Issue(issue) if issue.parent_issue_id.is_some()) {
        return Ok(false);
    }
    match record.author.filter(|author| author.kind == ActorType::Member) {
        Some(author) => Ok(replay.local(db, ImportKind::Person, author.id)?.is_some()),
        None => Ok(true),
    }
}

fn among_others(tx: &mut Tx, replay: &mut Replay, record: ImportRecord) -> Result<ImportFate> {
    let now = tx.now;
    let fate = bring(tx, replay, record, None);
    tx.now = now;
    fate
}

fn alone(tx: &mut Tx, replay: &mut Replay, record: ImportRecord) -> Result<ImportFate> {
    use ImportKind::{Activity, Comment, Issue, Run};
    let kind = record.item.kind();
    let outcome = tx.savepoint(|tx| {
        let earlier = repeat::find(tx.db, &replay.importer, kind, record.id)?;
        let fate = bring(tx, replay, record, earlier)?;
        replay.write(tx).map(|()| fate)
    });
    // What was learnt may have been undone, or changed by the record.
    if outcome.is_err() || !matches!(kind, Issue | Activity | Comment | Run) {
        (replay.learnt, replay.unwritten) = (Default::default(), Unwritten::default());
    }
    outcome
}
