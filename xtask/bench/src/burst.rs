//! Many runs at once, with a CLI that takes no time.

use std::path::Path;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use muster_api::{Agent, CreateIssue, RunQuery};
use muster_testkit::{Computer, DEADLINE, Team};

use crate::report::{Row, Target, Unit, median, milliseconds};
use crate::runs::assign;

const ISSUES: usize = 100;
const ROUNDS: usize = 3;

pub async fn measure(binary: &Path) -> Row {
    let computer = Computer::new(binary);
    computer.home.add_program("claude", include_str!("instant-claude.sh"));
    let _up = computer.up(&[]).await;
    let team = computer.team();
    let agent = team.agent("Builder", "claude").await;
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push(milliseconds(round(&team, &agent).await));
    }
    let name = "100 issues at once, until all have ended";
    Row::new(name, median(rounds), Unit::Milliseconds, 3_200., Target::Times(3.))
        .noting(format!("{} at a time", agent.max_concurrent_tasks))
}

async fn round(team: &Team, agent: &Agent) -> Duration {
    let issue = CreateIssue { title: "Say hello".into(), allow_duplicate: true, ..Default::default() };
    let create = async |_| team.client.create_issue(&issue).await.unwrap().identifier;
    let keys = join_all((0..ISSUES).map(create)).await;

    let started = Instant::now();
    join_all(keys.iter().map(|key| assign(team, key, agent))).await;
    let unfinished = RunQuery { status: None, limit: Some(1) };
    while !team.client.runs(&unfinished).await.unwrap().items.is_empty() {
        assert!(started.elapsed() < DEADLINE, "the runs did not end");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    let took = started.elapsed();

    for key in &keys {
        assert_eq!(team.issue(key).await.status, "in_review");
        assert_eq!(team.completed(key, 1).await.result.unwrap().output, "Hello.");
    }
    took
}
