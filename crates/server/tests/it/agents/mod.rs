//! Agents, and what they are given: settings, access, secrets, MCP servers and runtimes.

mod access;
mod runtimes;
mod secrets;
mod settings;

use muster_api::*;
use muster_client::Client;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::world::World;

fn from<T: DeserializeOwned>(json: Value) -> T {
    serde_json::from_value(json).unwrap()
}

/// Why a request was refused as invalid.
#[track_caller]
fn complaint<T>(result: muster_client::Result<T>) -> String {
    let error = result.err().expect("the request succeeded");
    assert_eq!(error.status(), Some(400), "{error}");
    error.to_string()
}

async fn colleague(world: &World, name: &'static str, role: Role) -> (Client, UserId) {
    let client = world.client(&world.person(name, Some(role)).await);
    let id = client.me().await.unwrap().id;
    (client, id)
}
