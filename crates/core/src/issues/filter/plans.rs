//! SQLite's statistics are fixed, so the plans of an empty database are those of a full one.

use diesel::query_builder::{AstPass, Query, QueryFragment, QueryId};
use diesel::query_dsl::RunQueryDslSupport;
use diesel::sql_types::{BigInt, Integer, Text};

use super::*;
use crate::Location;
use crate::store::migrations;

#[derive(QueryId)]
struct Explain<Q>(Q);

impl<Q> Query for Explain<Q> {
    type SqlType = (Integer, Integer, Integer, Text);
}

impl<Q> RunQueryDslSupport for Explain<Q> {}

impl<Q: QueryFragment<Backend>> QueryFragment<Backend> for Explain<Q> {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, Backend>) -> QueryResult<()> {
        out.push_sql("EXPLAIN QUERY PLAN ");
        self.0.walk_ast(out)
    }
}

fn database() -> Db {
    let mut db = Db::open(&Location::Sqlite(":memory:".into())).unwrap();
    migrations::apply(&mut db, migrations::LATEST).unwrap();
    db
}

#[track_caller]
fn assert_begins_with(db: &mut Db, query: impl QueryFragment<Backend> + QueryId, index: &str) {
    let steps: Vec<(i32, i32, i32, String)> = Explain(query).load(db).unwrap();
    assert!(steps[0].3.contains(&format!("INDEX {index} ")), "{index} is not first in {steps:?}");
}

fn filter(tests: Vec<Test>) -> Filter {
    Filter { workspace: WorkspaceId::random(), tests, total: None }
}

#[test]
fn a_filter_is_served_by_the_index_that_narrows_it_most() {
    let (db, someone) = (&mut database(), AnyId::from(IssueId::random()));
    for (test, index) in [
        (Test::NeedsPerson(true), "issues_needing_a_person"),
        (Test::Holds(Field::Label, Choice::exactly(None)), "issues_unlabelled"),
        (Test::Holds(Field::Label, Choice::of(vec![1])), "sqlite_autoindex_issues_2"),
        (Test::Model(Choice::of("opus".into())), "issues_of_model"),
        (Test::Assignee(Choice::of(someone)), "issues_of_assignee"),
        (Test::Project(Choice::of(ProjectId::random())), "issues_of_project"),
        (Test::Parent(Choice::of(IssueId::random())), "issues_of_parent"),
    ] {
        for tests in [vec![test.clone()], vec![Test::Status(vec!["todo".into()]), test]] {
            let filter = filter(tests);
            assert_begins_with(db, filter.rows().count(), index);
            assert_begins_with(db, filter.rows().order(issues::position + 0.0).limit(50), index);
        }
    }
}

#[test]
fn a_few_ids_are_looked_up_and_a_long_list_is_walked_in_order() {
    let (db, all) = (&mut database(), filter(Vec::new()));
    let ids = [IssueId::random(), IssueId::random(), IssueId::random()];
    assert_begins_with(db, all.rows().filter(issues::id.eq_any(ids)), "sqlite_autoindex_issues_1");
    let labelled = filter(vec![Test::Holds(Field::Label, Choice::of(vec![1]))]).passed_by(FEW + 1);
    assert_begins_with(db, labelled.rows().order(issues::position).limit(50), "issues_in_order");
    let column = filter(vec![Test::Status(vec!["done".into()])]);
    assert_begins_with(db, column.rows().order(issues::last_activity_at).limit(50), "issues_by_activity");
}

/// By its field alone, each issue would read the values of all the others.
#[test]
fn an_issue_that_lacks_a_value_is_told_by_its_number() {
    let lacking = filter(vec![Test::Holds(Field::Metadata("size".into()), Choice::exactly(None))]);
    let steps: Vec<(i32, i32, i32, String)> = Explain(lacking.rows().count()).load(&mut database()).unwrap();
    assert!(steps.iter().any(|step| step.3.contains("INDEX values_of_issue ")), "{steps:?}");
}

/// One that had none would look better than all the others.
#[test]
fn where_a_table_has_statistics_each_of_its_indexes_does() {
    let forgotten = "(SELECT COUNT(*) FROM sqlite_schema WHERE type = 'index'
        AND tbl_name IN (SELECT tbl FROM sqlite_stat1) AND name NOT IN (SELECT idx FROM sqlite_stat1))";
    assert_eq!(diesel::select(sql::<BigInt>(forgotten)).get_result(&mut database()), Ok(0_i64));
}
