//! Lines from standard input, with the terminal's echo turned off for secrets.

use std::io::{self, Read};

/// Ctrl-C, which arrives as a character while typing is hidden.
const INTERRUPT: u8 = 3;

/// The next line without its end, or `None` once the input has ended.
pub fn read_line() -> io::Result<Option<Vec<u8>>> {
    read_until(None)
}

fn read_until(interrupt: Option<u8>) -> io::Result<Option<Vec<u8>>> {
    // Input without line ends must not fill the memory.
    const LONGEST: usize = 8 << 20;
    let mut line = Vec::new();
    for byte in io::stdin().lock().bytes() {
        match byte? {
            b'\n' => return Ok(Some(line)),
            byte if Some(byte) == interrupt => return Ok(None),
            _ if line.len() == LONGEST => return Err(io::Error::other("a line is longer than 8 MiB")),
            byte => line.push(byte),
        }
    }
    Ok((!line.is_empty()).then_some(line))
}

/// Keeps the terminal from showing what is typed, until it is dropped.
#[cfg(unix)]
pub struct HiddenTyping(rustix::termios::Termios);

#[cfg(unix)]
impl HiddenTyping {
    pub fn begin() -> io::Result<Self> {
        use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, tcgetattr, tcsetattr};
        let before = tcgetattr(io::stdin())?;
        let mut hidden = before.clone();
        // As a signal, Ctrl-C would end the program and leave the terminal without its echo.
        hidden.local_modes -= LocalModes::ECHO | LocalModes::ECHONL | LocalModes::ISIG;
        hidden.special_codes[SpecialCodeIndex::VEOL] = INTERRUPT;
        tcsetattr(io::stdin(), OptionalActions::Now, &hidden)?;
        Ok(Self(before))
    }

    pub fn read_line(self) -> io::Result<Option<Vec<u8>>> {
        read_until(Some(INTERRUPT))
    }
}

#[cfg(unix)]
impl Drop for HiddenTyping {
    fn drop(&mut self) {
        // This fails only if the terminal is gone.
        let _ = rustix::termios::tcsetattr(io::stdin(), rustix::termios::OptionalActions::Now, &self.0);
    }
}

#[cfg(not(unix))]
pub struct HiddenTyping(console::Term);

#[cfg(not(unix))]
impl HiddenTyping {
    pub fn begin() -> io::Result<Self> {
        let terminal = [console::Term::stderr(), console::Term::stdout()].into_iter().find(console::Term::is_term);
        terminal.map(Self).ok_or_else(|| io::Error::other("there is no terminal on which to hide a secret"))
    }

    pub fn read_line(self) -> io::Result<Option<Vec<u8>>> {
        let line = self.0.read_secure_line()?.into_bytes();
        Ok((!line.contains(&INTERRUPT)).then_some(line))
    }
}
