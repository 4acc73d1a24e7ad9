//! What pods ask of a node, added up as the scheduler does.

use crate::Quantity;
use crate::spec::Resources;

const PODS: &str = "pods";

/// An amount of each resource, in thousandths.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Load {
    /// CPU, memory and pods, which nearly every load is made of, and so cost no allocation.
    usual: [i128; 3],
    others: Vec<(Box<str>, i128)>,
}

const USUAL: [&str; 3] = ["cpu", "memory", PODS];

/// The requests in a pod's spec.
#[derive(Clone, Debug, Default)]
pub struct PodRequests {
    /// Each container's.
    pub containers: Vec<Load>,
    /// Each init container's, in order, and whether it is a sidecar.
    pub init_containers: Vec<(Load, bool)>,
    /// The pod's own `resources`, which stand in place of its containers' for what they name.
    pub pod_level: Load,
    /// What its runtime class adds.
    pub overhead: Load,
}

impl Load {
    /// From a resource list.
    pub fn of<'a>(list: impl IntoIterator<Item = (&'a str, Quantity)>) -> Self {
        let mut load = Self::default();
        for (name, quantity) in list {
            load.set(name, quantity.thousandths_up());
        }
        load
    }

    /// The pod of one container with these resources. A limit without a request is the request too.
    pub fn of_game(resources: &Resources) -> Self {
        let container = Self::of(resources.limits.iter().chain(resources.requests.iter()));
        PodRequests { containers: vec![container], ..PodRequests::default() }.load()
    }

    fn entries(&self) -> impl Iterator<Item = (&str, i128)> {
        USUAL.into_iter().zip(self.usual).chain(self.others.iter().map(|(name, amount)| (&**name, *amount)))
    }

    fn get(&self, name: &str) -> i128 {
        self.entries().find(|(known, _)| *known == name).map_or(0, |(_, amount)| amount)
    }

    fn set(&mut self, name: &str, amount: i128) {
        let others = self.others.iter_mut().map(|(name, amount)| (&**name, amount));
        let found = USUAL.into_iter().zip(&mut self.usual).chain(others).find(|(known, _)| *known == name);
        match found {
            Some((_, place)) => *place = amount,
            None => self.others.push((name.into(), amount)),
        }
    }

    fn combine(&mut self, other: &Self, with: fn(i128, i128) -> i128) {
        for (own, other) in self.usual.iter_mut().zip(other.usual) {
            *own = with(*own, other);
        }
        for (name, amount) in &other.others {
            self.set(name, with(self.get(name), *amount));
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.combine(other, i128::saturating_add);
    }

    pub(super) fn subtract(&mut self, other: &Self) {
        self.combine(other, i128::saturating_sub);
    }

    /// What the scheduler counts for a container that wants this, and was `given` what it has and is allotted: the most
    /// of them all, unless what it wants can never fit its node.
    #[must_use]
    pub fn while_resized(self, given: Option<[Self; 2]>, is_infeasible: bool) -> Self {
        let mut most = if is_infeasible && given.is_some() { Self::default() } else { self };
        given.iter().flatten().for_each(|given| most.raise_to(given));
        most
    }

    fn raise_to(&mut self, other: &Self) {
        self.combine(other, i128::max);
    }

    /// What is left of a node's CPU and memory once `percent` of each is held back.
    pub(super) fn less_buffer(&self, percent: u8) -> Self {
        let ([cpu, memory, pods], share) = (self.usual, i128::from(100_u8.saturating_sub(percent)));
        Self { usual: [cpu * share / 100, memory * share / 100, pods], others: self.others.clone() }
    }

    /// How many times `pod` fits in this, in thousandths. What it does not ask for is not looked at.
    pub(super) fn holds(&self, pod: &Self) -> i128 {
        let asked = pod.entries().filter(|&(_, amount)| amount > 0);
        asked.map(|(name, amount)| self.get(name).saturating_mul(1000) / amount).min().unwrap_or(i128::MAX)
    }

    pub(super) fn fits(&self, pod: &Self) -> bool {
        pod.entries().all(|(name, amount)| amount <= 0 || amount <= self.get(name))
    }
}

impl PodRequests {
    /// What the scheduler counts for the pod: the most that runs at any one time, and its overhead.
    pub fn load(&self) -> Load {
        let (mut sidecars, mut peak) = (Load::default(), Load::default());
        for (requests, is_sidecar) in &self.init_containers {
            let mut meanwhile = sidecars.clone();
            meanwhile.add(requests);
            peak.raise_to(&meanwhile);
            if *is_sidecar {
                sidecars = meanwhile;
            }
        }
        let mut load = sidecars;
        self.containers.iter().for_each(|requests| load.add(requests));
        load.raise_to(&peak);
        self.pod_level.entries().filter(|&(_, amount)| amount > 0).for_each(|(name, amount)| load.set(name, amount));
        load.add(&self.overhead);
        load.set(PODS, 1000);
        load
    }
}
