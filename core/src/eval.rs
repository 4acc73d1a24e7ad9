//! Bytes in, bytes out: the one entry that the command, the module and the HTTP API share.

use std::borrow::Cow;

use crate::answer::{self, Canonical, Refusal};
use crate::request::{Request, bad};
use crate::text::Quoted;
use crate::{Snapshot, resources};

/// Appends the answer to one JSON request to `out`. Every input gets one.
///
/// With `prepared`, the request is decided against those objects and must bring none of its own.
pub fn eval(prepared: Option<&Snapshot>, request: &[u8], out: &mut Vec<u8>) {
    if let Err(refusal) = dispatch(prepared, request, out) {
        answer::write_refusal(&refusal, out);
    }
}

fn dispatch(prepared: Option<&Snapshot>, bytes: &[u8], out: &mut Vec<u8>) -> Result<(), Refusal> {
    let mut request = Request::default();
    request.read(bytes)?;
    let op = required(request.op.as_ref(), "op")?;
    let snapshot = || match (prepared, request.objects.as_deref()) {
        (Some(snapshot), None) | (None, Some(snapshot)) => Ok(snapshot),
        (None, None) => Err(missing("objects")),
        (Some(_), Some(_)) => Err(bad("objects", "a request on prepared objects cannot bring its own".to_owned())),
    };
    let namespace = request.namespace.as_deref().filter(|namespace| !namespace.is_empty());
    let group = || required(request.group.as_ref(), "group");
    let key = || required(request.key.as_ref(), "key");
    match op {
        "start" => {
            let start = snapshot()?.start(namespace, group()?, key()?, &request.options);
            answer::write_ok(&start.map_err(|denial| denial.refusal())?.answer(request.explain), out);
        }
        "resolve" => {
            answer::write_ok(&snapshot()?.resolve(namespace, group()?, &request.options, request.explain)?, out)
        }
        "bounds" => answer::write_ok(&snapshot()?.bounds(namespace, group()?, &request.options)?, out),
        "stop" => answer::write_ok(&snapshot()?.stop(namespace, required(request.server.as_ref(), "server")?)?, out),
        "delete" => answer::write_ok(&snapshot()?.delete(namespace, group()?, key()?)?, out),
        "quantity" => {
            let input = required(request.input.as_ref(), "input")?;
            let canonical = input.parse().map_err(|error| resources::not_a_quantity(None, input, error))?;
            answer::write_ok(&Canonical { canonical }, out);
        }
        _ => {
            let message = format!("op {} is none of start, stop, delete, resolve, bounds and quantity", Quoted(op));
            return Err(bad("op", message));
        }
    }
    Ok(())
}

fn required<'a>(value: Option<&'a Cow<'_, str>>, key: &str) -> Result<&'a str, Refusal> {
    value.map(|value| &**value).ok_or_else(|| missing(key))
}

fn missing(key: &str) -> Refusal {
    bad(key, format!("the request has no {key}"))
}
