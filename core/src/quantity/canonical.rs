//! From a quantity to the one text that Kubernetes writes for it.

use std::fmt;

use arrayvec::ArrayString;

use super::{Format, NANOS_PER_UNIT, Quantity};

/// Indexed by the power of 1024.
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// These two are indexed by the power of 1000, plus 3.
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const EXPONENT: [&str; 10] = ["e-9", "e-6", "e-3", "", "e3", "e6", "e9", "e12", "e15", "e18"];

impl Quantity {
    /// A whole number, with the largest suffix of its notation that loses nothing: `7168Mi` is `7Gi`.
    pub fn canonical(self) -> ArrayString<32> {
        let mut text = ArrayString::new();
        // A sign, 19 + 9 digits and a suffix of three always fit.
        let mut push = |part: &str| _ = text.try_push_str(part);
        let mut digits = itoa::Buffer::new();

        let (mut units, mut nanos) = (self.units.unsigned_abs(), self.nanos());
        if self.units < 0 {
            push("-");
            if nanos > 0 {
                (units, nanos) = (units - 1, NANOS_PER_UNIT - nanos);
            }
        }
        let decimal = if self.format() == Format::Exponent { &EXPONENT } else { &DECIMAL };
        let suffix = if nanos > 0 {
            // The leading 1 keeps the fraction's zeros, and is cut off again.
            let (fraction, power) = without_thousands((NANOS_PER_UNIT + nanos).into());
            if units > 0 {
                push(digits.format(units));
            }
            let fraction = digits.format(fraction).get(1..).unwrap_or_default();
            push(if units > 0 { fraction } else { fraction.trim_start_matches('0') });
            decimal.get(power)
        } else if self.format() == Format::Binary && units >= 1024 {
            let power = units.trailing_zeros() / 10;
            push(digits.format(units >> (power * 10)));
            BINARY.get(power as usize)
        } else {
            let (units, power) = without_thousands(units);
            push(digits.format(units));
            decimal.get(power + 3)
        };
        push(suffix.copied().unwrap_or_default());
        text
    }
}

fn without_thousands(mut number: u64) -> (u64, usize) {
    let mut power = 0;
    while number > 0 && number.is_multiple_of(1000) {
        number /= 1000;
        power += 1;
    }
    (number, power)
}

impl fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.canonical())
    }
}

impl fmt::Debug for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
