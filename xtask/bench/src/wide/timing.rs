//! Taking a row. Only the call is timed; its reply is parsed and checked afterwards.

use std::process::Command;
use std::time::{Duration, Instant};

use hyper::Method;
use serde_json::Value;

use super::Wide;
use crate::connection::parse;
use crate::report::{Row, Unit, median, milliseconds};

pub const SAMPLES: usize = 7;

impl Wide<'_> {
    pub fn record(&self, name: &str, took: Duration) {
        self.rows.borrow_mut().push(Row::unrivalled(name, milliseconds(took), Unit::Milliseconds));
    }

    pub fn record_figure(&self, name: &str, figure: f64, unit: Unit) {
        self.rows.borrow_mut().push(Row::unrivalled(name, figure, unit));
    }

    /// The first sample is shown too, as it may be the only one that meets cold data.
    pub fn record_samples(&self, name: &str, samples: Vec<Duration>) {
        let times: Vec<_> = samples.into_iter().map(milliseconds).collect();
        let note = format!("first: {:.1} ms", times[0]);
        self.rows.borrow_mut().push(Row::unrivalled(name, median(times), Unit::Milliseconds).noting(note));
    }

    pub async fn once<T>(&self, name: &str, work: impl Future<Output = T>) -> T {
        let (took, outcome) = timed(work).await;
        self.record(name, took);
        outcome
    }

    /// `work` and `check` are given the number of the sample.
    pub async fn sample<T>(&self, name: &str, work: impl AsyncFn(usize) -> T, check: impl Fn(usize, T)) {
        let mut samples = Vec::new();
        for number in 0..SAMPLES {
            let (took, outcome) = timed(work(number)).await;
            check(number, outcome);
            samples.push(took);
        }
        self.record_samples(name, samples);
    }

    pub async fn get(&self, name: &str, path: &str, check: impl Fn(&Value)) {
        let get = async |_| self.api.send(Method::GET, path, None).await;
        self.sample(name, get, |_, reply| check(&parse(&reply))).await;
    }

    /// Runs `muster` with `arguments`, which are separated by spaces, and `--output json`.
    pub async fn cli(&self, name: &str, arguments: &str, check: impl Fn(&Value)) {
        let arguments: Vec<_> = arguments.split(' ').chain(["--output", "json"]).collect();
        let run = async |_| printed_by(self.computer.command(&arguments)).await;
        self.sample(&format!("CLI: {name}"), run, |_, printed| check(&parse(printed.as_bytes()))).await;
    }

    /// Runs `muster` once, and gives what it printed.
    pub async fn cli_once(&self, name: &str, arguments: &[&str]) -> String {
        self.once(&format!("CLI: {name}"), printed_by(self.computer.command(arguments))).await
    }
}

pub async fn timed<T>(work: impl Future<Output = T>) -> (Duration, T) {
    let started = Instant::now();
    let outcome = work.await;
    (started.elapsed(), outcome)
}

/// It must succeed, and has no deadline: a large backup may take minutes.
pub async fn printed_by(mut command: Command) -> String {
    tokio::task::spawn_blocking(move || muster_testkit::stdout_of(&mut command)).await.unwrap().unwrap()
}
