//! Is there a node with room for this pod? The sums are kept up to date, so no answer looks at other pods.

mod load;
mod node;

use std::collections::BTreeMap;

pub use load::{Load, PodRequests};
pub use node::{Constraints, Node, Taint};

use crate::Map;

/// What one more pod would ask for.
#[derive(Clone, Debug, Default)]
pub struct Need {
    /// How much.
    pub load: Load,
    /// Where.
    pub constraints: Constraints,
}

/// A node's name, and what one pod takes of it.
pub type Share = (String, Load);

/// What is taken on each node. A pod is known by its namespace, a slash and its name.
#[derive(Clone, Debug, Default)]
pub struct Ledger {
    taken: Map<Load>,
    pods: BTreeMap<String, Entry>,
}

#[derive(Clone, Debug, Default)]
struct Entry {
    placed: Option<Share>,
    promised: Option<Share>,
}

impl Entry {
    fn share(&self) -> Option<&Share> {
        self.placed.as_ref().or(self.promised.as_ref())
    }
}

impl Ledger {
    /// A pod is on a node, or with `None`, is on none any more.
    pub fn place(&mut self, pod: &str, share: Option<Share>) {
        self.change(pod, |entry| entry.placed = share);
    }

    /// A start was given room. That counts until its pod is seen there, or the promise is taken back.
    pub fn promise(&mut self, pod: &str, share: Option<Share>) {
        self.change(pod, |entry| entry.promised = share);
    }

    fn change(&mut self, pod: &str, change: impl FnOnce(&mut Entry)) {
        let mut entry = self.pods.remove(pod).unwrap_or_default();
        if let Some((node, load)) = entry.share() {
            let taken = self.taken.entry(node.as_str().into()).or_default();
            taken.subtract(load);
            if Load::default().fits(taken) {
                self.taken.remove(node.as_str());
            }
        }
        change(&mut entry);
        if let Some((node, load)) = entry.share() {
            self.taken.entry(node.as_str().into()).or_default().add(load);
            self.pods.insert(pod.to_owned(), entry);
        }
    }

    /// The room on the `nodes` that take pods, less `buffer` percent. The `warm` pods give way if they must.
    pub fn room<'a>(
        &'a self,
        nodes: impl Iterator<Item = (&'a str, &'a Node)>,
        buffer: u8,
        warm: impl IntoIterator<Item = &'a str>,
    ) -> Room<'a> {
        let mut yielding = BTreeMap::<_, Vec<_>>::new();
        for (pod, (node, load)) in warm.into_iter().filter_map(|pod| Some((pod, self.pods.get(pod)?.share()?))) {
            yielding.entry(&**node).or_default().push((pod, load));
        }
        let open = nodes.filter(|(_, node)| node.ready && !node.cordoned).map(|(name, node)| {
            let whole = node.allocatable.less_buffer(buffer);
            let mut free = whole.clone();
            self.taken.get(name).inspect(|taken| free.subtract(taken));
            Space { name, node, whole, free, warm: yielding.remove(name).unwrap_or_default() }
        });
        Room(open.collect())
    }
}

/// The free room at one moment, to be handed out.
#[derive(Debug)]
pub struct Room<'a>(Vec<Space<'a>>);

#[derive(Debug)]
struct Space<'a> {
    name: &'a str,
    node: &'a Node,
    whole: Load,
    free: Load,
    warm: Vec<(&'a str, &'a Load)>,
}

/// Where a pod goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    /// The node that was counted.
    pub node: String,
    /// The warm pods that must go first.
    pub displaced: Vec<String>,
}

impl Room<'_> {
    /// Takes room on the node where the fewest warm pods must go, and of those on the emptiest, as JVMs start slowly
    /// side by side.
    pub fn take(&mut self, need: &Need) -> Option<Placement> {
        let allowed = self.0.iter_mut().filter(|space| need.constraints.allow(space.name, space.node));
        let (displaced, space) = allowed
            .filter_map(|space| Some((space.must_displace(&need.load)?, space)))
            .min_by_key(|(displaced, space)| (*displaced, -space.free.holds(&need.load)))?;
        let displaced = space.warm.drain(..displaced).map(|(pod, load)| {
            space.free.add(load);
            pod.to_owned()
        });
        let displaced = displaced.collect();
        space.free.subtract(&need.load);
        Some(Placement { node: space.name.to_owned(), displaced })
    }

    /// Closes the node that is nearest to having room, so that smaller pods cannot keep it full for ever.
    pub fn save_up(&mut self, need: &Need) {
        let could = |(_, space): &(usize, &Space<'_>)| {
            space.whole.fits(&need.load) && need.constraints.allow(space.name, space.node)
        };
        let nearest = self.0.iter().enumerate().filter(could).max_by_key(|(_, space)| space.free.holds(&need.load));
        if let Some((index, _)) = nearest {
            self.0.remove(index);
        }
    }
}

impl Space<'_> {
    fn must_displace(&self, pod: &Load) -> Option<usize> {
        if self.free.fits(pod) {
            return Some(0);
        }
        let mut free = self.free.clone();
        let last = self.warm.iter().position(|(_, load)| {
            free.add(load);
            free.fits(pod)
        });
        last.map(|index| index + 1)
    }
}
