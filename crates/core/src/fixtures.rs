//! States that other crates' tests need and no command leads to.

use std::time::Duration;

use diesel::prelude::*;
use muster_api::{MachineId, Role, Secret, TokenKind, WorkspaceId};

use crate::store::schema::machines;
use crate::tokens::Grant;
use crate::{Actor, Result, Tx, accounts, workspaces};

/// A new account, perhaps a member of a workspace, and a token for it.
pub fn person(tx: &mut Tx, name: &str, membership: Option<(WorkspaceId, Role)>) -> Result<Secret> {
    let user = accounts::create(tx, name, &format!("{name}@example.com"))?;
    if let Some((workspace, role)) = membership {
        let system = Actor::system(tx.db, workspace)?;
        workspaces::add_member(tx, &system, user, role)?;
    }
    Ok(Grant::new(TokenKind::Personal, user).issue(tx)?.token)
}

/// Makes it look as if the machine was last heard from that long ago.
pub fn silence(tx: &mut Tx, machine: MachineId, span: Duration) -> Result<()> {
    diesel::update(machines::table.find(machine))
        .set(machines::last_seen_at.eq(tx.now - span))
        .execute(tx.db)?;
    Ok(())
}
