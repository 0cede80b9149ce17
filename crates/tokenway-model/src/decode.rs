//! Bytes to text. Unicode encodings are recognised; any other is refused rather than guessed.

pub(crate) struct Undecodable {
    /// The text with U+FFFD for what could not be read.
    pub lossy: String,
    /// Where in `lossy` the first such place is.
    pub offset: usize,
    pub message: String,
}

#[derive(Clone, Copy)]
enum Order {
    Little,
    Big,
}

enum Encoding {
    Utf8,
    Utf16(Order),
    Utf32(Order),
}

pub(crate) fn decode(bytes: &[u8]) -> Result<String, Undecodable> {
    match detect(bytes) {
        Encoding::Utf8 => str::from_utf8(bytes).map(str::to_owned).map_err(|error| Undecodable {
            lossy: String::from_utf8_lossy(bytes).into_owned(),
            offset: error.valid_up_to(),
            message: format!(
                "the byte 0x{:02X} is not UTF-8, so the file is probably in a legacy encoding such as \
                 Windows-1251 or Latin-1; save it as UTF-8",
                bytes[error.valid_up_to()]
            ),
        }),
        Encoding::Utf16(order) => {
            let characters = char::decode_utf16(units(bytes, 2, order).map(|unit| unit as u16)).map(Result::ok);
            gather("UTF-16", characters, bytes.len().is_multiple_of(2))
        }
        Encoding::Utf32(order) => {
            gather("UTF-32", units(bytes, 4, order).map(char::from_u32), bytes.len().is_multiple_of(4))
        }
    }
}

fn detect(bytes: &[u8]) -> Encoding {
    match bytes {
        [0xFF, 0xFE, 0, 0, ..] => return Encoding::Utf32(Order::Little),
        [0, 0, 0xFE, 0xFF, ..] => return Encoding::Utf32(Order::Big),
        [0xFF, 0xFE, ..] => return Encoding::Utf16(Order::Little),
        [0xFE, 0xFF, ..] => return Encoding::Utf16(Order::Big),
        [0xEF, 0xBB, 0xBF, ..] => return Encoding::Utf8,
        _ if bytes.len() < 4 || !bytes.contains(&0) => return Encoding::Utf8,
        _ => {}
    }
    for order in [Order::Little, Order::Big] {
        if units(bytes, 4, order).take(64).all(|unit| (1..=0x10FFFF).contains(&unit)) {
            return Encoding::Utf32(order);
        }
    }
    // Whatever its language, a file has ASCII spaces and punctuation, and in UTF-16 each has a zero byte.
    // A single stray zero in UTF-8 is not enough.
    let ascii = |order| units(bytes, 2, order).filter(|unit| (1..0x80).contains(unit)).count();
    let (little, big) = (ascii(Order::Little), ascii(Order::Big));
    if little.max(big) < (bytes.len() / 200).max(3) {
        Encoding::Utf8
    } else {
        Encoding::Utf16(if little >= big { Order::Little } else { Order::Big })
    }
}

fn units(bytes: &[u8], width: usize, order: Order) -> impl Iterator<Item = u32> {
    let append = |unit: u32, byte: &u8| unit << 8 | u32::from(*byte);
    bytes.chunks_exact(width).map(move |chunk| match order {
        Order::Little => chunk.iter().rev().fold(0, append),
        Order::Big => chunk.iter().fold(0, append),
    })
}

fn gather(encoding: &str, characters: impl Iterator<Item = Option<char>>, whole: bool) -> Result<String, Undecodable> {
    let mut text = String::new();
    let mut damage = None;
    for character in characters.chain((!whole).then_some(None)) {
        if character.is_none() {
            damage.get_or_insert(text.len());
        }
        text.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
    }
    let Some(offset) = damage else { return Ok(text) };
    let message = format!("the file looks like {encoding} but is damaged here; save it as UTF-8");
    Err(Undecodable { lossy: text, offset, message })
}
