//! The answers to commands that had a request id. Every write that a command makes can carry one.

use tokenway_script::Timestamp;

use super::Written;
use crate::errors::Result;

#[derive(Clone)]
pub(crate) struct Receipt {
    /// The digest of the caller and their request id.
    pub request: String,
    pub at: Timestamp,
    /// The digest of the command.
    pub fingerprint: String,
    pub answer: String,
}

pub(crate) trait ReceiptStore {
    fn receipt(&self, request: &str) -> Result<Option<Receipt>>;

    /// Stores a receipt with nothing else.
    fn add_receipt(&self, receipt: Receipt) -> Result<Written>;

    fn amend_receipt(&self, request: &str, answer: String) -> Result<()>;
}
