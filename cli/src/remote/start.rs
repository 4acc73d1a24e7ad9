//! `spawngate start`

use spawngate_core::Sizes;
use spawngate_core::answer::Accepted;
use spawngate_core::api::{Call, Op};

use super::args::Start;
use super::client::Client;
use super::wait::Wait;
use crate::{Outcome, render};

pub fn run(args: &Start) -> anyhow::Result<Outcome> {
    let (client, options) = (Client::new(&args.operator)?, args.size.options());
    let call = Call {
        group: args.group.clone(),
        key: args.key.clone(),
        options: Sizes::from_fn(|field| options[field].map(str::to_owned)),
        explain: !args.operator.output.is_json(),
        dry_run: args.dry_run,
        ..Call::default()
    };
    let show =
        |accepted: &Accepted| render::accepted(accepted, if args.dry_run { "would start" } else { "is starting" });
    let name = |accepted: &Accepted| accepted.name.map(|name| name.to_string());
    Wait::new(&args.wait).run(&client, &args.operator, || client.decide(Op::Start, &call), show, name)
}
