//! A socket that gives up on a client that does not read, and closes without losing its last answer.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Sleep, sleep, timeout};

/// How long a client may take nothing of an answer.
const WRITE_PATIENCE: Duration = Duration::from_secs(15);
/// The bounds on discarding what a client still sends: in all, between two reads, and in bytes.
const LINGER_TIME: Duration = Duration::from_secs(30);
const LINGER_SILENCE: Duration = Duration::from_secs(5);
const LINGER_BYTES: usize = 256 << 20;

pub struct Socket {
    stream: TcpStream,
    /// Runs while a write makes no progress.
    stall: Option<Pin<Box<Sleep>>>,
}

impl Socket {
    pub fn new(stream: TcpStream) -> Self {
        // Without it answers are only slower.
        let _ = stream.set_nodelay(true);
        Self { stream, stall: None }
    }

    /// Closing with input unread resets the connection, and a client that is still sending its body would get that in
    /// place of the refusal. So this discards input until the client has closed its side.
    pub async fn close(mut self) {
        if self.stall.is_some() {
            // Also frees what the system has buffered for it.
            let _ = self.stream.set_zero_linger();
            return;
        }
        let _ = std::future::poll_fn(|context| Pin::new(&mut self.stream).poll_shutdown(context)).await;
        let _ = timeout(LINGER_TIME, self.discard_input()).await;
    }

    async fn discard_input(&mut self) -> io::Result<()> {
        let mut buffer = vec![0; 16 << 10];
        let mut discarded = 0;
        while discarded < LINGER_BYTES {
            let mut input = ReadBuf::new(&mut buffer);
            let read = std::future::poll_fn(|context| Pin::new(&mut self.stream).poll_read(context, &mut input));
            timeout(LINGER_SILENCE, read).await??;
            if input.filled().is_empty() {
                break;
            }
            discarded += input.filled().len();
        }
        Ok(())
    }
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(context, slices);
        if written.is_ready() {
            self.stall = None;
            return written;
        }
        ready!(self.stall.get_or_insert_with(|| Box::pin(sleep(WRITE_PATIENCE))).as_mut().poll(context));
        Poll::Ready(Err(io::Error::new(io::ErrorKind::TimedOut, "the client does not read")))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
