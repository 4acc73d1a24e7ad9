//! What someone meant by a text that is not a quantity. It is only ever suggested, never assumed.

use super::Quantity;
use crate::limits::MAX_QUANTITY_LENGTH;

/// `4g`, `4GB` and `4 GiB` mean `4Gi`: to the JVM and to most people, a gigabyte of memory is 2^30 bytes.
pub(crate) fn of_bytes(text: &str) -> Option<String> {
    let (number, unit) = split(text.strip_prefix("-Xmx").unwrap_or(text))?;
    if matches!(unit, "" | "k" | "M" | "G" | "T") {
        return checked(number + unit);
    }
    let lower = unit.to_ascii_lowercase();
    let unit = match lower.as_bytes() {
        b"b" | b"bytes" => "",
        [letter] | [letter, b'b' | b'i'] | [letter, b'i', b'b'] => match letter {
            b'k' => "Ki",
            b'm' => "Mi",
            b'g' => "Gi",
            b't' => "Ti",
            _ => return None,
        },
        _ => return None,
    };
    checked(number + unit)
}

/// `2 cores` means `2`, and `500 m` means `500m`.
pub(crate) fn of_cores(text: &str) -> Option<String> {
    let (number, unit) = split(text)?;
    match unit.to_ascii_lowercase().trim_end_matches('s') {
        "" | "c" | "core" | "cpu" | "vcpu" => checked(number),
        "m" | "mc" | "mcpu" | "millicore" => checked(number + "m"),
        _ => None,
    }
}

/// The number, with a decimal comma as a point, and the unit.
fn split(text: &str) -> Option<(String, &str)> {
    let text = Some(text).filter(|text| text.len() <= MAX_QUANTITY_LENGTH)?.trim_ascii();
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ',');
    let number = text.strip_suffix(unit)?;
    let number = match number.split_once([',']) {
        // `1,024` is a thousand to some and one to others.
        Some((_, decimals)) if decimals.len() == 3 => return None,
        Some((whole, decimals)) => format!("{whole}.{decimals}"),
        None => number.to_owned(),
    };
    Some((number, unit.trim_ascii_start()))
}

fn checked(meant: String) -> Option<String> {
    meant.parse::<Quantity>().is_ok().then_some(meant)
}
