//! The prices that estimate a cost where a CLI reports none. An estimate is made when usage is
//! reported, so a change of price leaves the past alone unless it is asked not to.

mod built_in;
mod table;

use std::collections::HashSet;
use std::time::Duration;

use diesel::prelude::*;
use muster_api::{Action, CostSource, ModelUsage, Price, Rates, SetPrice, SubjectType, Timestamp};

pub(crate) use self::table::Table;
use crate::events::Change;
use crate::ledger::{self, Cursor};
use crate::store::Json;
use crate::store::schema::prices;
use crate::{Actor, Db, Error, Result, Tx, budgets, input};

const PER_WORKSPACE: usize = 500;
const MODEL_CHARS: usize = 200;
const HIGHEST_RATE: f64 = 100_000.0;
/// How many runs one command looks at.
const CHUNK: i64 = 500;

pub fn list(db: &mut Db, actor: &Actor) -> Result<Vec<Price>> {
    Ok(table(db, actor)?.0)
}

/// Past runs get the price from [`Repricing::step`].
pub fn set(tx: &mut Tx, actor: &Actor, new: SetPrice) -> Result<(Price, Repricing)> {
    actor.require_admin("change prices")?;
    let model = input::line("model", &new.model, MODEL_CHARS)?.to_lowercase();
    if model.trim_end_matches('*').contains('*') || model.ends_with("**") {
        return Err(Error::invalid("model may have one *, at its end"));
    }
    let rate = |field, rate| input::within(field, rate, 0.0..=HIGHEST_RATE).map(table::rounded);
    let rates = Rates {
        input: rate("input", new.input)?,
        output: rate("output", new.output)?,
        cache_read: rate("cache_read", new.cache_read.unwrap_or(new.input))?,
        cache_write: rate("cache_write", new.cache_write.unwrap_or(new.input))?,
    };
    diesel::delete(prices::table.find((actor.workspace(), &model))).execute(tx.db)?;
    input::at_most("prices", own(tx.db, actor)?.len() + 1, PER_WORKSPACE)?;
    diesel::insert_into(prices::table)
        .values((
            prices::workspace_id.eq(actor.workspace()),
            prices::model.eq(&model),
            prices::rates.eq(Json::new(rates)),
        ))
        .execute(tx.db)?;
    change(actor, Action::Updated, &model).with("rates", rates).record(tx, actor)?;
    let cursor = Cursor::between(jiff::Timestamp::UNIX_EPOCH.into(), tx.now + Duration::from_secs(60));
    let repricing = Repricing { model: model.clone(), estimates_too: new.reprice, cursor };
    Ok((Price { model, rates, built_in: false }, repricing))
}

/// Estimates that were made with it stay.
pub fn delete(tx: &mut Tx, actor: &Actor, model: &str) -> Result<()> {
    actor.require_admin("change prices")?;
    let model = input::line("model", model, MODEL_CHARS)?.to_lowercase();
    if diesel::delete(prices::table.find((actor.workspace(), &model))).execute(tx.db)? == 0 {
        return Err(Error::not_found(format_args!("a price of this workspace for {model}"))
            .hint("A built-in price can be replaced with `muster usage price set`, and not removed."));
    }
    change(actor, Action::Deleted, &model).record(tx, actor).map(drop)
}

pub(crate) fn table(db: &mut Db, actor: &Actor) -> Result<Table> {
    own(db, actor).map(Table::new)
}

fn own(db: &mut Db, actor: &Actor) -> Result<Vec<(String, Rates)>> {
    let rows = prices::table.filter(prices::workspace_id.eq(actor.workspace()));
    let mut rows: Vec<(String, Json<Rates>)> = rows.select((prices::model, prices::rates)).load(db)?;
    rows.sort_by(|one, other| one.0.cmp(&other.0));
    Ok(rows.into_iter().map(|(model, rates)| (model, rates.into_inner())).collect())
}

fn change(actor: &Actor, action: Action, model: &str) -> Change {
    Change::new(SubjectType::Price, actor.workspace(), action).with("model", model)
}

/// Applies a new price to the runs that are already in the ledger.
pub struct Repricing {
    model: String,
    estimates_too: bool,
    cursor: Cursor,
}

impl Repricing {
    /// Does some of the runs. `None` once none is left.
    pub fn step(mut self, tx: &mut Tx, actor: &Actor) -> Result<Option<Self>> {
        let entries = self.cursor.next(tx.db, actor, CHUNK)?;
        if entries.is_empty() {
            change(actor, Action::Updated, &self.model).record(tx, actor)?;
            return budgets::enforce(tx, actor).map(|()| None);
        }
        let (table, mut issues) = (table(tx.db, actor)?, HashSet::new());
        let is_wanted = |usage: &&mut ModelUsage| {
            (self.estimates_too || usage.cost_source == CostSource::Unknown)
                && table.find(&usage.model).is_some_and(|price| price.model == self.model)
        };
        for mut entry in entries {
            let mut models = entry.models.to_vec();
            models.iter_mut().filter(is_wanted).for_each(|usage| table.estimate(usage));
            if models != *entry.models {
                let began_at: Timestamp = entry.began_at;
                entry.amend(tx, began_at, |entry| entry.models = Json::new(models))?;
                issues.extend(entry.issue_id);
            }
        }
        for issue in issues {
            if let Some((before, after)) = ledger::costed(tx.db, actor, issue)? {
                crate::issues::save_quietly(tx, actor, &before, &after)?;
            }
        }
        Ok(Some(self))
    }
}
