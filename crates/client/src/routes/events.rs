use muster_api::*;

use crate::{Client, Result, Socket};

impl Client {
    pub async fn events(&self, query: &EventQuery) -> Result<EventPage> {
        self.get(&[&"events"], query).await
    }

    pub async fn follow_events(&self, query: &EventQuery) -> Result<Socket<LiveFrame>> {
        Socket::open(self, &[&"events", &"stream"], query).await
    }
}
