//! The server through its API, on SQLite and on a real PostgreSQL.

/// Makes a test for each database out of each `async fn(World)` named.
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[tokio::test] async fn $test() { super::$test(crate::world::World::sqlite().await).await })*
        }
        mod postgres {
            $(#[tokio::test] async fn $test() { super::$test(crate::world::World::postgres().await).await })*
        }
    };
}

mod access;
mod agents;
mod attachments;
mod autopilots;
mod channels;
mod chats;
mod comments;
mod config;
mod daemon;
mod every_route;
mod fields;
mod git_hosts;
mod imports;
mod inbox;
mod issues;
mod leases;
mod limits;
mod live;
mod operations;
mod people;
mod placement;
mod proof;
mod queries;
mod recovery;
mod replicas;
mod runs;
mod saved_actions;
mod search;
mod skills;
mod spending;
mod steering;
mod storm;
mod teamwork;
mod webhooks;
mod world;

#[test]
fn the_committed_openapi_document_is_current() {
    let generated = muster_server::openapi().to_pretty_json().unwrap() + "\n";
    assert!(
        generated == include_str!("../../../../openapi.json"),
        "openapi.json is stale: run `cargo run -p muster-server --example openapi`"
    );
}
