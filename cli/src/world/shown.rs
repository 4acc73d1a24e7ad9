//! What the commands on worlds print.

use std::fmt::Write as _;
use std::io::{self, Write as _};

use indicatif::HumanBytes;
use serde_json::{Value, json};
use spawngate_core::history::{Generation, History, Writer};
use spawngate_core::lifecycle::Millis;
use spawngate_core::text::Printable;
use spawngate_worlds::{Error, Report};

use crate::{Outcome, render};

/// One answer, in both formats.
pub struct Shown {
    text: String,
    json: Value,
}

impl Shown {
    pub fn transfer(verb: &str, world: &str, report: &Report) -> Self {
        let mut text = format!("{verb} {world}, generation {}: {}", report.generation, size(report));
        if report.uploaded_bytes > 0 {
            _ = write!(text, ", {} uploaded", HumanBytes(report.uploaded_bytes));
        }
        text.push('\n');
        report.skipped.iter().for_each(|skipped| _ = writeln!(text, "left out: {}", Printable::new(skipped)));
        let mut json = json!(report);
        json["ok"] = true.into();
        Self { text, json }
    }

    pub fn keys(keys: &[String]) -> Self {
        Self { text: keys.iter().flat_map(|key| [key, "\n"]).collect(), json: json!({"ok": true, "keys": keys}) }
    }

    pub fn history(history: &History) -> Self {
        let mut text = format!("{:12}{:22}RESTORED FROM\n", "GENERATION", "TAKEN");
        for Generation { number, taken, restored_from } in &history.generations {
            _ = writeln!(
                text,
                "{number:<12}{:22}{}",
                time(*taken),
                restored_from.map_or("-".into(), |from| from.to_string())
            );
        }
        match &history.writer {
            Some(Writer::Pod(uid)) => _ = writeln!(text, "held by the pod with uid {}", Printable::new(uid)),
            Some(Writer::Until(end)) => _ = writeln!(text, "held by an import until {}", time(*end)),
            None => {}
        }
        Self { text, json: json!({"ok": true, "generations": history.generations, "writer": history.writer}) }
    }

    pub fn verdicts(verdicts: &[(i64, Result<Report, Error>)]) -> Self {
        let (mut text, mut generations) = (String::new(), Vec::new());
        for (number, verdict) in verdicts {
            let (line, json) = match verdict {
                Ok(report) => (
                    format!("sound, {}", size(report)),
                    json!({"number": number, "ok": true, "files": report.files, "bytes": report.bytes}),
                ),
                Err(error) => (error.to_string(), json!({"number": number, "ok": false, "message": error.to_string()})),
            };
            _ = writeln!(text, "generation {number}: {}", Printable::new(&line));
            generations.push(json);
        }
        Self {
            text,
            json: json!({"ok": verdicts.iter().all(|(_, verdict)| verdict.is_ok()), "generations": generations}),
        }
    }

    pub fn print(self, is_json: bool) -> io::Result<Outcome> {
        if is_json {
            render::json(self.json.to_string().into())?;
        } else {
            io::stdout().write_all(self.text.as_bytes())?;
        }
        Ok(if self.json["ok"] == true { Outcome::Accepted } else { Outcome::NotAccepted })
    }
}

fn size(report: &Report) -> String {
    format!("{} file{}, {}", report.files, if report.files == 1 { "" } else { "s" }, HumanBytes(report.bytes))
}

fn time(millis: Millis) -> String {
    jiff::Timestamp::from_second(millis / 1000).map_or_else(|_| millis.to_string(), |time| time.to_string())
}
