//! The connection that every query is written against.

use diesel::connection::{
    AnsiTransactionManager, CacheSize, Instrumentation, LoadConnection, SimpleConnection, TransactionManager,
};
use diesel::expression::QueryMetadata;
use diesel::internal::derives::multiconnection::ConnectionSealed;
use diesel::prelude::*;
use diesel::query_builder::{Query, QueryFragment, QueryId};

use super::Backend;
use super::connection::Engine;
use super::statements::Statements;
use crate::Result;

/// A connection to either database.
pub struct Db {
    pub(crate) engine: Engine,
    pub(super) statements: Statements,
}

impl From<Engine> for Db {
    fn from(engine: Engine) -> Self {
        Self { engine, statements: Statements::default() }
    }
}

impl Db {
    pub(crate) fn is_sqlite(&self) -> bool {
        matches!(self.engine, Engine::Sqlite(_))
    }

    /// A transaction that will write. SQLite must be told, or it fails instead of waiting its turn.
    pub(crate) fn writing<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let begin = if self.is_sqlite() { "BEGIN IMMEDIATE" } else { "BEGIN" };
        AnsiTransactionManager::begin_transaction_sql(self, begin)?;
        let outcome = work(self);
        match outcome {
            Ok(_) => AnsiTransactionManager::commit_transaction(self)?,
            // The first error says more than a failed rollback would.
            Err(_) => drop(AnsiTransactionManager::rollback_transaction(self)),
        }
        outcome
    }
}

impl ConnectionSealed for Db {}

impl SimpleConnection for Db {
    fn batch_execute(&mut self, sql: &str) -> QueryResult<()> {
        self.engine.batch_execute(sql)
    }
}

impl Connection for Db {
    type Backend = Backend;
    type TransactionManager = AnsiTransactionManager;

    fn establish(url: &str) -> ConnectionResult<Self> {
        Engine::establish(url).map(Self::from)
    }

    fn execute_returning_count<T>(&mut self, query: &T) -> QueryResult<usize>
    where
        T: QueryFragment<Backend> + QueryId,
    {
        let statement = self.statements.get(&self.engine, T::query_id(), Box::new(query))?;
        self.engine.execute_returning_count(&statement)
    }

    fn transaction_state(&mut self) -> &mut AnsiTransactionManager {
        match &mut self.engine {
            Engine::Sqlite(db) => db.transaction_state(),
            Engine::Postgres(db) => db.transaction_state(),
        }
    }

    fn instrumentation(&mut self) -> &mut dyn Instrumentation {
        self.engine.instrumentation()
    }

    fn set_instrumentation(&mut self, instrumentation: impl Instrumentation) {
        self.engine.set_instrumentation(instrumentation);
    }

    fn set_prepared_statement_cache_size(&mut self, size: CacheSize) {
        self.engine.set_prepared_statement_cache_size(size);
    }
}

impl LoadConnection for Db {
    type Cursor<'conn, 'query> = <Engine as LoadConnection>::Cursor<'conn, 'query>;
    type Row<'conn, 'query> = <Engine as LoadConnection>::Row<'conn, 'query>;

    fn load<'conn, 'query, T>(&'conn mut self, query: T) -> QueryResult<Self::Cursor<'conn, 'query>>
    where
        T: Query + QueryFragment<Backend> + QueryId + 'query,
        Backend: QueryMetadata<T::SqlType>,
    {
        let statement = self.statements.get(&self.engine, T::query_id(), Box::new(query))?;
        statement.load_from(&mut self.engine)
    }
}
