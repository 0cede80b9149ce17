//! Whether an instance may hold secret answers, which the pages show only on request.

use std::collections::HashSet;

use tokenway_core::InstanceId;
use tokenway_model::{Definition, NodeKind};

use super::Engine;
use crate::errors::Result;

impl Engine {
    /// Whether the process of this instance's root, or one that it calls, has a secret field. Code can copy an answer
    /// into any variable, so no single value is known to be safe then.
    #[doc(hidden)]
    pub fn may_hold_secrets(&self, instance: InstanceId) -> Result<bool> {
        self.require_operator("see values")?;
        let own = self.record(instance)?;
        let root = self.record(own.root)?;
        let catalog = &self.runtime.deployments()?.catalog;
        let mut waiting = Vec::new();
        for record in [own, root] {
            // An answer stays secret even if the version that it has been migrated to no longer asks for it.
            for version in self.earlier_versions(&record)?.into_iter().chain([record.version]) {
                waiting.extend(catalog.version(&record.process, version).ok());
            }
        }
        let mut called = HashSet::new();
        while let Some(ix) = waiting.pop() {
            let definition = &catalog[ix];
            if has_secret_field(definition) {
                return Ok(true);
            }
            for node in &definition.nodes {
                if let NodeKind::Call(key) = &node.kind
                    && called.insert(key)
                {
                    waiting.extend(catalog.latest(key).ok());
                }
            }
        }
        Ok(false)
    }
}

fn has_secret_field(definition: &Definition) -> bool {
    let mut fields = definition.nodes.iter().filter_map(|node| node.form()).flat_map(|form| &form.fields);
    fields.any(|field| field.has_secret())
}
