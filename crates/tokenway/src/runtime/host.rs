//! What the engine offers to the code of one command.

use tokenway_script::{Host, Value};

use super::memory_budget::Reservation;
use crate::functions::Functions;

pub(super) struct CommandHost {
    pub memory: Reservation,
    pub functions: Functions,
}

impl Host for CommandHost {
    fn make_room(&self, bytes: usize) {
        self.memory.note_growth(bytes);
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Result<Value, String> {
        self.functions.call(name, arguments)
    }
}
