//! The facts that decisions read: Kubernetes objects, prepared once.

use crate::Map;
use crate::answer::Refusal;
use crate::denial::{Why, namespace_required};
use crate::fleet::{Claim, Fleet, Occupancy, Server};
use crate::group::{Group, Network};
use crate::json::{Document, Json};
use crate::limits::MAX_NAMESPACES;
use crate::names::{CLAIM_SUFFIX, is_dns_subdomain};
use crate::objects::{Envelope, Kind, Object, Readable, agreed, each_object};
use crate::request::bad;
use crate::sorted::Sorted;
use crate::spec::{GroupType, read_spec};

/// Networks, groups, Servers and claims, ready for any number of decisions.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    namespaces: Sorted<Box<Namespace>>,
    /// The objects that name no namespace. They are in that of whichever group is asked about.
    loose: Namespace,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Namespace {
    groups: Map<Readable<Box<Group>>>,
    networks: Map<Readable<Box<Network>>>,
    fleet: Fleet,
}

/// One namespace's objects, over those that name none.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    named: &'a Namespace,
    loose: &'a Namespace,
}

impl Snapshot {
    /// Reads a JSON array of objects, or what `kubectl get -o json` prints.
    pub fn from_json(objects: &[u8]) -> Result<Self, Refusal> {
        Self::read(Document::request(objects)?.root())
    }

    #[inline(never)]
    pub(crate) fn read(objects: Json<'_>) -> Result<Self, Refusal> {
        if !objects.is_list() && objects.get("kind").is_none() {
            return Err(bad("objects", format!("objects must be a list, not {objects}")));
        }
        let mut snapshot = Self::default();
        each_object(&mut objects.items_or_self(), None, &mut |envelope| snapshot.add(envelope))
            .map_err(|(_, why)| unreadable(&why))?;
        Ok(snapshot)
    }

    #[inline(never)]
    pub(crate) fn add(&mut self, envelope: &Envelope<'_>) -> Result<(), String> {
        let Some(object) = envelope.object() else { return Ok(()) };
        let Some(name) = object.namespace else {
            self.loose.add(&object);
            return Ok(());
        };
        let namespace = self.namespaces.get_or_add(name, MAX_NAMESPACES);
        namespace.ok_or_else(|| format!("they are in more than {MAX_NAMESPACES} namespaces"))?.add(&object);
        Ok(())
    }

    /// Adds one object's JSON in the place of any earlier state of it, or with `None`, removes the object.
    pub fn update(&mut self, kind: Kind, namespace: &str, name: &str, object: Option<&str>) {
        let Some(home) = self.namespaces.get_or_add(namespace, usize::MAX) else { return };
        match kind {
            Kind::Network => _ = home.networks.remove(name),
            Kind::Group => _ = home.groups.remove(name),
            Kind::Server => home.fleet.remove_server(name),
            Kind::Claim => home.fleet.remove_claim(name),
        }
        if let Some(Ok(document)) = object.map(|object| Document::request(object.as_bytes())) {
            _ = each_object(&mut document.root().items_or_self(), None, &mut |envelope| {
                envelope.object().inspect(|object| home.add(object));
                Ok(())
            });
        }
        if home.groups.is_empty() && home.networks.is_empty() && home.fleet.is_empty() {
            self.namespaces.remove(namespace);
        }
    }

    /// The only namespace that has a group or a Server of this name. If none has, it is empty, and holds nothing.
    pub fn home(&self, kind: Kind, name: &str) -> Result<&str, Refusal> {
        let has = |named: &Namespace| match kind {
            Kind::Server => named.fleet.slot(name).is_some_and(|slot| slot.server.is_some()),
            _ => named.groups.contains_key(name),
        };
        let mut homes = self.namespaces.iter().filter(|(_, named)| has(named)).map(|(namespace, _)| namespace);
        let home = homes.next();
        homes.next().map_or(Ok(home.unwrap_or_default()), |_| Err(namespace_required(kind, name)))
    }

    /// How many of a group's Servers count against its ceiling.
    pub fn members(&self, namespace: &str, group: &str) -> u32 {
        let occupancy = self.namespaces.get(namespace).map(|named| named.fleet.occupancy(group)).unwrap_or_default();
        occupancy.live + occupancy.leaving
    }

