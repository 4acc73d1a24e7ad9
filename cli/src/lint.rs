//! `spawngate lint`

use std::io::{self, Write as _};

use serde::Serialize;
use spawngate_core::lint::{Finding, MAX_FINDINGS, Severity, lint};
use spawngate_core::text::Printable;

use crate::args::Lint;
use crate::{Outcome, input, render};

#[derive(Serialize)]
struct Report<'a> {
    ok: bool,
    findings: &'a [Finding],
}

pub fn run(args: &Lint) -> anyhow::Result<Outcome> {
    let (manifests, errors) = input::manifests(&args.files.paths);
    let findings = if manifests.is_past_limit() { Vec::new() } else { lint(&manifests, &args.allow) };
    let problems = findings.iter().filter(|finding| finding.severity > Severity::Note).count();
    let ok = errors.is_empty() && problems == 0;
    if args.output.is_json() {
        writeln!(io::stdout(), "{}", serde_json::to_string(&Report { ok, findings: &findings })?)?;
    } else {
        let summary = match problems {
            0 if !ok => "",
            0 => "no problems\n",
            1 => "1 problem\n",
            _ if findings.len() == MAX_FINDINGS => &format!("{problems} problems, and it stopped looking\n"),
            _ => &format!("{problems} problems\n"),
        };
        render::findings(&mut anstream::stdout(), findings)?;
        io::stdout().write_all(summary.as_bytes())?;
    }
    for error in &errors {
        render::error(&Printable::new(&format!("{error:#}")));
    }
    Ok(match (ok, errors.is_empty()) {
        (true, _) => Outcome::Accepted,
        (false, true) => Outcome::NotAccepted,
        (false, false) => Outcome::Unreadable,
    })
}
