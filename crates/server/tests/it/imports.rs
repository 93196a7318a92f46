//! Records whose rows are written together must come out as they would one by one.

use muster_api::*;
use reqwest::Method;
use serde_json::{Value, json};

use crate::world::World;

on_both_databases!(records_in_one_batch_see_those_before_them);

/// An import that has brought an agent and a label.
pub struct Import<'a> {
    world: &'a World,
    id: Value,
}

const AGENT: u64 = 1 << 32;
const LABEL: u64 = 2 << 32;
const ISSUES: u64 = 3 << 32;

fn source_id(number: u64) -> String {
    format!("00000000-0000-4000-8000-{number:012x}")
}

fn record(id: impl ToString, item: Value) -> Value {
    json!({"id": id.to_string(), "created_at": Timestamp::now(), "item": item})
}

impl<'a> Import<'a> {
    pub async fn start(world: &'a World) -> Self {
        let source = json!({
            "id": source_id(0), "name": "Old", "issue_prefix": "OLD", "highest_number": 100, "repos": [],
        });
        let (_, mut started) = world.send(Method::POST, "/api/import/start", json!({"source": source})).await;
        let import = Self { world, id: started["import_id"].take() };
        let agent = json!({"settings": {"name": "Veteran"}, "skill_ids": [], "disabled_skill_ids": []});
        let label = json!({"name": "old"});
        let settings = [
            record(source_id(AGENT), json!({"agent": agent})),
            record(source_id(LABEL), json!({"label": label})),
        ];
        assert_eq!(import.send(settings).await, [ImportFate::Created; 2]);
        import
    }

    pub async fn send(&self, records: impl IntoIterator<Item = Value>) -> Vec<ImportFate> {
        let batch = json!({"import_id": self.id, "records": Vec::from_iter(records)});
        let receipts = self.world.owner.import_records(&serde_json::from_value(batch).unwrap()).await;
        receipts.unwrap().into_iter().map(|receipt| receipt.fate).collect()
    }
}

/// With the label, and assigned to the agent.
pub fn issue(number: u64, parent: Option<u64>) -> Value {
    let now = Timestamp::now();
    let issue = json!({
        "number": number, "identifier": format!("OLD-{number}"), "position": number, "title": format!("Old {number}"),
        "status_category": "backlog", "priority": "high", "assignee": {"type": "agent", "id": source_id(AGENT)},
        "parent_issue_id": parent.map(|parent| source_id(ISSUES + parent)), "label_ids": [source_id(LABEL)],
        "properties": {}, "metadata": {"size": number}, "subscribers": [], "updated_at": now, "last_activity_at": now,
    });
    record(source_id(ISSUES + number), json!({"issue": issue}))
}

pub fn comment(issue: u64, content: &str) -> Value {
    let comment = json!({
        "issue_id": source_id(ISSUES + issue), "content": content, "reactions": [], "is_edited": false,
        "updated_at": Timestamp::now(),
    });
    record(CommentId::random(), json!({"comment": comment}))
}

/// It cost 7 ticks.
pub fn run(issue: u64, steps: usize) -> Value {
    let now = Timestamp::now();
    let run = json!({
        "agent_id": source_id(AGENT), "issue_id": source_id(ISSUES + issue), "status": "completed", "kind": "direct",
        "purpose": "own", "priority": "none", "attempt": 1, "max_attempts": 1, "trigger_summary": "", "output": "Done",
        "started_at": now, "completed_at": now,
        "usage": [{
            "provider": "claude", "model": "opus", "input_tokens": 10, "output_tokens": 0, "cache_read_tokens": 0,
            "cache_write_tokens": 0, "cost_source": "reported", "cost_usd_ticks": 7,
        }],
        "transcript": vec![json!({"step": {"type": "text", "content": "Working"}, "created_at": now}); steps],
    });
    record(RunId::random(), json!({"run": run}))
}

async fn records_in_one_batch_see_those_before_them(world: World) {
    use ImportFate::{Created, Present, Refused};
    let import = Import::start(&world).await;
    let (first, twice) = (issue(1, None), run(2, 3));
    let mut usurper = issue(2, None);
    usurper["id"] = source_id(1).into();
    let (records, fates): (Vec<_>, Vec<_>) = [
        (first.clone(), Created),
        (issue(2, None), Created),
        (usurper, Refused),
        (issue(3, Some(2)), Created),
        (issue(4, None), Created),
        (first, Present),
        (issue(5, None), Created),
        (issue(6, None), Created),
        (run(6, 0), Created),
        (run(7, 1), Refused),
        (run(2, 2), Created),
        (twice.clone(), Created),
        (twice, Present),
        (comment(6, "Noted"), Created),
    ]
    .into_iter()
    .unzip();
    assert_eq!(import.send(records).await, fates);

    let get = async |path: &str| world.send(Method::GET, path, "").await.1;
    let label = world.owner.labels().await.unwrap().remove(0);
    assert_eq!(label.usage_count, 6);
    for query in ["priority=high", "assignee_type=agent", &format!("label_id={}", label.id)] {
        let list = get(&format!("/api/issues?{query}")).await;
        assert_eq!((&list["total"], list["issues"].as_array().unwrap().len()), (&json!(6), 6), "{query}");
    }
    let second = world.owner.issue("OLD-2").await.unwrap();
    assert_eq!(world.owner.issue("OLD-3").await.unwrap().parent_issue_id, Some(second.id));
    assert_eq!(second.cost_usd_ticks, Some(14));
    assert_eq!(get("/api/usage").await["total"]["cost_usd_ticks"], 21);
    let newest = world.runs("OLD-2").await[0].id;
    assert_eq!(get(&format!("/api/tasks/{newest}/messages")).await.as_array().unwrap().len(), 3);

    let log = get("/api/events?after=0").await;
    let numbers = log["events"].as_array().unwrap().iter().map(|event| event["seq"].as_i64().unwrap());
    assert!(numbers.eq(1..=log["seq"].as_i64().unwrap()), "{log}");
}
