//! What Codex's schema allows and the scripted model cannot make it say.

use std::io::Cursor;
use std::path::Path;

use muster_api::FailureReason;
use muster_drivers::{Cli, Ending, Pipes, Task};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

fn task() -> Task<'static> {
    Task::new(Cli::named("codex").unwrap(), Path::new("."), Path::new("."))
}

/// A process that answers each call in turn, and then goes on to say the rest.
fn saying(results: &[Value], rest: &[Value]) -> Pipes<'static> {
    let answers = results.iter().zip(1..).map(|(result, id)| json!({"id": id, "result": result}));
    let lines: String = answers.chain(rest.iter().cloned()).map(|line| format!("{line}\n")).collect();
    Pipes {
        stdin: Box::new(tokio::io::sink()),
        stdout: Box::new(Cursor::new(lines)),
        stderr: Box::new(tokio::io::empty()),
        exit: Box::pin(async { Ok(Default::default()) }),
    }
}

async fn ending(during: &[Value], status: &str, error: &str) -> Ending {
    let turn = json!({"id": "turn", "status": status, "error": {"message": "No.", "codexErrorInfo": error}});
    let end = json!({"method": "turn/completed", "params": {"turn": turn}});
    let results = [json!({}), json!({"thread": {"id": "thread"}}), json!({"turn": {"id": "turn"}})];
    task().converse(saying(&results, &[during, &[end]].concat()), &drop, &CancellationToken::new()).await
}

#[tokio::test]
async fn models_are_read_to_the_last_page() {
    let page = |model: &str, next: Option<&str>| json!({"data": [{"model": model}], "nextCursor": next});
    let results = [json!({}), json!({}), page("large", Some("1")), page("small", None)];
    let models = task().survey(saying(&results, &[])).await.unwrap().models;
    assert_eq!(Vec::from_iter(models.into_iter().map(|model| model.id)), ["large", "small"]);
}

#[tokio::test]
async fn an_answer_in_parts_is_one_summary() {
    let said =
        [("partial_answer", "It was the rounding."), ("commentary", "Testing."), ("final_answer", "Fixed.")];
    let items = said.map(|(phase, text)| {
        let item = json!({"type": "agentMessage", "phase": phase, "text": text});
        json!({"method": "item/completed", "params": {"turnId": "turn", "item": item}})
    });
    let summary = "It was the rounding.\n\nFixed.".into();
    assert_eq!(ending(&items, "completed", "").await, Ending::Completed { summary });
}

#[tokio::test]
async fn a_limit_that_is_used_up_outlasts_news_of_the_others() {
    let updates = [("codex", "secondary", 100), ("codex", "primary", 5), ("other", "secondary", 0)];
    let updates = updates.map(|(id, window, used)| {
        let limit = json!({"limitId": id, window: {"usedPercent": used, "resetsAt": 4_000_000_000_u32}});
        json!({"method": "account/rateLimits/updated", "params": {"rateLimits": limit}})
    });
    let Ending::Failed(fault) = ending(&updates, "failed", "usageLimitExceeded").await else { panic!() };
    assert_eq!(fault.resets_at.unwrap().to_string(), "2096-10-02T07:06:40.000000Z");
}

#[tokio::test]
async fn a_lack_of_capacity_is_the_providers_fault() {
    let ending = ending(&[], "failed", "policyCapacityUnavailable").await;
    assert!(
        matches!(&ending, Ending::Failed(fault) if fault.reason == FailureReason::ProviderError),
        "{ending:?}"
    );
}
