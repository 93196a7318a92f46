//! The rows that records have made, held back so that many are written together.

use diesel::prelude::*;

use super::repeat::Earlier;
use crate::events::EventRow;
use crate::issues::{self, IssueRow};
use crate::runs::imported::PastRun;
use crate::store::schema::{events, imported, subscribers};
use crate::subscribers::SubscriberRow;
use crate::{Actor, Result, Tx, runs};

#[derive(Default)]
pub(crate) struct Unwritten {
    pub issues: Vec<IssueRow>,
    pub subscribers: Vec<SubscriberRow>,
    pub runs: Vec<PastRun>,
    pub events: Vec<EventRow>,
    pub(super) imported: Vec<Earlier>,
}

impl Unwritten {
    /// Leaves it empty.
    pub(super) fn write(&mut self, tx: &mut Tx, importer: &Actor) -> Result<()> {
        let rows = std::mem::take(self);
        issues::imported::write(tx, &rows.issues)?;
        insert_all!(tx.db, subscribers::table, rows.subscribers)?;
        insert_all!(tx.db, events::table, rows.events)?;
        insert_all!(tx.db, imported::table, rows.imported)?;
        runs::imported::write(tx, importer, rows.runs)
    }
}
