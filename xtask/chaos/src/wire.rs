//! A connection to the servers that can be cut. Its address stays as servers come and go.

use std::net::{Ipv4Addr, SocketAddr};

use muster_client::Url;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::{JoinHandle, JoinSet};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Whole,
    /// Both ends see their connections close.
    Cut,
    /// What the servers say is lost without a sign, acknowledgements included.
    Deaf,
}

pub struct Wire {
    pub url: Url,
    state: watch::Sender<State>,
    serving: JoinHandle<()>,
}

impl Wire {
    /// Takes the `servers` in turn.
    pub async fn to(servers: watch::Receiver<Vec<SocketAddr>>) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap()).parse().unwrap();
        let (state, mut watching) = watch::channel(State::Whole);
        let serving = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            for turn in 0_usize.. {
                let (near, _) = listener.accept().await.unwrap();
                let servers = servers.borrow();
                if *watching.borrow_and_update() == State::Whole && !servers.is_empty() {
                    connections.spawn(carry(near, servers[turn % servers.len()], watching.clone()));
                }
                while connections.try_join_next().is_some() {}
            }
        });
        Self { url, state, serving }
    }

    pub fn set(&self, state: State) {
        self.state.send_replace(state);
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        self.serving.abort();
    }
}

async fn carry(
    mut near: TcpStream,
    server: SocketAddr,
    state: watch::Receiver<State>,
) -> std::io::Result<()> {
    let mut far = TcpStream::connect(server).await?;
    near.set_nodelay(true)?;
    far.set_nodelay(true)?;
    let ((from_near, to_near), (from_far, to_far)) = (near.split(), far.split());
    tokio::select! {
        biased;
        () = broken(state.clone()) => Ok(()),
        ended = pass(from_near, to_far, || true) => ended,
        ended = pass(from_far, to_near, || *state.borrow() == State::Whole) => ended,
    }
}

/// A connection that has lost bytes cannot go on, so it ends with whatever follows deafness.
async fn broken(mut state: watch::Receiver<State>) {
    let _ = state.changed().await;
    let _ = state.wait_for(|state| *state != State::Deaf).await;
}

async fn pass(
    mut from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    arrives: impl Fn() -> bool,
) -> std::io::Result<()> {
    let mut buffer = vec![0; 16 << 10];
    loop {
        match from.read(&mut buffer).await? {
            0 => return Ok(()),
            count if arrives() => to.write_all(&buffer[..count]).await?,
            _ => {}
        }
    }
}
