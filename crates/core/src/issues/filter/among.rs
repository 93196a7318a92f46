//! `column IN (subquery)`. Diesel's `eq_any` takes no boxed subquery on a connection to either database.

use diesel::expression::{ValidGrouping, is_aggregate};
use diesel::prelude::*;
use diesel::query_builder::{AstPass, Query, QueryFragment, QueryId};
use diesel::sql_types::Bool;

use crate::store::Backend;

pub(super) struct Among<C, Q>(pub C, pub Q);

impl<C: Expression, Q: Query<SqlType = C::SqlType>> Expression for Among<C, Q> {
    type SqlType = Bool;
}

impl<C, Q> ValidGrouping<()> for Among<C, Q> {
    type IsAggregate = is_aggregate::No;
}

impl<C: AppearsOnTable<T>, Q, T> AppearsOnTable<T> for Among<C, Q> where Self: Expression {}

impl<C: SelectableExpression<T>, Q, T> SelectableExpression<T> for Among<C, Q> where Self: Expression {}

impl<C, Q> QueryId for Among<C, Q> {
    type QueryId = ();
    const HAS_STATIC_QUERY_ID: bool = false;
}

impl<C: QueryFragment<Backend>, Q: QueryFragment<Backend>> QueryFragment<Backend> for Among<C, Q> {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, Backend>) -> QueryResult<()> {
        self.0.walk_ast(out.reborrow())?;
        out.push_sql(" IN (");
        self.1.walk_ast(out.reborrow())?;
        out.push_sql(")");
        Ok(())
    }
}
