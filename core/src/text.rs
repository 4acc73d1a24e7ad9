//! Users' text in messages.

use std::fmt::{self, Write as _};

/// How much of a user's text a message repeats.
const SHOWN_CHARACTERS: usize = 80;

/// Shows a user's text in quotes, cut short, with control characters escaped.
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "\"{}\"", Printable::cut(self.0, SHOWN_CHARACTERS))
    }
}

/// Shows a text with every character escaped that could steer a terminal or reorder a line.
pub struct Printable<'a> {
    text: &'a str,
    cut: bool,
}

impl<'a> Printable<'a> {
    /// The whole text.
    pub fn new(text: &'a str) -> Self {
        Self { text, cut: false }
    }

    /// The text's first `length` characters, and `...` if there were more.
    pub fn cut(text: &'a str, length: usize) -> Self {
        let start = if text.len() > length { text.char_indices().nth(length) } else { None };
        start.and_then(|(end, _)| text.get(..end)).map_or(Self::new(text), |text| Self { text, cut: true })
    }
}

impl fmt::Display for Printable<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            formatter.write_str(self.text)?;
        } else {
            for c in self.text.chars() {
                if is_hidden(c) { write!(formatter, "\\u{:04x}", u32::from(c)) } else { formatter.write_char(c) }?;
            }
        }
        formatter.write_str(if self.cut { "..." } else { "" })
    }
}

fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{a0}' | '\u{ad}' | '\u{61c}' | '\u{feff}')
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202f}' | '\u{2060}'..='\u{2069}')
}

/// An enum's variant, as JSON spells it.
pub fn word(variant: impl serde::Serialize) -> String {
    serde_json::to_string(&variant).unwrap_or_default().replace('"', "")
}

/// The known word that `typed` is a slip of the finger away from, if there is one.
pub(crate) fn closest<'a>(typed: &str, known: &mut dyn Iterator<Item = &'a str>) -> Option<&'a str> {
    let letters = |word: &str| -> Vec<u8> { word.bytes().map(|byte| byte.to_ascii_lowercase()).collect() };
    let typed = Some(typed).filter(|typed| typed.len() <= SHOWN_CHARACTERS).map(letters)?;
    let slips = if typed.len() < 5 { 1 } else { 2 };
    known
        .filter(|word| word.len().abs_diff(typed.len()) <= slips)
        .map(|word| (strsim::generic_levenshtein(&typed, &letters(word)), word))
        .filter(|&(distance, _)| distance <= slips)
        .min()
        .map(|(_, word)| word)
}
