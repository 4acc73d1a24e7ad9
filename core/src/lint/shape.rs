//! Holds a manifest to the fields and types that the API server takes.

use std::collections::BTreeSet;
use std::fmt::Write as _;

use super::{DidYouMean, LintCode, Report};
use crate::Quantity;
use crate::json::Json;
use crate::resources::is_millibytes;
use crate::text::{Printable, closest};

pub(super) enum Shape {
    /// Kubernetes' own structure, which is not looked into.
    Any,
    /// A field of Spawnery's that nothing here would carry out.
    NotRun,
    Bool,
    /// A string of at most so many characters.
    Text(usize),
    /// A string that is neither empty nor very long.
    Name,
    OneOf(&'static [&'static str]),
    /// A whole number of 32 bits, and at least this.
    Whole(i32),
    Quantity,
    List(&'static Shape),
    Map(&'static Shape),
    /// A list or a map with at least and at most so many entries.
    Counted(usize, usize, &'static Shape),
    Fields(&'static [Field]),
}

pub(super) struct Field {
    name: &'static str,
    shape: Shape,
    required: bool,
}

pub(super) const fn required(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, required: true }
}

pub(super) const fn optional(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, required: false }
}

impl Shape {
    /// `path` leads to `node`, and is as it was afterwards.
    pub fn check(&self, report: &mut Report<'_>, node: Json<'_>, path: &mut String) {
        let string = node.string();
        let expected = match self {
            _ if node.is_null() => return,
            Self::Any => return,
            Self::NotRun => {
                return report.add(
                    node,
                    LintCode::FieldNotAllowed,
                    format_args!("{path} is not allowed: Spawngate does not carry it out"),
                );
            }
            Self::Counted(least, most, shape) => {
                shape.check(report, node, path);
                if !(node.is_list() || node.is_mapping())
                    || (*least..=*most).contains(&(node.items().count() + node.entries().count()))
                {
                    return;
                }
                return report.add(
                    node,
                    LintCode::BadValue,
                    format_args!("{path} must have from {least} to {most} entries"),
                );
            }
            Self::Quantity => return check_quantity(report, node, path),
            Self::List(item) if node.is_list() => {
                for (index, child) in node.items().enumerate() {
                    within(path, format_args!("[{index}]"), |path| item.check(report, child, path));
                }
                return;
            }
            Self::Map(value) if node.is_mapping() => {
                return each_key(report, node, path, |report, _, child, path| value.check(report, child, path));
            }
            Self::Fields(fields) if node.is_mapping() => return check_fields(report, node, path, fields),
            Self::Bool if matches!(node.raw(), "true" | "false") => return,
            Self::Text(most) if string.is_some_and(|text| text.chars().count() <= *most) => return,
            Self::Name if string.is_some_and(|text| (1..=512).contains(&text.len())) => return,
            Self::OneOf(words) if string.is_some_and(|text| words.contains(&text)) => return,
            Self::Whole(least)
                if node.whole().is_some_and(|number| i32::try_from(number).is_ok_and(|number| number >= *least)) =>
            {
                return;
            }

            Self::Text(_) | Self::Name if string.is_none() && node.text().is_some() => "a string in quotes".to_owned(),
            Self::Text(most) if string.is_some() => format!("at most {most} characters"),
            Self::Text(_) => "a string".to_owned(),
            Self::Name => "a string of 1 to 512 characters".to_owned(),
            Self::List(_) => "a list".to_owned(),
            Self::Map(_) | Self::Fields(_) => "a mapping".to_owned(),
            Self::Bool => "true or false".to_owned(),
            Self::OneOf(words) => format!("one of {}", words.join(", ")),
            Self::Whole(i32::MIN) => "a whole number without quotes".to_owned(),
            Self::Whole(least) => format!("a whole number from {least} up, without quotes"),
        };
        report.add(node, LintCode::BadValue, format_args!("{path} must be {expected}, not {node}"));
    }
}

fn check_fields(report: &mut Report<'_>, node: Json<'_>, path: &mut String, fields: &[Field]) {
    let mut given = Vec::new();
    each_key(report, node, path, |report, key, child, path| {
        if let Some(field) = fields.iter().find(|field| field.name == key) {
            given.extend((!child.is_null()).then_some(field.name));
            field.shape.check(report, child, path);
        } else {
            let meant = closest(key, &mut fields.iter().map(|field| field.name));
            given.extend(meant);
            report.add(child, LintCode::UnknownField, format_args!("{path} is not a field{}", DidYouMean(meant)));
        }
    });
    for field in fields.iter().filter(|field| field.required && !given.contains(&field.name)) {
        let dot = if path.is_empty() { "" } else { "." };
        report.add(node, LintCode::FieldRequired, format_args!("{path}{dot}{} is required", field.name));
    }
}

fn each_key(
    report: &mut Report<'_>,
    node: Json<'_>,
    path: &mut String,
    mut check: impl FnMut(&mut Report<'_>, &str, Json<'_>, &mut String),
) {
    let mut seen = BTreeSet::new();
    let dot = if path.is_empty() { "" } else { "." };
    for (key, child) in node.entries() {
        within(path, format_args!("{dot}{}", Printable::cut(key, 80)), |path| {
            if seen.insert(key) {
                check(report, key, child, path);
            } else {
                report.add(child, LintCode::RepeatedField, format_args!("{path} is given twice"));
            }
        });
    }
}

fn within(path: &mut String, step: std::fmt::Arguments<'_>, check: impl FnOnce(&mut String)) {
    let length = path.len();
    _ = path.write_fmt(step);
    check(path);
    path.truncate(length);
}

fn check_quantity(report: &mut Report<'_>, node: Json<'_>, path: &str) {
    let text = node.text().unwrap_or_default();
    match Quantity::in_manifest(node) {
        Err(why) => report.add(node, LintCode::BadValue, format_args!("{path}: {why}")),
        Ok(value) if !node.raw().starts_with('"') && !value.is_whole() => {
            let message =
                format_args!("{path}: the API server takes a fraction only in quotes; write \"{text}\" or {value}");
            report.add(node, LintCode::UnquotedFraction, message);
        }
        Ok(value)
            if matches!(path.rsplit('.').next(), Some("memory" | "nonHeap" | "size")) && is_millibytes(text, value) =>
        {
            let message = format_args!(
                "{path} {text} is in thousandths of a byte; did you mean {}Mi?",
                text.trim_end_matches('m')
            );
            report.add(node, LintCode::Millibytes, message);
        }
        Ok(_) => {}
    }
}
