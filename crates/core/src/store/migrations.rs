use diesel::connection::SimpleConnection;
use diesel::prelude::*;

use super::Db;
use crate::{Error, Result};

/// SQL for both databases, then what only one of them needs.
struct Migration {
    shared: &'static str,
    sqlite: &'static str,
    postgres: &'static str,
}

macro_rules! sql {
    ($folder:literal: $($file:literal),*) => {
        concat!($(include_str!(concat!("../../migrations/", $folder, "/", $file, ".sql"))),*)
    };
}

/// Ids are 16 bytes and times are microseconds since 1970.
const MIGRATIONS: &[Migration] = &[Migration {
    shared: sql!("0001":
        "accounts", "events", "agents", "projects", "issues", "comments", "inbox", "runs", "chats", "skills", "search",
        "requests", "spending", "git_hosts", "proof", "autopilots", "squads"
    ),
    sqlite: sql!("0001": "only-sqlite"),
    postgres: sql!("0001": "only-postgres"),
}];

diesel::table! {
    migrations (version) {
        version -> BigInt,
    }
}

pub(super) fn run(db: &mut Db) -> Result<()> {
    db.writing(|db| {
        // Replicas start together.
        super::writer::lock_accounts(db)?;
        db.batch_execute("CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)")?;
        let applied: i64 = migrations::table.count().get_result(db)?;
        if applied > MIGRATIONS.len() as i64 {
            return Err(Error::invalid(
                "the database was written by a newer Muster; upgrade this one to open it",
            ));
        }
        for (version, migration) in (1_i64..).zip(MIGRATIONS).skip(applied as usize) {
            let own = if matches!(db, Db::Sqlite(_)) { migration.sqlite } else { migration.postgres };
            db.batch_execute(&[migration.shared, own].concat())?;
            diesel::insert_into(migrations::table).values(migrations::version.eq(version)).execute(db)?;
        }
        Ok(())
    })
}
