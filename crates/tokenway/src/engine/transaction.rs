//! How a command flows: lock the root, step it, work out the answer, and commit.

use std::time::Instant;

use tokenway_core::{Context, Effects, Root};
use uuid::Uuid;

use super::Engine;
use super::definitions::Known;
use crate::store::Written;
use crate::{Error, ErrorCode, InstanceId, Result};

impl Engine {
    pub(super) fn with_context<T>(&self, known: &Known, work: impl FnOnce(&Context) -> T) -> T {
        let (settings, began) = (&self.shared.settings, Instant::now());
        work(&Context {
            catalog: &known.catalog,
            directory: self.directory_in(known),
            limits: &settings.limits,
            now: self.now(),
            new_id: Uuid::now_v7,
            random: settings.random.as_ref(),
            overdue: &|| began.elapsed() > settings.limits.run_time,
        })
    }

    /// Looks at a root, which is `None` once it has ended.
    pub(super) fn read<T>(&self, id: InstanceId, look: impl FnOnce(&Context, Option<&Root>) -> Result<T>) -> Result<T> {
        self.shared
            .roots
            .with(id, |slot| self.with_context(&self.last_known(), |context| look(context, slot.root.as_ref())))
    }

    /// Changes a root, which is `None` once it has ended. `change` must leave it untouched if it refuses.
    pub(super) fn write<T>(
        &self,
        id: InstanceId,
        change: impl Fn(&Context, Option<&mut Root>) -> Result<(T, Effects)>,
    ) -> Result<T> {
        self.shared.roots.with(id, |slot| {
            let (answer, effects) =
                self.with_context(&self.last_known(), |context| change(context, slot.root.as_mut()))?;
            self.shared.store.commit(id, effects)?;
            Ok(answer)
        })
    }

    pub(super) fn create<T>(&self, make: impl FnOnce(&Context) -> Result<(T, Root, Effects)>) -> Result<T> {
        let (answer, root, effects) = self.with_context(&*self.known()?, make)?;
        // Locked before the commit makes its tasks visible.
        self.shared.roots.with(root.id, |slot| {
            if let Written::KeyInUse(holder) = self.shared.store.commit(root.id, effects)? {
                let message = format!("the key is in use by the running instance {holder}");
                return Err(Error::new(ErrorCode::Conflict, message).about(holder));
            }
            slot.root = Some(root);
            Ok(answer)
        })
    }
}
