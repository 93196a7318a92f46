use anyhow::{Context, Result, ensure};
use clap::ArgGroup;
use muster_api::{Issue, IssueQuery, UpdateIssue};

use super::get::details;
use super::{Target, list, parse_reference};
use crate::error::Problem;
use crate::output::JsonByDefault;
use crate::session::Session;

#[derive(clap::Args)]
#[command(group(ArgGroup::new("place").required(true)))]
pub struct Args {
    #[command(flatten)]
    issue: Target,
    /// Put it first
    #[arg(long, group = "place")]
    top: bool,
    /// Put it last
    #[arg(long, group = "place")]
    bottom: bool,
    /// Put it just above this issue
    #[arg(long, value_name = "ISSUE", group = "place", value_parser = parse_reference)]
    before: Option<String>,
    /// Put it just below this issue
    #[arg(long, value_name = "ISSUE", group = "place", value_parser = parse_reference)]
    after: Option<String>,
    #[command(flatten)]
    output: JsonByDefault,
}

pub async fn run(args: Args, session: &Session<'_>) -> Result<()> {
    let client = &session.client;
    let issue = client.issue(&args.issue.key).await?;
    let query = IssueQuery { status: Some(issue.status.clone()), ..IssueQuery::default() };
    let (mut column, _) = list::fetch(client, query).await?;
    column.retain(|other| other.id != issue.id);

    let index = match args.before.as_ref().or(args.after.as_ref()) {
        Some(neighbour) => {
            index_of(&client.issue(neighbour).await?, &issue, &column)? + usize::from(args.after.is_some())
        }
        None if args.top => 0,
        None => column.len(),
    };
    let (position, shifted) = place(&column.iter().map(|other| other.position).collect::<Vec<_>>(), index);
    let move_to = async |issue: &Issue, position| {
        let changes = UpdateIssue { position: Some(position), ..UpdateIssue::default() };
        client.update_issue(&issue.identifier, &changes).await
    };
    // From the bottom up, the column is in order at every step.
    for (other, position) in column[index..].iter().zip(shifted).rev() {
        move_to(other, position).await?;
    }
    let issue = move_to(&issue, position).await?;
    args.output.show(&issue, details(&issue, session)).await
}

fn index_of(neighbour: &Issue, issue: &Issue, column: &[Issue]) -> Result<usize> {
    let (key, other_key, status) = (&issue.identifier, &neighbour.identifier, &neighbour.status);
    ensure!(neighbour.id != issue.id, "{key} cannot be placed next to itself");
    column.iter().position(|other| other.id == neighbour.id).with_context(|| {
        Problem::new(format!("{other_key} is in {status}, while {key} is in {}", issue.status))
            .hint(format!("Move it there first: muster issue status {key} {status}"))
    })
}

/// The position that sorts at `index`. Where its neighbours leave no room, also new positions for as many
/// of the following issues as must make way.
fn place(column: &[f64], index: usize) -> (f64, Vec<f64>) {
    let (above, below) = column.split_at(index);
    let position = match (above.last(), below.first()) {
        (None, None) => 0.0,
        (None, Some(next)) => next - 1.0,
        (Some(&previous), Some(&next))
            if previous < previous.midpoint(next) && previous.midpoint(next) < next =>
        {
            previous.midpoint(next)
        }
        (Some(previous), _) => previous + 1.0,
    };
    let mut last = position;
    let make_way = below.iter().map_while(|&old| {
        (old <= last).then(|| {
            last += 1.0;
            last
        })
    });
    (position, make_way.collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::seeded;

    #[test]
    fn nothing_else_moves_when_there_is_room() {
        assert_eq!(place(&[1.0, 2.0], 1), (1.5, vec![]));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_issue_lands_at_its_index_even_among_ties(
            halves in prop::collection::vec(-4..4_i8, 0..8),
            index: prop::sample::Index,
        ) {
            let mut column: Vec<_> = halves.into_iter().map(|half| f64::from(half) / 2.0).collect();
            column.sort_by(f64::total_cmp);
            let index = index.index(column.len() + 1);
            let (position, shifted) = place(&column, index);
            column[index..][..shifted.len()].copy_from_slice(&shifted);
            prop_assert!(column.is_sorted());
            prop_assert!(column[..index].iter().all(|&above| above < position));
            prop_assert!(column[index..].iter().all(|&below| below > position));
        }
    }
}
