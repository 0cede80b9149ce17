//! In memory: receipts.

use std::collections::{BTreeSet, HashMap};

use tokenway_core::InstanceId;
use tokenway_script::Timestamp;

use super::Memory;
use crate::errors::Result;
use crate::store::{Receipt, ReceiptStore, Written};

/// By request, each with its root if it has one.
#[derive(Default)]
pub(super) struct Receipts(HashMap<String, (Option<InstanceId>, Receipt)>);

impl Receipts {
    pub fn is_repeat(&self, receipt: &Option<Receipt>) -> bool {
        receipt.as_ref().is_some_and(|receipt| self.0.contains_key(&receipt.request))
    }

    pub fn add(&mut self, receipt: Option<Receipt>, root: Option<InstanceId>) {
        if let Some(receipt) = receipt {
            self.0.insert(receipt.request.clone(), (root, receipt));
        }
    }

    pub fn purge(&mut self, roots: &BTreeSet<InstanceId>, before: Timestamp) {
        self.0.retain(|_, (root, receipt)| match root {
            Some(root) => !roots.contains(root),
            None => receipt.at >= before,
        });
    }
}

impl ReceiptStore for Memory {
    fn receipt(&self, request: &str) -> Result<Option<Receipt>> {
        self.read(|data| data.receipts.0.get(request).map(|(_, receipt)| receipt.clone()))
    }

    fn add_receipt(&self, receipt: Receipt) -> Result<Written> {
        self.write(|data| {
            if data.receipts.0.contains_key(&receipt.request) {
                return Written::Repeated;
            }
            data.receipts.add(Some(receipt), None);
            Written::Done
        })
    }

    fn amend_receipt(&self, request: &str, answer: String) -> Result<()> {
        self.write(|data| {
            if let Some((_, receipt)) = data.receipts.0.get_mut(request) {
                receipt.answer = answer;
            }
        })
    }
}
