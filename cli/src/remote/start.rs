//! `spawngate start`

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Context as _;
use serde_json::{Value, json};
use spawngate_core::answer::{Accepted, Refusal};
use spawngate_core::api::{Call, Op, ServerInfo, WatchEvent};
use spawngate_core::lifecycle::Phase;
use spawngate_core::text::Printable;
use spawngate_core::{Reason, Sizes};

use super::args::Start;
use super::client::Client;
use crate::{Outcome, render};

const PAUSE: Duration = Duration::from_millis(500);

pub fn run(args: &Start) -> anyhow::Result<Outcome> {
    let (client, options, is_json) =
        (Client::new(&args.operator)?, args.size.options(), args.operator.output.is_json());
    let call = Call {
        group: args.group.clone(),
        key: args.key.clone(),
        options: Sizes::from_fn(|field| options[field].map(str::to_owned)),
        explain: !is_json,
        dry_run: args.dry_run,
        ..Call::default()
    };
    let mut wait = Wait { began: Instant::now(), limit: Duration::from_secs(args.timeout.into()), said: String::new() };
    let answer = loop {
        let answer = client.decide::<Accepted>(Op::Start, &call)?;
        match &answer.verdict {
            Err(refusal) if args.wait && passes(refusal) && wait.left().is_some() => wait.pause(&refusal.message),
            _ => break answer,
        }
    };
    let show =
        |accepted: &Accepted| render::accepted(accepted, if args.dry_run { "would start" } else { "is starting" });
    let Some(accepted) = answer.verdict.as_ref().ok().filter(|_| args.wait) else {
        return super::print(&args.operator, answer, show);
    };
    if !is_json {
        show(accepted)?;
    }
    let name = accepted.name.context("the answer has no name")?;
    let ready = wait.until_ready(&client, &name);
    match &ready {
        _ if is_json => {
            let mut json: Value = serde_json::from_slice(&answer.json)?;
            match &ready {
                Ok(server) => (json["address"], json["server"]) = (json!(server.address), json!(server)),
                Err(why) => {
                    (json["ok"], json["reason"], json["message"]) =
                        (false.into(), json!(Reason::Unavailable), json!(why))
                }
            }
            render::json(json.to_string().into_bytes())?;
        }
        Ok(server) => render::ready(&name, server.address.as_deref().unwrap_or_default())?,
        Err(why) => render::error(&format_args!("{name} is not ready: {}", Printable::new(why))),
    }
    Ok(if ready.is_ok() { Outcome::Accepted } else { Outcome::NotAccepted })
}

/// Whether asking again can help.
fn passes(refusal: &Refusal) -> bool {
    matches!(refusal.reason, Reason::Unavailable | Reason::RateLimited)
}

struct Wait {
    began: Instant,
    limit: Duration,
    said: String,
}

impl Wait {
    fn left(&self) -> Option<Duration> {
        self.limit.checked_sub(self.began.elapsed())
    }

    /// Says why it is waiting, unless it has just said so.
    fn say(&mut self, why: &str) {
        if self.said != why {
            eprintln!("{:5.1}s  {}", self.began.elapsed().as_secs_f32(), Printable::new(why));
            why.clone_into(&mut self.said);
        }
    }

    fn pause(&mut self, why: &str) {
        self.say(why);
        thread::sleep(PAUSE);
    }

    fn until_ready(&mut self, client: &Client, name: &str) -> Result<ServerInfo, String> {
        while let Some(left) = self.left() {
            let events = match client.watch(name, left) {
                Ok(Ok(events)) => events,
                Ok(Err(refusal)) if !passes(&refusal) => return Err(refusal.message),
                failed => {
                    let why = failed.map_or_else(
                        |error| format!("{error:#}"),
                        |watch| watch.err().map(|refusal| refusal.message).unwrap_or_default(),
                    );
                    self.pause(&why);
                    continue;
                }
            };
            for event in events {
                let server = match event {
                    WatchEvent::Sync { mut servers } => servers.pop(),
                    WatchEvent::Changed { server } => Some(server),
                    WatchEvent::Removed { .. } => None,
                    WatchEvent::Heartbeat => continue,
                };
                let server = server.ok_or("it was stopped")?;
                let state = format!("{:?}: {}", server.phase, server.message);
                match server.phase {
                    Phase::Ready => return Ok(server),
                    Phase::Pending | Phase::Starting => self.say(&state),
                    _ => return Err(state),
                }
            }
        }
        Err(format!("it is still starting after {} seconds; {}", self.limit.as_secs(), self.said))
    }
}
