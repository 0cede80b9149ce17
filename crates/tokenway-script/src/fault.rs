//! What can go wrong with code: a [`Problem`] when it is loaded, a [`Fault`] when it is run.

/// A mistake found in code without running it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// Bytes into the source.
    pub offset: usize,
    pub code: &'static str,
    pub message: String,
}

/// Why a run did not finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Failed(String),
    #[error("{0}")]
    Limit(String),
    /// The script called `raise` with this code.
    #[error("the error `{0}` was raised")]
    Raised(String),
}
