//! Bytes in, bytes out: the one entry that the command, the module and the HTTP API share.

use crate::access::Target;
use crate::answer::{self, Canonical, Refusal, Version};
use crate::json::Document;
use crate::request::{Request, bad, required};
use crate::text::Quoted;
use crate::{RULES_VERSION, Snapshot, resources};

/// Appends the answer to one JSON request to `out`. Every input gets one.
///
/// With `prepared`, the request is decided against those objects and must bring none of its own.
pub fn eval(prepared: Option<&Snapshot>, request: &[u8], out: &mut Vec<u8>) {
    if let Err(refusal) = dispatch(prepared, request, out) {
        answer::write_refusal(&refusal, out);
    }
}

fn dispatch(prepared: Option<&Snapshot>, bytes: &[u8], out: &mut Vec<u8>) -> Result<(), Refusal> {
    let document = Document::request(bytes)?;
    let mut request = Request::default();
    request.read(document.root())?;
    answer(prepared, &request, out)
        .map_err(|refusal| if request.caller.is_some() { refusal.for_backend() } else { refusal })
}

#[inline(never)]
fn answer(prepared: Option<&Snapshot>, request: &Request<'_>, out: &mut Vec<u8>) -> Result<(), Refusal> {
    let own = request.objects.map(Snapshot::read).transpose()?;
    let op = required(request.op, "op")?;
    let snapshot = || match (prepared, own.as_ref()) {
        (Some(_), Some(_)) => Err(bad("objects", "a request on prepared objects cannot bring its own".to_owned())),
        (prepared, own) => required(prepared.or(own), "objects"),
    };
    let namespace = request.namespace.filter(|namespace| !namespace.is_empty());
    let group = || required(request.group, "group");
    let key = || required(request.key, "key");
    if let Some((own_group, own_server)) = request.caller {
        let target = match op {
            "start" | "delete" => Target::Key(group()?, key()?),
            "stop" => Target::Server(required(request.server, "server")?),
            _ => Target::Server(own_server),
        };
        snapshot()?.plugin(namespace, own_group, own_server).may_here(target)?;
    }
    match op {
        "start" => {
            let start = snapshot()?.start(namespace, group()?, key()?, &request.options);
            answer::write_ok(&start.map_err(|denial| denial.refusal())?.answer(request.explain), out);
        }
        "resolve" => {
            answer::write_ok(&snapshot()?.resolve(namespace, group()?, &request.options, request.explain)?, out)
        }
        "bounds" => answer::write_ok(&snapshot()?.bounds(namespace, group()?, &request.options)?, out),
        "stop" => answer::write_ok(&snapshot()?.stop(namespace, required(request.server, "server")?)?, out),
        "delete" => answer::write_ok(&snapshot()?.delete(namespace, group()?, key()?, None)?, out),
        "quantity" => {
            let input = required(request.input, "input")?;
            let canonical = input.parse().map_err(|error| resources::not_a_quantity(None, input, error))?;
            answer::write_ok(&Canonical { canonical }, out);
        }
        "version" => answer::write_ok(&Version { rules_version: RULES_VERSION.into() }, out),
        _ => {
            let message =
                format!("op {} is none of start, stop, delete, resolve, bounds, quantity and version", Quoted(op));
            return Err(bad("op", message));
        }
    }
    Ok(())
}
