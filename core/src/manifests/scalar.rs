//! What an unquoted YAML scalar is to `kubectl`, which reads YAML 1.1.

use std::borrow::Cow;

/// The JSON for an unquoted scalar, unless it is a string. A number keeps its digits.
pub(super) fn literal(text: &str) -> Option<Cow<'_, str>> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some("null".into()),
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some("true".into()),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some("false".into()),
        _ if text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.')) => {
            number(&text.replace('_', "")).map(Cow::Owned)
        }
        _ => None,
    }
}

fn number(text: &str) -> Option<String> {
    let (sign, text) = text.strip_prefix('-').map_or(("", text.strip_prefix('+').unwrap_or(text)), |rest| ("-", rest));
    for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8)] {
        let digits = text.strip_prefix(prefix).filter(|digits| !digits.starts_with('+'));
        if let Some(Ok(value)) = digits.map(|digits| u64::from_str_radix(digits, radix)) {
            return Some(format!("{sign}{value}"));
        }
    }
    let (mantissa, exponent) = text.split_at_checked(text.find(['e', 'E']).unwrap_or(text.len()))?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let exponent_is_whole = exponent.get(1..).is_none_or(|power| power.parse::<i32>().is_ok());
    if !(all_digits(whole) && all_digits(fraction) && exponent_is_whole) || whole.len() + fraction.len() == 0 {
        return None;
    }
    let whole = Some(whole.trim_start_matches('0')).filter(|whole| !whole.is_empty()).unwrap_or("0");
    Some([sign, whole, if fraction.is_empty() { "" } else { "." }, fraction, exponent].concat())
}
