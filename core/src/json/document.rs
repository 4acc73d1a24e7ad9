//! Lexes JSON once, into an index of where each value lies.

use std::borrow::Cow;

use hifijson::num::Lex as _;
use hifijson::str::{Lex as _, LexAlloc as _};
use hifijson::token::Lex as _;
use hifijson::{Error, Expect, SliceLexer};

use super::Json;
use crate::Code;
use crate::answer::Refusal;
use crate::limits::{MAX_DEPTH, MAX_INPUT_BYTES, MAX_VALUES};

#[derive(Clone, Debug)]
pub(crate) struct Document<'a> {
    pub(super) text: Cow<'a, str>,
    /// Every key and value, in the order of the text.
    pub(super) tokens: Vec<Token>,
    /// What the strings with escapes say, or `None` for half a surrogate pair.
    pub(super) unescaped: Vec<Option<String>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Token {
    pub start: u32,
    pub end: u32,
    /// The index of the token after this value and all that is in it.
    pub next: u32,
    /// One more than its index in `unescaped`, or 0.
    pub escaped: u32,
}

/// Where the text stops being JSON, and why.
pub(crate) struct SyntaxError {
    pub offset: usize,
    error: Error,
    too_many: bool,
}

impl<'a> Document<'a> {
    /// A request or a list of objects: exactly one value, within the limits.
    pub fn request(bytes: &'a [u8]) -> Result<Self, Refusal> {
        if bytes.len() > MAX_INPUT_BYTES {
            return Err(Refusal::too_large());
        }
        let bad = |offset: usize, why: &str| {
            Refusal::new(Code::BadRequest, format!("the input is not JSON at byte {}: {why}", offset + 1))
        };
        let text = str::from_utf8(bytes).map_err(|error| bad(error.valid_up_to(), "UTF-8 expected"))?;
        Self::lex(text.into(), false).map_err(|failure| {
            if failure.is_past_limit() {
                Refusal::new(Code::PastLimit, failure.message())
            } else {
                bad(failure.offset, &failure.message())
            }
        })
    }

    /// Any number of values, one after another.
    #[cfg(feature = "manifests")]
    pub fn stream(text: Cow<'a, str>) -> Result<Self, SyntaxError> {
        Self::lex(text, true)
    }

    fn lex(text: Cow<'a, str>, is_stream: bool) -> Result<Self, SyntaxError> {
        let mut lexer = SliceLexer::new(text.as_bytes());
        let tokens = Vec::with_capacity((text.len() / 6).min(1024) + 8);
        let mut index = Indexer { length: text.len(), tokens, unescaped: Vec::new() };
        let mut outcome = if is_stream { Ok(()) } else { index.value(&mut lexer, 0) };
        while outcome.is_ok() && lexer.ws_peek().is_some() {
            outcome = if is_stream { index.value(&mut lexer, 0) } else { Err(Expect::Eof.into()) };
        }
        outcome.map_err(|error| SyntaxError {
            offset: text.len() - lexer.as_slice().len(),
            error,
            too_many: index.tokens.len() >= MAX_VALUES,
        })?;
        Ok(Self { tokens: index.tokens, unescaped: index.unescaped, text })
    }

    pub fn root(&self) -> Json<'_> {
        Json { document: self, index: 0 }
    }

    #[cfg(feature = "manifests")]
    pub fn roots(&self) -> impl Iterator<Item = Json<'_>> {
        super::Siblings { document: self, index: 0, end: narrow(self.tokens.len()) }
    }

    #[cfg(feature = "manifests")]
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl SyntaxError {
    pub fn is_past_limit(&self) -> bool {
        self.error == Error::Depth
    }

    pub fn message(&self) -> String {
        match self.error {
            Error::Depth if self.too_many => format!("the input has more than {MAX_VALUES} keys and values"),
            Error::Depth => too_deep(),
            Error::Str(hifijson::str::Error::Control) => "a string has a raw control character".to_owned(),
            Error::Str(_) => "a string has no end, or a bad escape".to_owned(),
            Error::Num(_) => "digit expected".to_owned(),
            Error::Token(ref expected) => format!("{expected} expected"),
        }
    }
}

