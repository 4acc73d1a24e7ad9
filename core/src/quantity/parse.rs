//! From text to a quantity.

use std::str::FromStr;

use arrayvec::ArrayVec;

use super::{Format, NANOS_PER_UNIT, Quantity};
use crate::limits::MAX_QUANTITY_LENGTH;

/// Why a text is not a quantity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum QuantityError {
    /// No digit comes before the unit.
    #[error("it does not start with a number")]
    NoNumber,
    /// What follows the number is neither a unit nor an exponent.
    #[error("the units are Ki, Mi, Gi, Ti, Pi, Ei, n, u, m, k, M, G, T, P and E")]
    UnknownUnit,
    /// The magnitude is above 2^63-1.
    #[error("it is above 2^63-1")]
    TooLarge,
    /// The text has more than 64 characters.
    #[error("it is longer than 64 characters")]
    TooLong,
}

/// What a suffix multiplies by: 10^`tens` times 2^`twos`.
#[derive(Clone, Copy)]
struct Scale {
    tens: i32,
    twos: u32,
    format: Format,
}

/// Whole units, and the nanos above them.
type Magnitude = (u64, u32);

impl FromStr for Quantity {
    type Err = QuantityError;

    #[inline]
    fn from_str(text: &str) -> Result<Self, QuantityError> {
        if text.len() > MAX_QUANTITY_LENGTH {
            return Err(QuantityError::TooLong);
        }
        let (negative, number) = match text.as_bytes() {
            [b'-', rest @ ..] => (true, rest),
            [b'+', rest @ ..] | rest => (false, rest),
        };
        let mut mantissa = 0;
        let (whole_digits, rest) = take_digits(number, &mut mantissa);
        let (fraction_digits, suffix) = match rest {
            [b'.', rest @ ..] => take_digits(rest, &mut mantissa),
            _ => (0, rest),
        };
        let digits = whole_digits + fraction_digits;
        if digits == 0 {
            return Err(QuantityError::NoNumber);
        }
        let mut scale = scale_of(suffix).ok_or(QuantityError::UnknownUnit)?;
        scale.tens -= fraction_digits;

        let small = if digits <= 19 { scale_word(mantissa, scale) } else { None };
        let (units, nanos) =
            small.or_else(|| scale_digits(number, suffix.len(), scale)).ok_or(QuantityError::TooLarge)?;
        let units = i64::try_from(units).ok().filter(|&units| units < i64::MAX || nanos == 0);
        let magnitude = Self::new(units.ok_or(QuantityError::TooLarge)?, nanos, scale.format);
        Ok(if negative { Self::new(0, 0, scale.format).minus(magnitude) } else { magnitude })
    }
}

/// Appends the leading digits to `mantissa`, which is right for up to 19 of them. Returns their count and the rest.
#[inline]
fn take_digits<'a>(mut text: &'a [u8], mantissa: &mut u64) -> (i32, &'a [u8]) {
    let mut count = 0;
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        *mantissa = mantissa.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
        count += 1;
        text = rest;
    }
    (count, text)
}

#[inline]
fn scale_of(suffix: &[u8]) -> Option<Scale> {
    let thousands = |letter| match letter {
        b'n' => Some(-3),
        b'u' => Some(-2),
        b'm' => Some(-1),
        b'k' => Some(1),
        b'M' => Some(2),
        b'G' => Some(3),
        b'T' => Some(4),
        b'P' => Some(5),
        b'E' => Some(6),
        _ => None::<i32>,
    };
    let binary = |power: i32| Scale { tens: 0, twos: power.unsigned_abs() * 10, format: Format::Binary };
    let decimal = |power| Scale { tens: power * 3, twos: 0, format: Format::Decimal };
    match *suffix {
        [] => Some(decimal(0)),
        [letter] => thousands(letter).map(decimal),
        [b'K', b'i'] => Some(binary(1)),
        [letter, b'i'] => thousands(letter).filter(|&power| power > 1).map(binary),
        [b'e' | b'E', ref exponent @ ..] => exponent_scale(exponent),
        _ => None,
    }
}

#[cold]
fn exponent_scale(exponent: &[u8]) -> Option<Scale> {
    let exponent: i64 = str::from_utf8(exponent).ok()?.parse().ok()?;
    // With at most 64 digits, every exponent beyond these gives the same answer.
    let tens = i32::try_from(exponent.clamp(-100, 100)).ok()?;
    Some(Scale { tens, twos: 0, format: Format::Exponent })
}

#[inline]
fn power_of_ten(exponent: i32) -> Option<u64> {
    #[expect(clippy::indexing_slicing, reason = "evaluated at compile time")]
    static POWERS: [u64; 20] = {
        let (mut powers, mut index) = ([1; 20], 1);
        while index < powers.len() {
            powers[index] = powers[index - 1] * 10;
            index += 1;
        }
        powers
    };
    POWERS.get(usize::try_from(exponent).ok()?).copied()
}

/// The usual case: the product fits a machine word and needs no rounding.
#[inline]
fn scale_word(mantissa: u64, scale: Scale) -> Option<Magnitude> {
    let product = (mantissa.leading_zeros() >= scale.twos).then(|| mantissa << scale.twos)?;
    if scale.tens >= 0 {
        return Some((product.checked_mul(power_of_ten(scale.tens)?)?, 0));
    }
    let (nanos_per_digit, divisor) = (power_of_ten(9 + scale.tens)?, power_of_ten(-scale.tens)?);
    Some((product.checked_div(divisor)?, u32::try_from(product.checked_rem(divisor)? * nanos_per_digit).ok()?))
}

/// Long multiplication for every other case, rounding up to the nano. `None` if the units overflow.
#[cold]
fn scale_digits(number: &[u8], suffix_length: usize, scale: Scale) -> Option<Magnitude> {
    // The least significant digit comes first. Multiplying by 2^60 adds at most 19.
    let mut product = ArrayVec::<u64, { MAX_QUANTITY_LENGTH + 19 }>::new();
    let mut digits = number.iter().rev().skip(suffix_length).filter(|byte| byte.is_ascii_digit()).peekable();
    let mut carry = 0;
    while digits.peek().is_some() || carry > 0 {
        carry += digits.next().map_or(0, |digit| u64::from(digit - b'0') << scale.twos);
        product.try_push(carry % 10).ok()?;
        carry /= 10;
    }
    let (mut units, mut nanos, mut inexact) = (0_u64, 0, false);
    for (place, digit) in (scale.tens..).zip(product).filter(|&(_, digit)| digit > 0) {
        match place {
            0.. => units = units.checked_add(digit.checked_mul(power_of_ten(place)?)?)?,
            -9..0 => nanos += digit * power_of_ten(9 + place)?,
            _ => inexact = true,
        }
    }
    let nanos = u32::try_from(nanos).ok()? + u32::from(inexact);
    Some((units.checked_add((nanos / NANOS_PER_UNIT).into())?, nanos % NANOS_PER_UNIT))
}
