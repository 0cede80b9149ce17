//! What the engine offers to the code of one command.

use tokenway_script::Host;

use super::memory_budget::Reservation;

pub(super) struct CommandHost {
    pub memory: Reservation,
}

impl Host for CommandHost {
    fn make_room(&self, bytes: usize) {
        self.memory.note_growth(bytes);
    }
}
