//! A throw-away PostgreSQL cluster.

use std::fs;
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, anyhow};
use uuid::Uuid;

use crate::{NOBODY, free_port, is_root, stdout_of};

const USER: &str = "muster";
/// Waits for its stdin to close, which happens however the owning process ends.
const JANITOR: &str = r#"read -r _; "$1" stop --pgdata=data --mode=immediate; rm -rf "$2""#;

/// A cluster on loopback. It is stopped and deleted when dropped, or when this process dies.
pub struct Postgres {
    programs: PathBuf,
    directory: PathBuf,
    port: u16,
    password: String,
    janitor: Child,
}

/// An empty UTF-8 database, dropped with this value.
pub struct TestDatabase {
    cluster: Arc<Postgres>,
    name: String,
    url: String,
}

impl Postgres {
    /// A new database on the cluster that this process's tests share, which does not sync to disk.
    pub fn database() -> Result<TestDatabase> {
        static SHARED: LazyLock<Result<Arc<Postgres>>> = LazyLock::new(|| Postgres::start("off"));
        SHARED.as_ref().map_err(|error| anyhow!("{error:#}"))?.create_database()
    }

    /// A new database on a cluster of its own, as durable as one in production.
    pub fn durable_database() -> Result<TestDatabase> {
        Self::start("on")?.create_database()
    }

    /// The directory of the server's programs. Debian keeps them off `PATH`.
    pub fn programs() -> Result<PathBuf> {
        let debian = || {
            let versions = fs::read_dir("/usr/lib/postgresql").ok()?.flatten();
            versions.map(|version| version.path().join("bin/initdb")).filter(|path| path.exists()).max()
        };
        let initdb = which::which("initdb").ok().or_else(debian);
        let initdb = initdb.context("PostgreSQL is missing: install the package `postgresql`")?;
        Ok(initdb.canonicalize()?.with_file_name(""))
    }

    fn start(fsync: &str) -> Result<Arc<Self>> {
        let programs = Self::programs()?;
        let directory = tempfile::tempdir_in(crate::SCRATCH)?.keep();
        if is_root() {
            chown(&directory, Some(NOBODY), Some(NOBODY))?;
        }
        let janitor = as_owner("/bin/sh", &directory)
            .args(["-c", JANITOR, "janitor"])
            .args([&programs.join("pg_ctl"), &directory])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // Out of reach of Ctrl-C.
            .process_group(0)
            .spawn()?;
        let password = Uuid::new_v4().simple().to_string();
        let cluster = Self { programs, directory, port: free_port()?, password, janitor };

        fs::write(cluster.directory.join("password"), &cluster.password)?;
        stdout_of(
            cluster
                .command("initdb")
                .args(["--pgdata=data", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"])
                .args(["--auth=password", "--pwfile=password", "--username", USER]),
        )?;
        let settings = format!(
            "-c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=400 -c fsync={fsync}"
        );
        stdout_of(cluster.command("pg_ctl").args(["start", "--pgdata=data", "--log=log", "-o", &settings]))
            .with_context(|| fs::read_to_string(cluster.directory.join("log")).unwrap_or_default())?;
        Ok(Arc::new(cluster))
    }

    fn create_database(self: &Arc<Self>) -> Result<TestDatabase> {
        let name = format!("test_{}", Uuid::new_v4().simple());
        stdout_of(self.command("createdb").args(["--template=template0", &name]))?;
        let url = format!("postgres://{USER}:{}@127.0.0.1:{}/{name}", self.password, self.port);
        Ok(TestDatabase { cluster: self.clone(), name, url })
    }

    fn command(&self, program: &str) -> Command {
        let mut command = as_owner(self.programs.join(program), &self.directory);
        command.envs([("PGHOST", "127.0.0.1"), ("PGUSER", USER), ("PGPASSWORD", &self.password)]);
        command.env("PGPORT", self.port.to_string());
        command
    }
}

/// PostgreSQL refuses to run as root.
fn as_owner(program: impl AsRef<Path>, directory: &Path) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(directory).env_clear().env("PATH", "/usr/bin:/bin");
    if is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // Waiting closes the janitor's stdin first.
        let _ = self.janitor.wait();
    }
}

impl TestDatabase {
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for TestDatabase {
    fn drop(&mut self) {
        // Only frees disk space early: the cluster takes what is left with it.
        let _ = self.cluster.command("dropdb").args(["--force", &self.name]).output();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn query(database: &TestDatabase, sql: &str) -> String {
        let mut psql = Command::new(database.cluster.programs.join("psql"));
        stdout_of(psql.args(["-XAtc", sql, database.url()])).unwrap().trim().to_owned()
    }

    #[test]
    fn each_database_is_empty_and_utf8() {
        let (first, second) = (Postgres::database().unwrap(), Postgres::database().unwrap());
        query(&first, "create table notes (body text)");
        assert_eq!(query(&second, "select count(*) from pg_tables where schemaname = 'public'"), "0");
        assert_eq!(query(&second, "show server_encoding"), "UTF8");
    }

    #[test]
    fn a_durable_cluster_syncs_and_leaves_nothing_behind() {
        let database = Postgres::durable_database().unwrap();
        assert_eq!(query(&database, "show fsync"), "on");
        let (directory, port) = (database.cluster.directory.clone(), database.cluster.port);
        drop(database);
        assert!(!directory.exists());
        assert!(std::net::TcpStream::connect(("127.0.0.1", port)).is_err());
    }
}
