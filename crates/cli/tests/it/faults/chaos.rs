//! `cargo xtask chaos`, at the size of one fault of each kind.

use muster_chaos::{Check, Database, Plan, Report};

use crate::flow::MUSTER;

async fn chaos(database: Database, runs: usize, without_outbox: bool) -> Report {
    let report = Plan { binary: MUSTER.into(), database, runs, seed: 10, without_outbox }.carry_out().await;
    assert!(report.every_fault_hit_a_running_run(), "{report}");
    report
}

#[tokio::test]
async fn nothing_is_lost_on_sqlite() {
    let report = chaos(Database::Sqlite, 4, false).await;
    assert!(report.findings.is_empty(), "{report}");
}

#[tokio::test]
async fn nothing_is_lost_on_postgresql() {
    let report = chaos(Database::Postgres, 4, false).await;
    assert!(report.findings.is_empty(), "{report}");
}

#[tokio::test]
async fn without_the_outbox_transcripts_and_usage_are_lost() {
    let report = chaos(Database::Sqlite, 0, true).await;
    assert!(report.count(Check::TranscriptGaps) > 0 && report.count(Check::LostUsage) > 0, "{report}");
}
