//! Accepting connections, a bounded number of them, and stopping gracefully.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

use crate::App;

/// Below the usual 1,024 open files, with room for the database's.
const CONNECTIONS: usize = 800;
const HEADER_BYTES: usize = 64 << 10;
/// For a request's headers, and so for an idle connection.
const HEADER_PATIENCE: Duration = Duration::from_secs(30);
/// For requests in progress at a shutdown. A command may run for 30 s.
const STOP_PATIENCE: Duration = Duration::from_secs(35);

const FULL: &str = r#"{"error":{"code":"limit","message":"too many connections are open; try again shortly"}}"#;

pub async fn listen(listener: std::net::TcpListener, router: Router, app: App) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let (listener, room, open) =
        (TcpListener::from_std(listener)?, Arc::new(Semaphore::new(CONNECTIONS)), GracefulShutdown::new());
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_PATIENCE).max_buf_size(HEADER_BYTES);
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
        let Ok(place) = Arc::clone(&room).try_acquire_owned() else {
            turn_away(stream);
            continue;
        };
        // Without it answers are only slower.
        let _ = stream.set_nodelay(true);
        let connection =
            open.watch(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone())));
        tokio::spawn(async move {
            if let Err(error) = connection.await {
                tracing::debug!(%error, "a connection ended badly");
            }
            drop(place);
        });
    }
    drop(listener);
    app.stop();
    if tokio::time::timeout(STOP_PATIENCE, open.shutdown()).await.is_err() {
        tracing::warn!("some requests did not finish in time");
    }
    Ok(())
}

fn turn_away(stream: TcpStream) {
    let head =
        "HTTP/1.1 429 Too Many Requests\r\nContent-Type: application/json\r\nRetry-After: 1\r\nConnection: close";
    let answer = format!("{head}\r\nContent-Length: {}\r\n\r\n{FULL}", FULL.len());
    // A new connection's buffer has room for this. If not, closing it says enough.
    let _ = stream.into_std().and_then(|mut stream| io::Write::write_all(&mut stream, answer.as_bytes()));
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
