//! What the engine offers to the code of one command.

use std::cell::{Cell, RefCell};
use std::rc::Weak;
use std::sync::Arc;

use tokenway_core::Directory;
use tokenway_script::{Calendar, Host, ScriptLimits, Timestamp, Value, Values};

use super::memory_budget::Reservation;
use crate::functions::Functions;

#[cfg_attr(not(feature = "bpmn"), allow(dead_code))]
pub(super) struct CommandHost {
    pub memory: Reservation,
    pub functions: Functions,
    /// Set for each try at the command, since the stored directory may change between them.
    pub directory: RefCell<Option<Arc<dyn Directory>>>,
    /// The time and the limits of that try. With `this`, they make the setting for FEEL.
    pub setting: Cell<Option<(Timestamp, ScriptLimits)>>,
    pub this: Weak<CommandHost>,
}

#[cfg(feature = "bpmn")]
impl CommandHost {
    /// The function by which an imported process runs FEEL.
    fn feel(&self, arguments: &[Value]) -> Result<Value, String> {
        let ([Value::Text(text), variables], Some((now, limits))) = (arguments, self.setting.get()) else {
            return Err("takes a text and a map".to_owned());
        };
        let host = self.this.upgrade().map(|this| this as std::rc::Rc<dyn Host>);
        let setting = tokenway_script::Setting { now, limits, host };
        tokenway_feel::run(text, variables, &setting).map_err(|fault| format!("failed: {fault}"))
    }
}

impl Host for CommandHost {
    fn make_room(&self, bytes: usize) {
        self.memory.note_growth(bytes);
    }

    fn calendar(&self) -> Calendar {
        self.directory.borrow().as_ref().map(|directory| directory.calendar()).unwrap_or_default()
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Result<Value, String> {
        #[cfg(feature = "bpmn")]
        if name == tokenway_feel::FUNCTION && !self.functions.has(name) {
            return self.feel(arguments);
        }
        self.functions.call(name, arguments)
    }

    fn user(&self, id: &str) -> Value {
        let directory = self.directory.borrow();
        let name = directory.as_ref().and_then(|directory| directory.display_name(id));
        let groups = directory.as_ref().map(|directory| directory.groups(id)).unwrap_or_default();
        let mut user: Values = directory.as_ref().map(|directory| directory.details(id)).unwrap_or_default();
        for key in ["email", "manager"] {
            user.entry(key.to_owned()).or_default();
        }
        user.insert("id".to_owned(), id.into());
        user.insert("name".to_owned(), name.as_deref().unwrap_or(id).into());
        user.insert("groups".to_owned(), groups.into_iter().map(Value::from).collect());
        user.into()
    }

    fn members(&self, group: &str) -> Value {
        let mut members =
            self.directory.borrow().as_ref().map(|directory| directory.members(group)).unwrap_or_default();
        // An application's directory may give them in any order, and a task for each must not ask someone twice.
        members.sort_unstable();
        members.dedup();
        members.into()
    }
}
