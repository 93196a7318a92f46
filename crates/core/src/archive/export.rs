//! One workspace, for people and their scripts to read: no secrets, and nobody else's chats.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;

use diesel::prelude::*;
use muster_api::{Action, AttachmentId, SubjectType, Timestamp, UserId, WorkspaceId};
use serde_json::{Map, Value, json};

use super::{Archive, Fetch, cells, scope, table_entry};
use crate::events::Change;
use crate::issues::trash::trash_of;
use crate::store::schema::workspaces;
use crate::store::tables::{self, Cell, Table};
use crate::store::{Engine, migrations};
use crate::{Actor, Db, Error, Location, Result, Tx};

/// Leave to export.
pub struct Export {
    pub slug: String,
    workspace: WorkspaceId,
    person: UserId,
}

pub fn begin(tx: &mut Tx, actor: &Actor) -> Result<Export> {
    let (person, workspace) = (actor.require_admin("export it")?, actor.workspace());
    Change::new(SubjectType::Workspace, workspace, Action::Exported).for_admins().record(tx, actor)?;
    let slug = workspaces::table.find(workspace).select(workspaces::slug).get_result(tx.db)?;
    Ok(Export { slug, workspace, person })
}

impl Export {
    /// It takes long, so it has a connection of its own.
    pub fn write(&self, location: &Location, fetch: Fetch, to: impl Write) -> Result<()> {
        let (mut archive, exported_at) = (Archive::new(to), Timestamp::now());
        let tables = tables::all(migrations::LATEST)?;
        let table = |name: &str| {
            tables.iter().find(|it| it.name == name).cloned().ok_or_else(|| Error::internal(name))
        };
        let (mut counts, mut attachments) = (BTreeMap::new(), Vec::new());
        Db::open(location)?.snapshot(|db| {
            for &(name, rows, order) in scope::TABLES {
                let mut table = table(name)?;
                table.columns.retain(|column| scope::shows(name, column));
                let count = counts.entry(name).or_insert(0_u64);
                archive.start(&table_entry(name))?;
                table.read(db, &format!("{} ORDER BY {order}", self.clause(db, rows)), |row| {
                    let row = object(&table, row);
                    if name == "attachments" {
                        attachments.extend(row["id"].as_str().and_then(|id| id.parse::<AttachmentId>().ok()));
                    }
                    *count += 1;
                    archive.line(&row)
                })?;
            }
            scope::FILES.iter().try_for_each(|(name, rows, columns)| {
                let mut table = table(name)?;
                table.columns.retain(|column| columns.contains(&column.name.as_str()));
                add_files(&mut archive, &self.clause(db, rows), db, &table)
            })
        })?;

        let mut missing = Vec::new();
        for id in attachments {
            missing.extend((!archive.add_attachment(id, fetch)?).then_some(id));
        }
        archive.finish(&json!({
            "export_format": 1,
            "muster": env!("CARGO_PKG_VERSION"),
            "workspace_id": self.workspace,
            "exported_by": self.person,
            "exported_at": exported_at,
            "rows": counts,
            "missing_attachments": missing,
        }))
    }

    fn clause(&self, db: &Db, rows: &str) -> String {
        let ids = [
            (":workspace", self.workspace.0),
            (":trash", trash_of(self.workspace).0),
            (":person", self.person.0),
        ];
        ids.iter().fold(format!("WHERE {rows}"), |clause, (name, id)| {
            let literal = match db.engine {
                Engine::Sqlite(_) => format!("x'{}'", id.simple()),
                Engine::Postgres(_) => format!("decode('{}', 'hex')", id.simple()),
            };
            clause.replace(name, &literal)
        })
    }
}

fn object(table: &Table, row: Vec<Cell>) -> Map<String, Value> {
    let cells = table.columns.iter().zip(row);
    cells.map(|(column, cell)| (column.name.clone(), cells::readable(column, cell))).collect()
}

/// `table` has two columns: a file's name, and its bytes.
fn add_files(archive: &mut Archive<impl Write>, clause: &str, db: &mut Db, table: &Table) -> Result<()> {
    // Skills may share a file.
    let mut added = HashSet::new();
    table.read(db, clause, |row| {
        let Ok([name, Cell::Bytes(bytes)]) = <[Cell; 2]>::try_from(row) else {
            return Err(Error::internal(format_args!("{} holds no files", table.name)));
        };
        let name = cells::readable(&table.columns[0], name);
        let entry = format!("{}/{}", table.name, name.as_str().unwrap_or_default());
        if added.insert(entry.clone()) { archive.add(&entry, &bytes[..]) } else { Ok(()) }
    })
}
