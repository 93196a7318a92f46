//! GitHub.com, its regional clouds and Enterprise Server.

use muster_api::Mergeability;
use muster_api::hosting::{Remark, Snapshot, TroubleKind};
use serde::Deserialize;

use super::pulls::{self, Said};
use super::rest::Rest;
use super::{Result, Signed, User, github_checks};

pub fn root(url: &str) -> String {
    match url.strip_prefix("https://") {
        Some(host) if host == "github.com" || host.ends_with(".ghe.com") => format!("https://api.{host}"),
        _ => format!("{url}/api/v3"),
    }
}

pub async fn read(rest: &Rest, number: &str) -> Result<Option<Signed<Snapshot>>> {
    let Some(pull) = pulls::get(rest, number).await? else { return Ok(None) };
    let mergeability = match (pull.mergeable, pull.mergeable_state.as_str()) {
        (None, _) => Mergeability::Unknown,
        (Some(false), _) => Mergeability::Conflicting,
        (Some(true), "blocked" | "behind" | "draft") => Mergeability::Blocked,
        (Some(true), _) => Mergeability::Mergeable,
    };
    let mut jobs = github_checks::jobs(rest, &pull.head.sha).await?;
    jobs.extend(pulls::statuses(rest, &pull.head.sha).await?);
    Ok(Some(pull.snapshot(mergeability, jobs)))
}

pub async fn remarks(rest: &Rest, number: &str) -> Result<Vec<Signed<Remark>>> {
    let reviews: Vec<Said> = rest.all(&["pulls", number, "reviews"], &[]).await?;
    let mut on_lines: Vec<Said> = rest.all(&["pulls", number, "comments"], &[]).await?;
    // The review may have been begun since the list of them was read.
    on_lines.retain(|comment| {
        comment
            .pull_request_review_id
            .is_none_or(|id| reviews.iter().any(|it| it.id == id && !it.is_unsent()))
    });
    let mut remarks = pulls::conversation(rest, number).await?;
    remarks
        .extend(reviews.into_iter().filter(Said::asks_for_something).map(|review| review.remark("review")));
    remarks.extend(on_lines.into_iter().map(|comment| comment.remark("line")));
    Ok(remarks)
}

pub async fn may_write(rest: &Rest, user: &User) -> Result<bool> {
    #[derive(Deserialize)]
    struct Rights {
        permission: String,
    }
    match rest.get::<Rights>(&["collaborators", &user.name(), "permission"], &[]).await {
        Ok(rights) => Ok(matches!(rights.permission.as_str(), "admin" | "write")),
        Err(trouble) if trouble.kind == TroubleKind::NotFound => Ok(false),
        // An account that may only read is not told, and has to go by whether they belong.
        Err(trouble) if trouble.kind == TroubleKind::Forbidden => {
            Ok(matches!(user.association.as_str(), "OWNER" | "MEMBER" | "COLLABORATOR"))
        }
        Err(trouble) => Err(trouble),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_edition_has_its_api_in_its_own_place() {
        let roots =
            ["https://github.com", "https://acme.ghe.com", "https://git.example.com"].map(super::root);
        assert_eq!(
            roots,
            ["https://api.github.com", "https://api.acme.ghe.com", "https://git.example.com/api/v3"]
        );
    }
}
