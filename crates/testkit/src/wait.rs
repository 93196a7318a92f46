use std::time::Duration;

/// Long enough that only a hang reaches it, however busy the machine is.
pub const DEADLINE: Duration = Duration::from_secs(120);

/// Asks `probe` until it has an answer.
///
/// # Panics
/// At the [`DEADLINE`], saying that it was waiting for `what`.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let answer = async {
        let mut pause = Duration::from_millis(2);
        loop {
            if let Some(answer) = probe().await {
                return answer;
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(100));
        }
    };
    tokio::time::timeout(DEADLINE, answer).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}
