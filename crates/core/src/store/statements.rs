//! Turns each query into one type before it reaches a database, and decides which stay prepared.
//!
//! Left to itself, Diesel compiles its drivers again for every query, writes a query's SQL anew at
//! each step of running it, and never keeps an update, an `IN` list or raw SQL prepared.

use std::any::TypeId;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use diesel::QueryResult;
use diesel::connection::LoadConnection;
use diesel::internal::derives::multiconnection::AstPassHelper;
use diesel::query_builder::{AstPass, Query, QueryBuilder, QueryFragment, QueryId};
use diesel::sql_types::Untyped;

use super::Backend;
use super::connection::Engine;

/// How many texts that vary, such as a list's filters, one connection keeps prepared.
const VARYING: usize = 400;
/// A longer text holds a batch of rows, and is unlikely to come again.
const KEPT_BYTES: usize = 4096;

type AnyQuery<'query> = Box<dyn QueryFragment<Backend> + 'query>;

/// The texts that one connection has prepared.
#[derive(Default)]
pub(super) struct Statements {
    fixed: HashMap<TypeId, Arc<str>>,
    varying: HashSet<Arc<str>>,
}

impl Statements {
    /// `id` is the query's type, if that alone decides its text.
    pub fn get<'query>(
        &mut self,
        engine: &Engine,
        id: Option<TypeId>,
        query: AnyQuery<'query>,
    ) -> QueryResult<Statement<'query>> {
        if let Some(sql) = id.and_then(|id| self.fixed.get(&id)) {
            return Ok(Statement { sql: sql.clone(), is_kept: true, query });
        }
        let (backend, mut builder) = engine.dialect();
        query.to_sql(&mut builder, &backend)?;
        let sql = Arc::<str>::from(builder.finish());
        let is_kept = match id {
            Some(id) if query.is_safe_to_cache_prepared(&backend)? => {
                self.fixed.insert(id, sql.clone());
                true
            }
            _ if sql.len() > KEPT_BYTES => false,
            _ => self.varying.contains(&sql) || (!self.is_full() && self.varying.insert(sql.clone())),
        };
        Ok(Statement { sql, is_kept, query })
    }

    /// Diesel cannot let go of one statement, so a connection that is full gets replaced.
    pub fn is_full(&self) -> bool {
        self.varying.len() >= VARYING
    }
}

/// A query whose text has been written, and is asked only for its values.
pub(super) struct Statement<'query> {
    sql: Arc<str>,
    is_kept: bool,
    query: AnyQuery<'query>,
}

impl<'query> Statement<'query> {
    pub fn load_from(
        self,
        engine: &mut Engine,
    ) -> QueryResult<<Engine as LoadConnection>::Cursor<'_, 'query>> {
        engine.load(self)
    }
}

impl QueryFragment<Backend> for Statement<'_> {
    fn walk_ast<'b>(&'b self, mut pass: AstPass<'_, 'b, Backend>) -> QueryResult<()> {
        if pass.bind_collector().is_some() || pass.count_binds().is_some() || pass.debug_binds().is_some() {
            return self.query.walk_ast(pass);
        }
        pass.push_sql(&self.sql);
        if !self.is_kept {
            pass.unsafe_to_cache_prepared();
        }
        Ok(())
    }
}

impl Query for Statement<'_> {
    type SqlType = Untyped;
}

impl QueryId for Statement<'_> {
    type QueryId = ();
    const HAS_STATIC_QUERY_ID: bool = false;
}

#[cfg(test)]
mod tests {
    use diesel::dsl::sql;
    use diesel::prelude::*;
    use diesel::sql_types::BigInt;

    use super::*;
    use crate::store::{Db, Location};

    #[test]
    fn a_connection_keeps_only_so_many_texts_and_still_answers() {
        let db = &mut Db::open(&Location::Sqlite(":memory:".into())).unwrap();
        for round in 0..2 {
            for number in 0..VARYING as i64 + 10 {
                let sum = sql::<BigInt>(&format!("{number} + ")).bind::<BigInt, _>(round);
                assert_eq!(diesel::select(sum).get_result(db), Ok(number + round));
            }
            assert_eq!(db.statements.varying.len(), VARYING);
        }
    }
}