    #[inline]
    pub(crate) fn group<'a>(
        &'a self,
        namespace: Option<&'a str>,
        name: &str,
    ) -> Result<(Scope<'a>, &'a Group), Why<'a>> {
        let (scope, group) = self.find(namespace, Kind::Group, |namespace| namespace.groups.get(name))?;
        let group =
            group.ok_or(Why::GroupNotFound { snapshot: self, namespace: namespace.filter(|name| !name.is_empty()) })?;
        Ok((scope, group.as_deref().map_err(|why| Why::Unreadable(Kind::Group, why))?))
    }

    /// The OnDemand group that a request names, and what stands around it.
    #[inline]
    pub(crate) fn on_demand_group<'a>(
        &'a self,
        namespace: Option<&'a str>,
        name: &str,
    ) -> Result<(Scope<'a>, &'a Group), Why<'a>> {
        let (scope, group) = self.group(namespace, name)?;
        if group.group_type != GroupType::OnDemand {
            return Err(Why::NotOnDemand(group.group_type));
        }
        if namespace.is_none() && scope.is_loose() {
            return Ok((self.scope_of_loose(group)?, group));
        }
        Ok((scope, group))
    }

    pub(crate) fn server<'a>(&'a self, namespace: Option<&str>, name: &str) -> Result<Option<&'a Server>, Why<'a>> {
        Ok(self.find(namespace, Kind::Server, |namespace| namespace.fleet.slot(name)?.server.as_deref())?.1)
    }

    /// Looks in the request's namespace, or else in the only one that has what `pick` wants.
    #[inline]
    fn find<'a, T>(
        &'a self,
        namespace: Option<&str>,
        kind: Kind,
        pick: impl Fn(&'a Namespace) -> Option<&'a T>,
    ) -> Result<(Scope<'a>, Option<&'a T>), Why<'a>> {
        let (named, found) = if let Some(name) = namespace {
            self.namespaces.get(name).map_or((&self.loose, None), |named| (named, pick(named)))
        } else {
            let mut homes = self.namespaces.iter().filter_map(|(_, named)| Some((&**named, Some(pick(named)?))));
            let home = homes.next();
            if homes.next().is_some() {
                return Err(Why::NamespaceRequired(kind));
            }
            home.unwrap_or((&self.loose, None))
        };
        Ok((Scope { named, loose: &self.loose }, found.or_else(|| pick(&self.loose))))
    }

    /// A group that names no namespace, as `helm template` prints it, will be applied beside its Network.
    #[cold]
    fn scope_of_loose(&self, group: &Group) -> Result<Scope<'_>, Why<'_>> {
        let only = self.namespaces.iter().len() == 1;
        let home = |named| (only || Namespace::has_network(named, &group.network)).then_some(named);
        Ok(self.find(None, Kind::Network, home)?.0)
    }

    /// What stands around a group of `namespace`, as a start would find it.
    #[cfg(feature = "manifests")]
    pub(crate) fn scope_of(&self, namespace: Option<&str>, group: &Group) -> Option<Scope<'_>> {
        match namespace {
            Some(_) => self.find(namespace, Kind::Group, |_| None::<&()>).ok().map(|(scope, _)| scope),
            None => self.scope_of_loose(group).ok(),
        }
    }

    /// The names of the groups that a request in `namespace` could mean.
    pub(crate) fn group_names<'a>(&'a self, namespace: Option<&'a str>) -> impl Iterator<Item = &'a str> {
        let named = self.namespaces.iter().filter(move |(name, _)| namespace.is_none_or(|wanted| wanted == *name));
        named.map(|(_, named)| &**named).chain([&self.loose]).flat_map(|named| named.groups.keys()).map(|name| &**name)
    }
}

pub(crate) fn unreadable(why: &str) -> Refusal {
    bad("objects", format!("the objects cannot be read: {why}"))
}

impl Namespace {
    fn has_network(&self, name: &str) -> bool {
        self.networks.contains_key(name)
    }

    fn add(&mut self, object: &Object<'_>) {
        let name = object.name;
        match object.kind {
            Kind::Network => {
                let network = Network::read(object.spec).map(Box::new);
                let network = agreed(self.networks.remove(name), network);
                self.networks.insert(name.into(), network);
            }
            Kind::Group => {
                let named = if is_dns_subdomain(name) { Ok(()) } else { Err("metadata.name is not a DNS name".into()) };
                let group = named.and_then(|()| read_spec(object.spec)).and_then(Group::new).map(Box::new);
                let group = agreed(self.groups.remove(name), group);
                self.groups.insert(name.into(), group);
            }
            Kind::Server => self.fleet.add_server(name, Server::read(object)),
            Kind::Claim => {
                if let Some(server) = name.strip_suffix(CLAIM_SUFFIX) {
                    self.fleet.add_claim(server, Claim::read(object, server));
                }
            }
        }
    }
}

impl<'a> Scope<'a> {
    #[inline]
    fn is_loose(self) -> bool {
        std::ptr::eq(self.named, self.loose)
    }

    #[inline]
    pub fn network(self, name: &str) -> Option<&'a Readable<Box<Network>>> {
        self.named.networks.get(name).or_else(|| self.loose.networks.get(name))
    }

    /// The Server of this name, and the claim that it would mount.
    #[inline]
    pub fn server_and_claim(self, name: &str) -> (Option<&'a Server>, Option<&'a Readable<Claim>>) {
        let (named, loose) = (self.named.fleet.slot(name), self.loose.fleet.slot(name));
        let server = named.and_then(|slot| slot.server.as_deref()).or_else(|| loose?.server.as_deref());
        (server, named.and_then(|slot| slot.claim.as_ref()).or_else(|| loose?.claim.as_ref()))
    }

    #[inline]
    pub fn occupancy(self, group: &str) -> Occupancy {
        let named = self.named.fleet.occupancy(group);
        let loose = if self.is_loose() { Occupancy::default() } else { self.loose.fleet.occupancy(group) };
        Occupancy { live: named.live + loose.live, leaving: named.leaving + loose.leaving }
    }
}
