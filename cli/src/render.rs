//! Answers as a person reads them. `anstream` drops the colours unless the output is a terminal.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use spawngate_core::answer::{Accepted, Refusal};
use spawngate_core::lint::{Finding, Severity};
use spawngate_core::text::{Printable, word};
use spawngate_core::{Field, Reason};

use crate::Outcome;
use crate::args::Output;

const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const UNWISE: Style = AnsiColor::Yellow.on_default().bold();
const STRONG: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();

/// Prints an answer in the format that was asked for.
pub fn answer<T>(
    output: &Output,
    bytes: Vec<u8>,
    verdict: &Result<T, Refusal>,
    accepted: impl FnOnce(&T) -> io::Result<()>,
) -> io::Result<Outcome> {
    let outcome = match verdict {
        Ok(_) => Outcome::Accepted,
        Err(refusal) if refusal.reason == Reason::Invalid => Outcome::Unreadable,
        Err(_) => Outcome::NotAccepted,
    };
    match verdict {
        _ if output.is_json() => json(bytes)?,
        Ok(answer) => accepted(answer)?,
        Err(invalid) if outcome == Outcome::Unreadable => error(invalid),
        Err(refused) => refusal(refused)?,
    }
    Ok(outcome)
}

pub fn json(mut bytes: Vec<u8>) -> io::Result<()> {
    bytes.push(b'\n');
    io::stdout().write_all(&bytes)
}

#[cfg(feature = "remote")]
pub fn done(name: &str, what: &str) -> io::Result<()> {
    writeln!(anstream::stdout(), "{GOOD}accepted:{GOOD:#} {} {what}", Printable::new(name))
}

#[cfg(feature = "remote")]
pub fn ready(name: &str, address: &str) -> io::Result<()> {
    writeln!(anstream::stdout(), "{GOOD}Ready:{GOOD:#} {name} at {}", Printable::new(address))
}

/// `verb` says what happens to a server that is not running yet.
pub fn accepted(answer: &Accepted, verb: &str) -> io::Result<()> {
    let name = answer.name.unwrap_or_default();
    let verb = if answer.already_running == Some(true) { "is already running" } else { verb };
    let mut text = format!("{GOOD}accepted:{GOOD:#} {} {verb}\n", Printable::new(&name));
    let sizes = answer.resources.unwrap_or_default();
    let width = Field::ALL.iter().filter_map(|&field| sizes[field]).map(|value| value.canonical().len()).max();
    for field in Field::ALL {
        let Some((value, width)) = sizes[field].zip(width) else { continue };
        let why = answer.explanation.as_ref().and_then(|all| all[field].as_ref()).map_or("", |why| &why.message);
        _ = writeln!(text, "  {:13}  {STRONG}{value:width$}{STRONG:#}  {FAINT}{why}{FAINT:#}", field.name());
    }
    if answer.resources.is_none() {
        _ = writeln!(
            text,
            "  {FAINT}with the resources of its group or Network, as it has no size of its own{FAINT:#}"
        );
    }
    for warning in &answer.warnings {
        _ = writeln!(text, "{UNWISE}warning:{UNWISE:#} {} {}", warning.message, code(warning.code));
    }
    anstream::stdout().write_all(text.as_bytes())
}

fn refusal(refusal: &Refusal) -> io::Result<()> {
    writeln!(anstream::stdout(), "{BAD}{}:{BAD:#} {refusal} {}", word(refusal.reason), code(refusal.code))
}

pub fn error(message: &dyn Display) {
    _ = writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {message}");
}

pub fn findings(out: &mut dyn Write, findings: impl IntoIterator<Item = Finding>) -> io::Result<()> {
    let mut text = String::new();
    for Finding { file, line, severity, code: rule, message } in findings {
        let style = match severity {
            Severity::Error => BAD,
            Severity::Warning => UNWISE,
            Severity::Note => STRONG,
        };
        let file = Printable::new(&file);
        _ = writeln!(
            text,
            "{STRONG}{file}:{line}:{STRONG:#} {style}{}:{style:#} {message} {}",
            word(severity),
            code(rule)
        );
    }
    out.write_all(text.as_bytes())
}

fn code(code: impl Serialize) -> String {
    format!("{FAINT}[{}]{FAINT:#}", word(code))
}
