//! Real servers and daemons under SIGKILL and cut links, and an audit of what came through.
//!
//! Nothing here looks inside Muster. What should have arrived is known from two sides: the replies
//! that people were given ([`story`]), and what each agent's process wrote down ([`agent`]).

mod agent;
mod audit;
mod faults;
mod installation;
mod people;
mod report;
mod story;
mod wire;

use std::cell::Cell;
use std::path::PathBuf;
use std::time::Instant;

use futures_util::future::join_all;
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::faults::Saboteur;
use crate::installation::Installation;
use crate::people::People;
pub use crate::report::{Check, Report};
use crate::story::Story;

/// More than the daemons have slots, so that there is always a queue.
const PEOPLE_AT_WORK: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Database {
    Sqlite,
    /// With two servers
    Postgres,
}

pub struct Plan {
    pub binary: PathBuf,
    pub database: Database,
    /// At least this many. Every kind of fault strikes at least once, however few they are.
    pub runs: usize,
    pub seed: u64,
    /// Deletes a daemon's outbox whenever it has been killed.
    pub without_outbox: bool,
}

impl Plan {
    pub async fn carry_out(self) -> Report {
        let began = Instant::now();
        let mut dice = StdRng::seed_from_u64(self.seed);
        let mut installation = Installation::start(&self).await;
        let people = People::settle_in(&installation).await;

        let (begun, ended) = (Cell::new(0), Cell::new(0));
        let work = |mut dice: StdRng| {
            let (people, begun, ended) = (&people, &begun, &ended);
            async move {
                let mut stories = Vec::new();
                // Each story has a run at least.
                while begun.get() < self.runs {
                    begun.set(begun.get() + 1);
                    let story = Story::tell(people, &mut dice).await;
                    begun.set(begun.get() + story.runs.len().saturating_sub(1));
                    ended.set(ended.get() + story.runs.len().max(1));
                    stories.push(story);
                }
                stories
            }
        };
        let work = join_all(Vec::from_iter((0..PEOPLE_AT_WORK).map(|_| work(StdRng::from_rng(&mut dice)))));
        let mut saboteur = Saboteur::new(&mut installation, &people, dice, self.without_outbox);
        let sabotage = async {
            let mut decoys = saboteur.round().await;
            while ended.get() < self.runs {
                decoys.extend(saboteur.round().await);
                eprintln!("{} runs after {} s", ended.get(), began.elapsed().as_secs());
            }
            decoys
        };
        let (stories, decoys) = tokio::join!(work, sabotage);
        let strikes = saboteur.strikes;

        let mut stories: Vec<Story> = stories.into_iter().flatten().collect();
        for mut decoy in decoys {
            decoy.conclude(&people).await;
            stories.push(decoy);
        }
        let findings = audit::of(&installation, &people, &stories).await;
        let runs = stories.into_iter().flat_map(|story| story.runs).collect();
        Report { database: self.database, seed: self.seed, took: began.elapsed(), runs, strikes, findings }
    }
}
