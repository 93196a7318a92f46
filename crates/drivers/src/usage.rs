use muster_api::{ModelUsage, Tokens};

use crate::Event;

/// What one turn has spent, by model.
pub struct Tally<'a> {
    provider: &'a str,
    rows: Vec<ModelUsage>,
}

impl<'a> Tally<'a> {
    pub fn new(provider: &'a str) -> Self {
        Self { provider, rows: Vec::new() }
    }

    pub fn add(&mut self, model: &str, tokens: Tokens, cost_usd_ticks: Option<i64>) {
        match self.rows.iter_mut().find(|row| row.model == model) {
            Some(row) => row.tokens += tokens,
            None if tokens.total() == 0 => {}
            None => self.rows.push(ModelUsage {
                provider: self.provider.to_owned(),
                model: model.to_owned(),
                tokens,
                cost_usd_ticks,
            }),
        }
    }

    pub fn event(&self) -> Option<Event> {
        (!self.rows.is_empty()).then(|| Event::Usage(self.rows.clone()))
    }
}
