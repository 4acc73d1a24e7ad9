//! Kubernetes quantities, exact to the nano. They agree with `k8s.io/apimachinery/pkg/api/resource`.

mod canonical;
mod parse;
pub(crate) mod spelling;

use std::cmp::Ordering;
use std::num::NonZeroU32;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use parse::QuantityError;

use crate::json::Json;
use crate::text::Quoted;

const NANOS_PER_UNIT: u32 = 1_000_000_000;

/// The notation that a quantity was written in, and is written back in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Decimal = 1,
    Binary = 2,
    Exponent = 3,
}

/// A number such as `7Gi` or `500m`, of magnitude at most 2^63-1. Comparison ignores the notation.
#[derive(Clone, Copy)]
pub struct Quantity {
    /// Rounded toward negative infinity.
    units: i64,
    /// The nanos above `units`, then the format in the low two bits: an `Option<Quantity>` fits two registers.
    rest: NonZeroU32,
}

impl Quantity {
    pub(crate) const ZERO: Self = Self::new(0, 0, Format::Decimal);
    pub(crate) const NANO: Self = Self::new(0, 1, Format::Decimal);
    pub(crate) const MEBIBYTE: Self = Self::from_mebibytes(1);

    const fn new(units: i64, nanos: u32, format: Format) -> Self {
        Self { units, rest: NonZeroU32::MIN.saturating_add((nanos << 2 | format as u32) - 1) }
    }

    /// So many bytes, in binary notation.
    pub const fn from_bytes(bytes: i64) -> Self {
        Self::new(bytes, 0, Format::Binary)
    }

    /// So many MiB, or the largest quantity if that is less.
    pub const fn from_mebibytes(count: i64) -> Self {
        Self::from_bytes(count.saturating_mul(1 << 20))
    }

    /// So many thousandths.
    #[expect(clippy::cast_possible_truncation, reason = "the remainder is below 1000")]
    pub const fn from_millis(count: i64) -> Self {
        Self::new(count.div_euclid(1000), count.rem_euclid(1000) as u32 * 1_000_000, Format::Decimal)
    }

    const fn nanos(self) -> u32 {
        self.rest.get() >> 2
    }

    const fn format(self) -> Format {
        match self.rest.get() & 3 {
            2 => Format::Binary,
            3 => Format::Exponent,
            _ => Format::Decimal,
        }
    }

    /// Whole MiB, rounded down.
    pub const fn mebibytes(self) -> i64 {
        self.units >> 20
    }

    /// Whole thousandths, rounded down. It saturates above 9P.
    pub const fn millis(self) -> i64 {
        self.units.saturating_mul(1000).saturating_add((self.nanos() / 1_000_000) as i64)
    }

    /// Whole thousandths, rounded up, as the API server stores a pod's resources.
    pub(crate) fn thousandths_up(self) -> i128 {
        i128::from(self.units) * 1000 + i128::from(self.nanos().div_ceil(1_000_000))
    }

    pub(crate) const fn is_whole(self) -> bool {
        self.nanos() == 0
    }

    /// Whether it is above zero.
    pub fn is_positive(self) -> bool {
        self > Self::ZERO
    }

    /// The sum, in this one's notation. It saturates.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        let nanos = self.nanos() + other.nanos();
        let carry = nanos >= NANOS_PER_UNIT;
        let units = self.units.saturating_add(other.units).saturating_add(carry.into());
        let nanos = if units == i64::MAX { 0 } else { nanos % NANOS_PER_UNIT };
        Self::new(units, nanos, self.format())
    }

    /// The difference, in this one's notation. It saturates.
    #[must_use]
    pub fn minus(self, other: Self) -> Self {
        let borrow = self.nanos() < other.nanos();
        let nanos = self.nanos() + u32::from(borrow) * NANOS_PER_UNIT - other.nanos();
        Self::new(self.units.saturating_sub(other.units).saturating_sub(borrow.into()), nanos, self.format())
    }
}

impl Ord for Quantity {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        (self.units, self.nanos()).cmp(&(other.units, other.nanos()))
    }
}

impl PartialOrd for Quantity {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Quantity {}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.canonical())
    }
}

/// Takes a string or a whole number, as a custom resource holds them.
impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a quantity")]
        enum Written {
            Text(String),
            Whole(i64),
        }
        match Written::deserialize(deserializer)? {
            Written::Text(text) => text.parse().map_err(D::Error::custom),
            Written::Whole(units) => Ok(Self::new(units, 0, Format::Decimal)),
        }
    }
}

impl Quantity {
    /// Takes a string or an unquoted number, which is read from its digits and never through a float.
    pub(crate) fn in_manifest(value: Json<'_>) -> Result<Self, String> {
        let text = value.text().ok_or_else(|| format!("{value} is not a quantity"))?;
        let quantity = text.parse().map_err(|error| match spelling::of_bytes(text) {
            Some(meant) => format!("{} is not a quantity; write {meant}", Quoted(text)),
            None => format!("{} is not a quantity: {error}", Quoted(text)),
        })?;
        if quantity < Self::ZERO { Err(format!("{quantity} is negative")) } else { Ok(quantity) }
    }
}
