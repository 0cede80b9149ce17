//! What the engine offers to the code of one command.

use std::cell::RefCell;
use std::sync::Arc;

use tokenway_core::Directory;
use tokenway_script::{Host, Value, Values};

use super::memory_budget::Reservation;
use crate::functions::Functions;

pub(super) struct CommandHost {
    pub memory: Reservation,
    pub functions: Functions,
    /// Set for each try at the command, since the stored directory may change between them.
    pub directory: RefCell<Option<Arc<dyn Directory>>>,
}

impl Host for CommandHost {
    fn make_room(&self, bytes: usize) {
        self.memory.note_growth(bytes);
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Result<Value, String> {
        self.functions.call(name, arguments)
    }

    fn user(&self, id: &str) -> Value {
        let directory = self.directory.borrow();
        let name = directory.as_ref().and_then(|directory| directory.display_name(id));
        let groups = directory.as_ref().map(|directory| directory.groups(id)).unwrap_or_default();
        let mut user = Values::new();
        user.insert("id".to_owned(), id.into());
        user.insert("name".to_owned(), name.as_deref().unwrap_or(id).into());
        user.insert("groups".to_owned(), groups.into_iter().map(Value::from).collect());
        user.into()
    }
}
