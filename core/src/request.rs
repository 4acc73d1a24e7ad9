//! Reads a request's JSON.

use crate::answer::Refusal;
use crate::json::Json;
use crate::text::{Printable, Quoted, closest};
use crate::{Code, Field, Options};

/// A request's keys, whatever its `op`.
#[derive(Default)]
pub(crate) struct Request<'a> {
    pub op: Option<&'a str>,
    pub namespace: Option<&'a str>,
    pub group: Option<&'a str>,
    pub key: Option<&'a str>,
    pub server: Option<&'a str>,
    pub input: Option<&'a str>,
    pub options: Options<'a>,
    pub explain: bool,
    /// Only the operator has a run that is not dry.
    pub dry_run: bool,
    pub objects: Option<Json<'a>>,
    /// The group and the name of the server whose plugin asks.
    pub caller: Option<(&'a str, &'a str)>,
}

impl<'a> Request<'a> {
    #[inline(never)]
    pub fn read(&mut self, request: Json<'a>) -> Result<(), Refusal> {
        if !request.is_mapping() {
            return Err(Refusal::new(
                Code::BadRequest,
                format!("a request must be a mapping with an op, not {request}"),
            ));
        }
        for (key, value) in request.entries() {
            match key {
                "op" => set(&mut self.op, key, value),
                "group" => set(&mut self.group, key, value),
                "key" => set(&mut self.key, key, value),
                "namespace" => set(&mut self.namespace, key, value),
                "server" => set(&mut self.server, key, value),
                "input" => set(&mut self.input, key, value),
                "options" if value.is_mapping() || value.is_null() => self.read_options(value),
                "options" => Err(mistyped(key, "a mapping", value)),
                "objects" if self.objects.is_some() => Err(repeated(key)),
                "objects" => {
                    self.objects = value.present();
                    Ok(())
                }
                "caller" => self.read_caller(value),
                "explain" => set_flag(&mut self.explain, key, value),
                "dryRun" => set_flag(&mut self.dry_run, key, value),
                _ => refuse_misspelt(key),
            }?;
        }
        Ok(())
    }

    fn read_caller(&mut self, caller: Json<'a>) -> Result<(), Refusal> {
        let [group, server] = caller.pick(["group", "server"]).map(|name| name.and_then(Json::string));
        self.caller = group.zip(server);
        let expected = "a mapping with a group and a server";
        if self.caller.is_some() || caller.is_null() { Ok(()) } else { Err(mistyped("caller", expected, caller)) }
    }

    fn read_options(&mut self, options: Json<'a>) -> Result<(), Refusal> {
        for (key, value) in options.entries() {
            set(&mut self.options[Field::named(key).ok_or_else(|| unknown_option(key))?], key, value)?;
        }
        Ok(())
    }
}

fn set<'a>(place: &mut Option<&'a str>, key: &str, value: Json<'a>) -> Result<(), Refusal> {
    if place.is_some() {
        return Err(repeated(key));
    }
    *place = value.string();
    if place.is_some() || value.is_null() { Ok(()) } else { Err(mistyped(key, "a string", value)) }
}

fn set_flag(place: &mut bool, key: &str, value: Json<'_>) -> Result<(), Refusal> {
    *place |= value.raw() == "true";
    if matches!(value.raw(), "true" | "false" | "null") { Ok(()) } else { Err(mistyped(key, "true or false", value)) }
}

pub(crate) fn required<T>(value: Option<T>, key: &str) -> Result<T, Refusal> {
    value.ok_or_else(|| bad(key, format!("the request has no {key}")))
}

#[cold]
fn repeated(key: &str) -> Refusal {
    bad(key, format!("{key} is given twice"))
}

#[cold]
fn mistyped(key: &str, expected: &str, value: Json<'_>) -> Refusal {
    bad(key, format!("{key} must be {expected}, not {value}"))
}

#[cold]
fn unknown_option(key: &str) -> Refusal {
    let message = match closest(key, &mut Field::ALL.into_iter().map(Field::name)) {
        Some(meant) => format!("{} is not an option; did you mean {meant}?", Quoted(key)),
        None => {
            format!("{} is none of the options memoryRequest, memoryLimit, cpuRequest, cpuLimit and heap", Quoted(key))
        }
    };
    Refusal::new(Code::UnknownOption, message).at("options")
}

/// A newer client may send keys that we do not know, but a slip that would drop the options must not pass for one.
#[cold]
fn refuse_misspelt(key: &str) -> Result<(), Refusal> {
    let is_size = Field::named(key).is_some() || matches!(key, "opts" | "resources");
    match closest(key, &mut ["options", "objects", "namespace", "dryRun"].into_iter()).or(is_size.then_some("options"))
    {
        Some(meant) => Err(bad(key, format!("{} is not a key of a request; did you mean {meant}?", Quoted(key)))),
        None => Ok(()),
    }
}

#[cold]
pub(crate) fn bad(field: &str, message: String) -> Refusal {
    Refusal::new(Code::BadRequest, message).at(format!("{}", Printable::new(field)))
}
