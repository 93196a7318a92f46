//! `cargo xtask model`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use muster_testkit::{AgentCli, Home, Model, Step};
use serde_json::{Map, Value, json};

/// Serves the scripted model until Ctrl-C, and prints each request as a line of JSON.
#[derive(Parser)]
#[command(name = "cargo xtask model", bin_name = "cargo xtask model")]
struct Options {
    /// A JSON object from cue to steps: {"Fix it": [{"shell": "make"}, {"say": "Fixed."}]}.
    /// The cue "" fits any conversation. Other steps: {"think": TEXT}, {"tool": {name, arguments}},
    /// {"error": {status, kind, message}} and "cut_short"
    scripts: PathBuf,
    /// A free one if absent
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let options = Options::parse();
    let path = options.scripts.display();
    let text = std::fs::read_to_string(&options.scripts).with_context(|| format!("cannot read {path}"))?;
    let scripts: Map<String, Value> = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .with_context(|| format!("{path} is not a JSON object"))?;
    let model = Model::start_on(options.port).context("cannot listen")?;
    for (cue, steps) in scripts {
        let steps: Vec<Step> =
            serde_json::from_value(steps).with_context(|| format!("in the script {cue:?}"))?;
        model.script(&cue, steps);
    }

    let mut home = Home::new();
    for cli in AgentCli::ALL {
        home.install(cli, &model);
    }
    let env: Vec<_> = home.env().iter().map(|(name, value)| format!("{name}={}", value.display())).collect();
    eprintln!("The model is at {}. To run an agent CLI or `muster up` on it:\n", model.url());
    eprintln!("    env -i {} COMMAND\n", env.join(" "));

    let print_requests = async {
        for index in 0.. {
            let request = model.request(index).await;
            println!("{}", json!({"path": request.path, "size": request.size, "body": *request.body}));
        }
    };
    tokio::select! {
        () = print_requests => Ok(()),
        interrupted = tokio::signal::ctrl_c() => Ok(interrupted?),
    }
}
