//! Counts queries for whoever caused them. A thread does one caller's work at a time.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use diesel::connection::{InstrumentationEvent, set_default_instrumentation};

use crate::Result;

thread_local! {
    static QUERIES: Cell<u64> = const { Cell::new(0) };
}

/// Covers every connection that is opened from now on.
pub(super) fn instrument_connections() -> Result<()> {
    fn observe(event: InstrumentationEvent<'_>) {
        if let InstrumentationEvent::StartQuery { .. } = event {
            QUERIES.set(QUERIES.get() + 1);
        }
    }
    Ok(set_default_instrumentation(|| Some(Box::new(observe)))?)
}

/// A number of queries. Its clones share it.
#[derive(Clone, Default)]
pub struct Tally(Arc<AtomicU64>);

impl Tally {
    /// Adds the queries that this thread makes until the result is dropped.
    pub fn counting(self) -> impl Drop {
        Counting { tally: self, before: QUERIES.get() }
    }

    pub fn queries(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

struct Counting {
    tally: Tally,
    before: u64,
}

impl Drop for Counting {
    fn drop(&mut self) {
        self.tally.0.fetch_add(QUERIES.get() - self.before, Ordering::Relaxed);
    }
}
