//! The server's files.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use muster_api::Secret;
use muster_core::{Key, Location};

use crate::Config;

pub const KEY_FILE: &str = "secret.key";
const DATABASE_FILE: &str = "muster.db";
/// In a home whose server has used PostgreSQL.
const POSTGRES_MARK: &str = "uses-postgresql";

impl Config {
    /// `None` if the database is PostgreSQL.
    pub fn sqlite_file(&self) -> Option<PathBuf> {
        self.database_url.is_none().then(|| self.home.join(DATABASE_FILE))
    }

    /// `None` if the key is given as a setting.
    pub fn key_file(&self) -> Option<PathBuf> {
        self.operations.key.is_none().then(|| self.home.join(KEY_FILE))
    }
}

/// Call once the database has been opened, so that a URL that never worked leaves no trace.
pub fn remember_database(config: &Config) -> Result<()> {
    if config.database_url.is_none() {
        return Ok(());
    }
    let text = "While this file is here, Muster does not start on SQLite in this home.\n";
    let marked = create_private(&config.home.join(POSTGRES_MARK), text);
    // A home that cannot be written gets no new database either.
    if config.home.join(DATABASE_FILE).exists() { marked } else { Ok(()) }
}

/// Or a job that lacks the variable would go on with the data from before a move, or with none.
fn require_same_database(config: &Config) -> Result<()> {
    let mark = config.home.join(POSTGRES_MARK);
    ensure!(
        config.database_url.is_some() || !mark.exists(),
        "this home's data is in PostgreSQL; set MUSTER_DATABASE_URL, or delete {} to use SQLite",
        mark.display()
    );
    Ok(())
}

/// So that a mistaken home is an error, and not a new, empty server.
pub fn require_existing(config: &Config) -> Result<()> {
    require_same_database(config)?;
    let file = match (&config.database_url, &config.operations.key) {
        (None, _) => DATABASE_FILE,
        (Some(_), None) => KEY_FILE,
        (Some(_), Some(_)) => return Ok(()),
    };
    ensure!(
        config.home.join(file).exists(),
        "{} has no {file}; set MUSTER_HOME and the other MUSTER_* variables as the server has them",
        config.home.display()
    );
    Ok(())
}

/// The database and the text of the key. Files that are missing are made.
pub fn locate(config: &Config) -> Result<(Location, Secret)> {
    require_same_database(config)?;
    fs::create_dir_all(&config.home).with_context(|| format!("cannot create {}", config.home.display()))?;
    let location = match &config.database_url {
        Some(url) => {
            // libpq would quote a malformed URL, password and all.
            let parsed = url::Url::parse(url.expose());
            let is_postgres = parsed.is_ok_and(|url| matches!(url.scheme(), "postgres" | "postgresql"));
            ensure!(is_postgres, "the database URL must look like postgres://user:password@host/database");
            Location::Postgres(url.clone())
        }
        None => {
            // SQLite gives its journal files the database's permissions.
            let database = config.home.join(DATABASE_FILE);
            create_private(&database, "")?;
            Location::Sqlite(database)
        }
    };
    Ok((location, key(config)?))
}

fn key(config: &Config) -> Result<Secret> {
    if let Some(key) = &config.operations.key {
        Key::parse(key).context("cannot use MUSTER_SECRET_KEY")?;
        return Ok(key.clone());
    }
    let file = config.home.join(KEY_FILE);
    create_private(&file, Key::generate().expose())?;
    let key = Secret::from(fs::read_to_string(&file)?.trim_start_matches('\u{feff}'));
    Key::parse(&key).with_context(|| format!("cannot use {}", file.display()))?;
    Ok(key)
}

/// Creates a file that only its owner can read, whole or not at all, unless it exists.
fn create_private(path: &Path, content: &str) -> Result<()> {
    let create = || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(content.as_bytes())?;
        file.as_file().sync_all()?;
        match file.persist_noclobber(path) {
            Err(raced) if raced.error.kind() != ErrorKind::AlreadyExists => Err(raced.error),
            _ => Ok(()),
        }
    };
    if path.exists() { Ok(()) } else { create().with_context(|| format!("cannot create {}", path.display())) }
}
