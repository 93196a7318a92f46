//! Rewrites the committed OpenAPI document: `cargo run -p muster-server --example openapi`.

fn main() -> anyhow::Result<()> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../openapi.json");
    Ok(std::fs::write(path, muster_server::openapi().to_pretty_json()? + "\n")?)
}
