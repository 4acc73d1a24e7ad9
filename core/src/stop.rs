//! May this server be stopped?

use crate::answer::{Refusal, Stopped};
use crate::objects::Kind;
use crate::text::Quoted;
use crate::{Code, Snapshot, denial};

impl Snapshot {
    /// Decides a stop. Only a private server may be stopped, so that a wrong name cannot take a lobby down.
    #[inline(never)]
    pub fn stop(&self, namespace: Option<&str>, name: &str) -> Result<Stopped, Refusal> {
        let refuse = |code, message| Refusal::new(code, message).at("server");
        let server = self.server(namespace, name).map_err(|_| denial::namespace_required(Kind::Server, name))?;
        let server =
            server.ok_or_else(|| refuse(Code::ServerNotFound, format!("there is no server {}", Quoted(name))))?;
        let member = server.member.as_ref().map_err(|why| denial::unreadable(Kind::Server, name, why))?;
        if member.key.is_empty() {
            let message =
                format!("server {} has no key: only members of an OnDemand group can be stopped", Quoted(name));
            return Err(refuse(Code::NotAMember, message));
        }
        Ok(Stopped { name: name.to_owned() })
    }
}
