//! Accepting connections, a bounded number of them, and stopping gracefully.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};

use crate::App;
use crate::connections::{Connection, Connections};
use crate::socket::Socket;

const HEADER_BYTES: usize = 64 << 10;
/// For a request's headers, and so for an idle connection.
const HEADER_PATIENCE: Duration = Duration::from_secs(30);
/// For requests in progress at a shutdown. A command may run for 30 s.
const STOP_PATIENCE: Duration = Duration::from_secs(32);
/// Connections that were turned away, and stay open until their clients have read why.
const LINGERING: usize = 32;

const FULL: &str = r#"{"error":{"code":"limit","message":"too many connections are open; try again shortly"}}"#;

pub async fn listen(listener: std::net::TcpListener, router: Router, app: App, capacity: usize) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    let mut connections = Connections::new(capacity);
    let lingering = Arc::new(Semaphore::new(LINGERING));
    // Each connection holds a receiver for as long as it may have a request to finish.
    let unfinished = watch::Sender::new(());
    let mut stop = std::pin::pin!(told_to_stop());
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            stopped = &mut stop => break stopped?,
        };
        let Ok((stream, _)) = accepted.inspect_err(|error| tracing::warn!(%error, "cannot accept a connection")) else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let Some(place) = connections.admit().await else {
            turn_away(stream, &lingering);
            continue;
        };
        let served = serve(stream, Arc::clone(&place.connection), router.clone(), app.clone(), unfinished.subscribe());
        tokio::spawn(async move {
            tokio::select! {
                () = served => {}
                () = place.connection.shed() => tracing::debug!("a waiting connection gave way to a new one"),
            }
            drop(place);
        });
    }
    drop(listener);
    app.stop();
    if tokio::time::timeout(STOP_PATIENCE, unfinished.closed()).await.is_err() {
        tracing::warn!("some requests did not finish in time");
    }
    Ok(())
}

async fn serve(
    stream: TcpStream,
    connection: Arc<Connection>,
    router: Router,
    app: App,
    unfinished: watch::Receiver<()>,
) {
    let mut socket = Socket::new(stream);
    let (router, own) = (TowerToHyperService::new(router), Arc::clone(&connection));
    let service = service_fn(move |mut request: hyper::Request<Incoming>| {
        request.extensions_mut().insert(Arc::clone(&own));
        router.call(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_PATIENCE).max_buf_size(HEADER_BYTES);
    let mut requests = Box::pin(http.serve_connection(TokioIo::new(&mut socket), service));
    let outcome = tokio::select! {
        outcome = &mut requests => outcome,
        () = app.stopping() => {
            requests.as_mut().graceful_shutdown();
            (&mut requests).await
        }
    };
    if let Err(error) = outcome {
        tracing::debug!(%error, "a connection ended badly");
    }
    drop((requests, unfinished));
    connection.set_waiting();
    socket.close().await;
}

fn turn_away(stream: TcpStream, lingering: &Arc<Semaphore>) {
    let head =
        "HTTP/1.1 429 Too Many Requests\r\nContent-Type: application/json\r\nRetry-After: 1\r\nConnection: close";
    let answer = format!("{head}\r\nContent-Length: {}\r\n\r\n{FULL}", FULL.len());
    let Ok(mut stream) = stream.into_std() else { return };
    // A new connection's buffer has room for this. If not, closing it says enough.
    let _ = io::Write::write_all(&mut stream, answer.as_bytes());
    if let Ok(place) = Arc::clone(lingering).try_acquire_owned()
        && let Ok(stream) = TcpStream::from_std(stream)
    {
        tokio::spawn(async move {
            Socket::new(stream).close().await;
            drop(place);
        });
    }
}

#[cfg(unix)]
async fn told_to_stop() -> io::Result<()> {
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        interrupted = tokio::signal::ctrl_c() => interrupted,
    }
}

#[cfg(not(unix))]
async fn told_to_stop() -> io::Result<()> {
    tokio::signal::ctrl_c().await
}
