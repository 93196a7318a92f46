//! The manual order. A move halves a gap, so crowded neighbours are spread out before floats run out.

use diesel::prelude::*;
use muster_api::{Action, IssueId, SubjectType, UpdateIssue};

use super::filter::Filter;
use super::{IssueRow, load};
use crate::events::Change;
use crate::store::schema::issues;
use crate::{Actor, Error, Result, Tx, input};

/// The gap that is left at either end. New issues are a whole step apart, and so still go on top.
const END_GAP: f64 = 1.0 / 1024.0;

#[derive(Debug, Clone, Copy)]
pub(super) enum Placement {
    At(f64),
    Beside(IssueId, Side),
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Side {
    Before,
    After,
}

impl Placement {
    pub fn of(changes: &UpdateIssue) -> Result<Option<Self>> {
        match (changes.position, changes.move_before, changes.move_after) {
            (None, None, None) => Ok(None),
            (Some(position), None, None) => {
                Ok(Some(Self::At(input::within("position", position, -1e15..=1e15)?)))
            }
            (None, Some(other), None) => Ok(Some(Self::Beside(other, Side::Before))),
            (None, None, Some(other)) => Ok(Some(Self::Beside(other, Side::After))),
            _ => Err(Error::invalid("give only one of position, move_before and move_after")),
        }
    }
}

/// The position for `issue`, with room on both sides of it for a client to halve.
pub(super) fn find(tx: &mut Tx, actor: &Actor, issue: &IssueRow, placement: Placement) -> Result<f64> {
    let position = match placement {
        Placement::At(position) => position,
        Placement::Beside(other, _) if other == issue.id => issue.position,
        Placement::Beside(other, side) => {
            let other = load(tx.db, actor, other).map_err(|error| error.in_field(side.field()))?;
            let gap = make_room(tx, actor, issue, (other.position, other.number), side)?;
            other.position + side.sign() * gap / 2.0
        }
    };
    for side in [Side::Before, Side::After] {
        make_room(tx, actor, issue, (position, issue.number), side)?;
    }
    Ok(position)
}

/// Spreads out what crowds a place from one side, keeping the order. Returns the gap there.
fn make_room(
    tx: &mut Tx,
    actor: &Actor,
    moving: &IssueRow,
    (at, number): (f64, i64),
    side: Side,
) -> Result<f64> {
    let everything = Filter::everything(actor);
    let mut reach = 1;
    loop {
        let others = everything.rows().filter(issues::number.ne(moving.number));
        let nearest_first = match side {
            Side::Before => others
                .filter(issues::position.le(at).and(issues::position.lt(at).or(issues::number.lt(number))))
                .order((issues::position.desc(), issues::number.desc())),
            Side::After => others
                .filter(issues::position.ge(at).and(issues::position.gt(at).or(issues::number.gt(number))))
                .order((issues::position, issues::number)),
        };
        let near: Vec<(IssueId, f64)> =
            nearest_first.select((issues::id, issues::position)).limit(reach as i64).load(tx.db)?;
        let (crowd, gap) = match near.get(reach - 1) {
            Some((_, last)) => (&near[..reach - 1], (last - at).abs() / reach as f64),
            None => (&near[..], least_gap(at, reach).max(END_GAP)),
        };
        if gap >= least_gap(at, reach) {
            for ((id, _), steps) in crowd.iter().zip(1..) {
                let position = at + side.sign() * gap * f64::from(steps);
                diesel::update(issues::table.find(id)).set(issues::position.eq(position)).execute(tx.db)?;
                Change::new(SubjectType::Issue, *id, Action::Updated).record(tx, actor)?;
            }
            return Ok(gap);
        }
        reach *= 2;
    }
}

/// A wider stretch must end up sparser, so that the large rewrites are the rare ones.
fn least_gap(at: f64, reach: usize) -> f64 {
    let tightest = f64::max(1e-9, at.abs() * 64.0 * f64::EPSILON);
    tightest * (reach as f64).powf(1.5).min(1e6)
}

impl Side {
    fn sign(self) -> f64 {
        match self {
            Self::Before => -1.0,
            Self::After => 1.0,
        }
    }

    fn field(self) -> &'static str {
        match self {
            Self::Before => "move_before",
            Self::After => "move_after",
        }
    }
}
