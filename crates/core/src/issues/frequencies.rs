//! How often each value of a query's one column occurs. Diesel cannot group a boxed query.

use diesel::QueryResult;
use diesel::query_builder::{AstPass, Query, QueryFragment, QueryId};
use diesel::query_dsl::RunQueryDslSupport;
use diesel::sql_types::BigInt;

use crate::store::Backend;

pub(super) struct Frequencies<Q>(pub Q);

impl<Q: Query> Query for Frequencies<Q> {
    type SqlType = (Q::SqlType, BigInt);
}

impl<Q> QueryId for Frequencies<Q> {
    type QueryId = ();
    const HAS_STATIC_QUERY_ID: bool = false;
}

impl<Q> RunQueryDslSupport for Frequencies<Q> {}

impl<Q: QueryFragment<Backend>> QueryFragment<Backend> for Frequencies<Q> {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, Backend>) -> QueryResult<()> {
        out.push_sql("WITH chosen (value) AS (");
        self.0.walk_ast(out.reborrow())?;
        out.push_sql(") SELECT value, COUNT(*) FROM chosen GROUP BY value");
        Ok(())
    }
}
