use diesel::connection::SimpleConnection;
use diesel::prelude::*;

use super::{Db, Engine, Location};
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
        "installation", "accounts", "imports", "events", "agents", "projects", "issues", "comments", "inbox", "runs", "chats", "channels", "skills", "search",
        "requests", "spending", "git_hosts", "proof", "autopilots", "webhooks", "squads"
    ),
    sqlite: sql!("0001": "only-sqlite"),
    postgres: sql!("0001": "only-postgres"),
}];

diesel::table! {
    migrations (version) {
        version -> BigInt,
    }
}

pub(crate) const LATEST: usize = MIGRATIONS.len();

pub(super) fn run(location: &Location) -> Result<()> {
    upgrade(location, MIGRATIONS)
}

/// Brings the database to `version`. Call it in a transaction.
pub(crate) fn apply(db: &mut Db, version: usize) -> Result<()> {
    apply_all(db, &MIGRATIONS[..version])
}

/// How many migrations the database has had.
pub(crate) fn applied(db: &mut Db) -> Result<usize> {
    applied_of(db, MIGRATIONS)
}

/// The same, and nobody else migrates until the transaction ends. Replicas start together.
pub(crate) fn lock(db: &mut Db) -> Result<usize> {
    super::writer::lock_accounts(db)?;
    applied(db)
}

fn upgrade(location: &Location, known: &[Migration]) -> Result<()> {
    let db = &mut Db::open(location)?;
    if let Location::Sqlite(file) = location {
        let version = applied_of(db, known)?;
        if (1..known.len()).contains(&version) {
            super::upgrade::keep_copy(db, file, version)?;
        }
    }
    db.writing(|db| apply_all(db, known))
}

fn apply_all(db: &mut Db, known: &[Migration]) -> Result<()> {
    super::writer::lock_accounts(db)?;
    db.batch_execute("CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)")?;
    for (version, migration) in (1_i64..).zip(known).skip(applied_of(db, known)?) {
        let own = if db.is_sqlite() { migration.sqlite } else { migration.postgres };
        db.batch_execute(&[migration.shared, own].concat())?;
        diesel::insert_into(migrations::table).values(migrations::version.eq(version)).execute(db)?;
    }
    Ok(())
}

fn applied_of(db: &mut Db, known: &[Migration]) -> Result<usize> {
    let has_table = match db.engine {
        Engine::Sqlite(_) => "EXISTS (SELECT 1 FROM sqlite_master WHERE name = 'migrations')",
        Engine::Postgres(_) => "to_regclass('migrations') IS NOT NULL",
    };
    if !diesel::select(diesel::dsl::sql::<diesel::sql_types::Bool>(has_table)).get_result::<bool>(db)? {
        return Ok(0);
    }
    let applied = migrations::table.count().get_result::<i64>(db)? as usize;
    if applied > known.len() {
        return Err(Error::invalid(
            "the database was written by a newer Muster; upgrade this one to open it",
        ));
    }
    Ok(applied)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    const fn step(shared: &'static str) -> Migration {
        Migration { shared, sqlite: "", postgres: "" }
    }

    const RELEASES: &[Migration] = &[
        step("CREATE TABLE notes (body TEXT); INSERT INTO notes VALUES ('kept');"),
        step("DROP TABLE notes;"),
        step("not SQL"),
    ];

    #[test]
    fn an_upgrade_leaves_a_private_copy_that_the_older_release_opens() {
        let home = tempfile::tempdir().unwrap();
        let (file, copy) = (home.path().join("muster.db"), home.path().join("muster.db.v1"));
        let location = Location::Sqlite(file);
        for _ in 0..2 {
            upgrade(&location, &RELEASES[..1]).unwrap();
            assert!(!copy.exists());
        }
        upgrade(&location, RELEASES).unwrap_err();
        upgrade(&location, &RELEASES[..1]).expect("a failed upgrade changes nothing");

        upgrade(&location, &RELEASES[..2]).unwrap();
        assert!(upgrade(&location, &RELEASES[..1]).unwrap_err().to_string().contains("a newer Muster"));
        assert_eq!(copy.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        let copy = Location::Sqlite(copy);
        upgrade(&copy, &RELEASES[..1]).unwrap();
        let notes = diesel::sql_query("DELETE FROM notes WHERE body = 'kept'");
        assert_eq!(notes.execute(&mut Db::open(&copy).unwrap()), Ok(1));
    }
}
