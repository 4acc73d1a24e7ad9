//! `spawngate check`

use anyhow::Context as _;
use serde_json::json;
use spawngate_core::Code;
use spawngate_core::answer::{self, Accepted, Refusal};
use spawngate_core::lint::{Severity, lint};
use spawngate_core::text::Printable;

use crate::args::Check;
use crate::rules::Rules;
use crate::{Outcome, input, render};

/// How many of lint's errors follow an object that cannot be read or found.
const SHOWN_FINDINGS: usize = 10;

pub fn run(args: &Check) -> anyhow::Result<Outcome> {
    let (manifests, errors) = input::manifests(&args.files.paths);
    // A file that cannot be read might hold the very claim or Network that decides this start.
    if let Some(error) = errors.into_iter().next() {
        if args.output.is_json() {
            let code = if manifests.is_past_limit() { Code::PastLimit } else { Code::BadRequest };
            let mut json = Vec::new();
            answer::write_refusal(&Refusal::new(code, Printable::new(&format!("{error:#}")).to_string()), &mut json);
            render::json(json)?;
        }
        return Err(error);
    }
    let request = json!({
        "op": "start",
        "namespace": args.namespace,
        "group": args.group,
        "key": args.key,
        "options": args.size.options(),
        "explain": args.explain || !args.output.is_json(),
    });
    let json = Rules::new(&args.engine)?.eval_against(&manifests, &serde_json::to_vec(&request)?)?;
    let answer = answer::read::<Accepted>(&json).context("the module's answer cannot be read")?;
    let outcome = render::answer(&args.output, json, &answer, |accepted| render::accepted(accepted, "would start"))?;
    if answer.as_ref().is_err_and(|refusal| {
        matches!(refusal.code, Code::UnreadableObject | Code::GroupNotFound | Code::NetworkMissing)
    }) {
        let errors = lint(&manifests, &[]).into_iter().filter(|finding| finding.severity == Severity::Error);
        render::findings(&mut anstream::stderr(), errors.take(SHOWN_FINDINGS))?;
    }
    Ok(outcome)
}
