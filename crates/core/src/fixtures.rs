//! States that other crates' tests need and no command leads to.

use std::time::Duration;

use diesel::prelude::*;
use muster_api::MachineId;

use crate::store::schema::machines;
use crate::{Result, Tx};

/// Makes it look as if the machine was last heard from that long ago.
pub fn silence(tx: &mut Tx, machine: MachineId, span: Duration) -> Result<()> {
    diesel::update(machines::table.find(machine))
        .set(machines::last_seen_at.eq(tx.now - span))
        .execute(tx.db)?;
    Ok(())
}
