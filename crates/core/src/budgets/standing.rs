//! Which budgets a run is under, and how much of each is spent.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet, hash_map};

use diesel::prelude::*;
use muster_api::{AgentId, BudgetId, BudgetScope, BudgetState, IssueId, Timestamp};

use super::{BudgetRow, all, allowance, key};
use crate::ledger::{self, Amount, Entry};
use crate::store::schema;
use crate::{Actor, Db, Result, agents};

/// A run, or as much as is known of one.
#[derive(Default)]
pub(super) struct Spender {
    pub agent: Option<AgentId>,
    pub issue: Option<IssueId>,
    /// What the run itself has spent.
    pub own: Option<Amount>,
}

impl From<&Entry> for Spender {
    fn from(entry: &Entry) -> Self {
        Self { agent: Some(entry.agent_id), issue: entry.issue_id, own: Some(entry.amount()) }
    }
}

pub(super) struct Standing<'a> {
    pub budget: &'a BudgetRow,
    pub spent: Amount,
}

impl Standing<'_> {
    pub fn state(&self) -> BudgetState {
        allowance::state(*self.budget.limits, self.spent)
    }

    /// Such as `Builder's budget for this month`.
    pub fn name(&self, db: &mut Db, actor: &Actor, spender: &Spender) -> Result<String> {
        let owner = match (self.budget.scope, spender.agent, spender.issue) {
            (BudgetScope::Agent, Some(agent), _) => agents::load(db, actor, agent)?.name,
            (BudgetScope::Issue, _, Some(issue)) => key(db, actor, issue)?,
            (scope, ..) => format!("The {scope}"),
        };
        let period = self.budget.period.map(|period| format!(" for the {period}")).unwrap_or_default();
        Ok(format!("{owner}'s budget{period}"))
    }

    pub fn sentence(&self, db: &mut Db, actor: &Actor, spender: &Spender) -> Result<String> {
        let state = if self.state() == BudgetState::Exhausted { "used up" } else { "nearly used up" };
        let amounts = allowance::describe(*self.budget.limits, self.spent);
        Ok(format!("{} is {state}: {amounts}", self.name(db, actor, spender)?))
    }
}

/// A workspace's budgets.
pub(super) struct Accounts {
    pub budgets: Vec<BudgetRow>,
    pub now: Timestamp,
    actor: Actor,
    /// What is spent in the period of each budget that has been asked about.
    periods: RefCell<HashMap<BudgetId, Amount>>,
}

impl Accounts {
    pub fn load(db: &mut Db, actor: &Actor, now: Timestamp) -> Result<Self> {
        Ok(Self { budgets: all(db, actor)?, now, actor: actor.clone(), periods: RefCell::default() })
    }

    /// Every budget that binds the run.
    pub fn of(&self, db: &mut Db, spender: &Spender) -> Result<Vec<Standing<'_>>> {
        let covers = |budget: &&BudgetRow| {
            budget.agent_id.is_none_or(|agent| spender.agent == Some(agent))
                && budget.issue_id.is_none_or(|issue| spender.issue == Some(issue))
        };
        let is_particular = |budget: &BudgetRow| budget.agent_id.is_some() || budget.issue_id.is_some();
        let covering: Vec<_> = self.budgets.iter().filter(covers).collect();
        let mut standings = Vec::new();
        for &budget in &covering {
            let is_replaced = !is_particular(budget)
                && covering.iter().any(|other| other.scope == budget.scope && is_particular(other));
            if !is_replaced {
                standings.extend(self.spent(db, budget, spender)?.map(|spent| Standing { budget, spent }));
            }
        }
        Ok(standings)
    }

    /// The one to name, if any is used up: the widest, as raising another would not help.
    pub fn exhausted(&self, db: &mut Db, spender: &Spender) -> Result<Option<Standing<'_>>> {
        let used_up = self.of(db, spender)?.into_iter().filter(|it| it.state() == BudgetState::Exhausted);
        Ok(used_up
            .max_by_key(|standing| (standing.budget.scope as u8, standing.budget.period.map(|it| it as u8))))
    }

    /// `None` if the budget is for each run or each issue, and `spender` does not say which.
    pub fn spent(&self, db: &mut Db, budget: &BudgetRow, spender: &Spender) -> Result<Option<Amount>> {
        Ok(match (budget.period, budget.scope, spender.issue) {
            (Some(period), ..) => Some(match self.periods.borrow_mut().entry(budget.id) {
                hash_map::Entry::Occupied(known) => *known.get(),
                hash_map::Entry::Vacant(new) => {
                    let (start, _) = ledger::utc_period(period, self.now)?;
                    *new.insert(ledger::spent_since(db, &self.actor, budget.agent_id, start)?)
                }
            }),
            (None, BudgetScope::Run, _) => spender.own,
            (None, _, Some(issue)) => Some(ledger::of_issue(db, issue)?.iter().map(Entry::amount).sum()),
            (None, _, None) => None,
        })
    }
}

/// For the gate: which queued runs a used-up budget holds, and why.
#[derive(Default)]
pub(crate) struct Holds(HashMap<(AgentId, Option<IssueId>), String>);

impl Holds {
    pub fn load(db: &mut Db, actor: &Actor, queued: &[(AgentId, Option<IssueId>)]) -> Result<Self> {
        let accounts = Accounts::load(db, actor, Timestamp::now())?;
        if accounts.budgets.iter().all(|budget| budget.scope == BudgetScope::Run) {
            return Ok(Self::default());
        }
        let issues =
            schema::ledger::issue_id.eq_any(Vec::from_iter(queued.iter().filter_map(|(_, issue)| *issue)));
        let has_spent = schema::ledger::table.filter(issues).select(schema::ledger::issue_id);
        let has_spent = HashSet::<Option<IssueId>>::from_iter(has_spent.load::<Option<IssueId>>(db)?);
        // A long queue is mostly of issues that have spent nothing, and one answer serves them all.
        let particular = queued.iter().copied().filter(|(_, issue)| has_spent.contains(issue));
        let queued: HashSet<_> = queued.iter().map(|(agent, _)| (*agent, None)).chain(particular).collect();
        let mut holds = HashMap::new();
        for (agent, issue) in queued {
            let spender = Spender { agent: Some(agent), issue, own: None };
            if let Some(standing) = accounts.exhausted(db, &spender)? {
                holds.insert((agent, issue), standing.sentence(db, actor, &spender)?);
            }
        }
        Ok(Self(holds))
    }

    pub fn on(&self, agent: AgentId, issue: Option<IssueId>) -> Option<&str> {
        self.0.get(&(agent, issue)).or_else(|| self.0.get(&(agent, None))).map(String::as_str)
    }
}
