//! Runs the asynchronous client for a caller that blocks.

use tokio::runtime::{Builder, Handle, Runtime};

/// A runtime without threads of its own: a socket is served only while a caller waits for it.
pub(super) struct Driver(Option<Runtime>);

impl Driver {
    pub fn new() -> std::io::Result<Self> {
        Ok(Self(Some(Builder::new_current_thread().enable_all().build()?)))
    }

    pub fn run<T: Send>(&self, future: impl Future<Output = T> + Send) -> T {
        let runtime = self.0.as_ref().expect("the runtime is only taken on drop");
        if Handle::try_current().is_err() {
            return runtime.block_on(future);
        }
        // Tokio panics if a runtime is entered from within another, so this waits on a thread of its own.
        let joined = std::thread::scope(|scope| scope.spawn(|| runtime.block_on(future)).join());
        joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