pub(crate) fn too_deep() -> String {
    format!("the input nests deeper than {MAX_DEPTH} levels")
}

impl Refusal {
    /// The answer to more than [`MAX_INPUT_BYTES`], for a door that stops reading before the core sees them.
    pub fn too_large() -> Self {
        Self::new(Code::PastLimit, format!("the input is larger than {} MiB", MAX_INPUT_BYTES >> 20))
    }
}

struct Indexer {
    length: usize,
    tokens: Vec<Token>,
    unescaped: Vec<Option<String>>,
}

impl Indexer {
    fn value(&mut self, lexer: &mut SliceLexer<'_>, depth: usize) -> Result<(), Error> {
        let first = lexer.ws_peek().ok_or(Expect::Value)?;
        if self.tokens.len() >= MAX_VALUES {
            return Err(Error::Depth);
        }
        if first == b'"' {
            return self.string(lexer);
        }
        let (index, start) = (self.tokens.len(), self.offset(lexer));
        self.tokens.push(Token::default());
        match first {
            b'{' | b'[' if depth == MAX_DEPTH => return Err(Error::Depth),
            b'[' => lexer.discarded().seq(b']', SliceLexer::ws_peek, |_, lexer| self.value(lexer, depth + 1))?,
            b'{' => lexer.discarded().seq(b'}', SliceLexer::ws_peek, |first, lexer| {
                if first == b'"' { self.string(lexer) } else { Err(Expect::String.into()) }?;
                lexer.expect(SliceLexer::ws_peek, b':').ok_or(Expect::Colon)?;
                self.value(lexer, depth + 1)
            })?,
            b'0'..=b'9' | b'-' => _ = lexer.num_ignore().validate()?,
            _ => _ = lexer.null_or_bool().ok_or(Expect::Value)?,
        }
        let done = Token { start, end: self.offset(lexer), next: narrow(self.tokens.len()), escaped: 0 };
        if let Some(token) = self.tokens.get_mut(index) {
            *token = done;
        }
        Ok(())
    }

    #[inline]
    fn string(&mut self, lexer: &mut SliceLexer<'_>) -> Result<(), Error> {
        let start = self.offset(lexer);
        let content = lexer.discarded().as_slice();
        let mut escaped = 0;
        if let Some(rest) = after_plain_string(content) {
            *lexer = SliceLexer::new(rest);
        } else {
            lexer.str_ignore()?;
            let text = SliceLexer::new(content).str_string().ok();
            if !matches!(text, Some(Cow::Borrowed(_))) {
                self.unescaped.push(text.map(Cow::into_owned));
                escaped = narrow(self.unescaped.len());
            }
        }
        self.tokens.push(Token { start, end: self.offset(lexer), next: narrow(self.tokens.len() + 1), escaped });
        Ok(())
    }

    #[inline]
    fn offset(&self, lexer: &SliceLexer<'_>) -> u32 {
        narrow(self.length - lexer.as_slice().len())
    }
}

/// What follows a string that needs no unescaping. Strings are most of any input, and the lexer goes byte by byte.
#[inline]
fn after_plain_string(mut rest: &[u8]) -> Option<&[u8]> {
    const EACH: u64 = u64::MAX / 255;
    let below = |word: u64, bound: u64| word.wrapping_sub(EACH * bound) & !word & (EACH << 7);
    while let Some((word, after)) = rest.split_first_chunk() {
        let word = u64::from_le_bytes(*word);
        let special =
            below(word, 0x20) | below(word ^ (EACH * u64::from(b'"')), 1) | below(word ^ (EACH * u64::from(b'\\')), 1);
        if special != 0 {
            rest = rest.get(special.trailing_zeros() as usize / 8..)?;
            break;
        }
        rest = after;
    }
    while let [b' ' | b'!' | b'#'..=b'[' | b']'..=u8::MAX, after @ ..] = rest {
        rest = after;
    }
    rest.strip_prefix(b"\"")
}

#[expect(clippy::cast_possible_truncation, reason = "the limits keep every text far below 4 GiB")]
#[inline]
fn narrow(offset: usize) -> u32 {
    offset as u32
}
