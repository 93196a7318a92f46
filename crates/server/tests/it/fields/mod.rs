//! Labels, properties, statuses and views, and what issues do with them.

mod definitions;
mod edits;
mod lists;
mod trash;

use muster_api::*;
use reqwest::Method;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::world::World;

fn from<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

async fn label(world: &World, name: &str) -> LabelId {
    world.owner.create_label(&from(json!({ "name": name }))).await.unwrap().id
}

async fn property(world: &World, name: &str, kind: &str, options: &[&str]) -> Property {
    let options: Vec<_> = options.iter().map(|name| json!({ "name": name })).collect();
    let new = json!({ "name": name, "type": kind, "config": { "options": options } });
    world.owner.create_property(&from(new)).await.unwrap()
}

async fn status(world: &World, name: &str, category: &str) -> String {
    world.owner.create_status(&from(json!({ "name": name, "category": category }))).await.unwrap().key
}

async fn edit(world: &World, key: &str, changes: Value) -> Issue {
    world.owner.update_issue(key, &from(changes)).await.unwrap()
}

async fn numbers(world: &World, query: Value) -> Vec<i64> {
    world.owner.issues(&from(query)).await.unwrap().issues.iter().map(|issue| issue.number).collect()
}

/// The details of an issue's events of one kind, oldest first.
async fn told(world: &World, key: &str, action: &str) -> Vec<Value> {
    let timeline: Vec<Value> =
        from(world.send(Method::GET, &format!("/api/issues/{key}/timeline"), "").await.1);
    timeline.iter().filter(|entry| entry["action"] == action).map(|entry| entry["details"].clone()).collect()
}

#[track_caller]
fn assert_refused<T>(result: muster_client::Result<T>, status: u16, words: &str) {
    let error = result.err().unwrap_or_else(|| panic!("no refusal with {words:?}"));
    assert!(error.status() == Some(status) && error.to_string().contains(words), "{words:?}: {error:?}");
}
