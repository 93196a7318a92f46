//! Checks and reviews, on a branch with a long diff in the large repository.

use serde_json::{Value, json};

use super::Wide;
use super::repository::LINES_PER_FILE;
use crate::connection::{items, text};

impl Wide<'_> {
    pub async fn checks_and_reviews(&self, project: &Value, issue: &str) {
        let (api, path) = (self.api, |rest: &str| format!("/api/issues/{issue}/{rest}"));
        let check = json!({"name": "edited", "command": "grep -q '^edited ' edited/0"});
        api.post(&format!("/api/projects/{}/checks", text(&project["id"])), check).await;
        let has_passed = |proof: &Value| assert_eq!(proof["summary"]["checks"], "passed", "{proof}");
        self.once("Check its branch in a clean clone", async {
            api.post(&path("branch/check"), json!({})).await;
            api.completed(issue, 2).await
        })
        .await;
        self.get("Read its checks, flags and overlaps", &path("proof"), has_passed).await;

        let remark = |line| json!({"path": "edited/0", "line": line, "text": self.words.text(10)});
        let review = json!({"verdict": "changes_requested", "comments": Vec::from_iter((1..=LINES_PER_FILE).map(remark))});
        self.once(&format!("Request {LINES_PER_FILE} changes, until they are made and checked"), async {
            api.post(&path("reviews"), review).await;
            api.completed(issue, 3).await
        })
        .await;
        let approved =
            self.once("Approve it", api.post(&path("reviews"), json!({"verdict": "approved"}))).await;
        assert_eq!(approved["warnings"], json!([]));
        let proof = api.get(&path("proof")).await;
        has_passed(&proof);
        assert_eq!((items(&proof["reviews"]).len(), &proof["summary"]["verdict"]), (2, &json!("approved")));
    }
}
