//! Ports.

use std::net::SocketAddr;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};

use crate::ServerError;
use crate::server::Stop;
use crate::storage::Backend;

/// The pause after a failed `accept`, such as when file descriptors run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

pub(crate) async fn listen(address: SocketAddr) -> Result<(TcpListener, SocketAddr), ServerError> {
    let cannot_listen = |cause| ServerError::Listen { address, cause };
    let listener = TcpListener::bind(address).await.map_err(cannot_listen)?;
    let bound = listener.local_addr().map_err(cannot_listen)?;
    Ok((listener, bound))
}

/// With a data folder, port 0 means the port of the last start, so that clients reconnect. `note` is where it is kept.
pub(crate) async fn listen_as_before(
    address: SocketAddr,
    backend: &Backend,
    note: &str,
) -> Result<(TcpListener, SocketAddr), ServerError> {
    let Backend::Disk(disk, _) = backend else { return listen(address).await };
    let earlier = disk.note(note).and_then(|port| port.parse().ok()).filter(|_| address.port() == 0);
    let (listener, bound) = match listen(SocketAddr::new(address.ip(), earlier.unwrap_or(address.port()))).await {
        Err(taken) if earlier.is_some() => {
            tracing::warn!(logger = "server", "{taken}; this cluster moves to another port");
            listen(address).await?
        }
        listening => listening?,
    };
    disk.set_note(note, &bound.port().to_string());
    Ok((listener, bound))
}

pub(crate) async fn accept<F: Future<Output = ()> + Send + 'static>(
    listener: TcpListener,
    mut stop: Stop,
    serve: impl Fn(TcpStream) -> F,
) {
    loop {
        tokio::select! {
            () = stop.asked() => return,
            accepted = listener.accept() => match accepted {
                Ok((socket, _)) => drop(tokio::spawn(serve(socket))),
                Err(error) => {
                    tracing::warn!(logger = "server", "cannot accept a connection: {error}");
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            },
        }
    }
}
