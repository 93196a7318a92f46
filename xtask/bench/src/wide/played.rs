//! A daemon that the benchmark plays over the real link, so that the server can hold more runs than
//! this computer could carry out.

use std::collections::VecDeque;

use futures_util::{StreamExt, stream};
use muster_api::daemon::{
    FromDaemon, HEARTBEAT, Join, Lease, Offer, PROTOCOL, Report, RuntimeOffer, ToDaemon,
};
use muster_api::{CreateToken, DaemonId, RuntimeId, Secret};
use muster_testkit::{Client, DEADLINE, Socket};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::{Instant, interval_at, timeout};

use crate::corpus::CLIENTS;

pub struct Played {
    pub runtime: RuntimeId,
    outgoing: UnboundedSender<FromDaemon>,
    incoming: UnboundedReceiver<ToDaemon>,
    /// Those that have come and not been taken.
    orders: VecDeque<Lease>,
}

impl Played {
    pub async fn join_many(client: &Client, count: usize, slots: usize) -> Vec<Self> {
        let token = CreateToken { name: "Played".into(), expires_in_days: None };
        let token = client.create_reusable_join_token(&token).await.unwrap().token;
        let join = |number| Self::join(client, &token, format!("played-{number}"), slots);
        stream::iter(0..count).map(join).buffered(CLIENTS).collect().await
    }

    async fn join(client: &Client, token: &Secret, device_name: String, slots: usize) -> Self {
        let join =
            Join { token: token.clone(), daemon_id: DaemonId::random(), device_name: device_name.clone() };
        let credential = client.join(&join).await.unwrap().credential;
        let mut socket = client.clone().with_token(credential).link().await.unwrap();
        let runtime = RuntimeOffer {
            key: "played".into(),
            provider: "claude".into(),
            name: "Played".into(),
            ..Default::default()
        };
        let offer = Offer {
            device_name,
            device_info: String::new(),
            daemon_version: String::new(),
            max_concurrent: slots.try_into().unwrap(),
            runtimes: vec![runtime],
            unaccepted_profiles: Vec::new(),
            hold: None,
        };
        socket.send(&FromDaemon::Hello { protocol: PROTOCOL, offer, held: Vec::new() }).await.unwrap();
        let Some(ToDaemon::Welcome { runtimes }) = socket.next().await.unwrap() else { panic!("no welcome") };
        let ((outgoing, to_send), (received, incoming)) = (unbounded_channel(), unbounded_channel());
        tokio::spawn(keep(socket, to_send, received));
        Self { runtime: runtimes[0], outgoing, incoming, orders: VecDeque::new() }
    }

    pub async fn order(&mut self) -> Lease {
        loop {
            match self.orders.pop_front() {
                Some(lease) => return lease,
                None => drop(self.receive().await),
            }
        }
    }

    /// Returns once they are stored.
    pub async fn report(&mut self, reports: Vec<Report>) {
        self.outgoing.send(FromDaemon::Reports(reports)).unwrap();
        while !matches!(self.receive().await, ToDaemon::Ack) {}
    }

    /// The server claims after it has answered, and acknowledges an empty report after that.
    pub async fn heartbeat(&mut self) {
        self.outgoing.send(FromDaemon::Heartbeat).unwrap();
        self.report(Vec::new()).await;
    }

    async fn receive(&mut self) -> ToDaemon {
        let message =
            timeout(DEADLINE, self.incoming.recv()).await.expect("a message").expect("an open link");
        match &message {
            ToDaemon::Start(order) => self.orders.push_back(order.lease),
            ToDaemon::Cancel(lease) => panic!("{lease:?} was taken back"),
            _ => {}
        }
        message
    }
}

/// Passes messages on, and beats as a daemon does, until either side has gone.
async fn keep(
    mut socket: Socket<ToDaemon, FromDaemon>,
    mut outgoing: UnboundedReceiver<FromDaemon>,
    incoming: UnboundedSender<ToDaemon>,
) -> Option<()> {
    let mut beats = interval_at(Instant::now() + HEARTBEAT, HEARTBEAT);
    loop {
        let message = tokio::select! {
            message = outgoing.recv() => message?,
            _ = beats.tick() => FromDaemon::Heartbeat,
            message = socket.next() => {
                incoming.send(message.ok()??).ok()?;
                continue;
            }
        };
        socket.send(&message).await.ok()?;
    }
}
