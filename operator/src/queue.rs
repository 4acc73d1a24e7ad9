//! What is to be reconciled, and when. One object is never reconciled twice at once.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Duration;

use futures::StreamExt as _;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::Instant;
use tokio_util::time::{DelayQueue, delay_queue};

use crate::cluster::Key;

/// Beyond this, the API server gets slower and no more is done.
const AT_ONCE: usize = 16;
/// The timer wheel takes no much later time, and looking again does no harm.
const LONGEST_WAIT: Duration = Duration::from_hours(24);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Task {
    Server(Key),
    Group(Key),
    Network(Key),
}

#[derive(Clone)]
pub struct Queue(mpsc::UnboundedSender<(Task, Duration)>);

/// One that nobody works on.
impl Default for Queue {
    fn default() -> Self {
        Self(mpsc::unbounded_channel().0)
    }
}

impl Queue {
    pub fn now(&self, task: Task) {
        self.after(task, Duration::ZERO);
    }

    /// Of two times for one task, the earlier counts.
    pub fn after(&self, task: Task, delay: Duration) {
        _ = self.0.send((task, delay.min(LONGEST_WAIT)));
    }
}

pub struct Work {
    asked: mpsc::UnboundedReceiver<(Task, Duration)>,
    timers: DelayQueue<Task>,
    timed: HashMap<Task, delay_queue::Key>,
    line: VecDeque<Task>,
    /// In line, or to get in line again once it has run.
    due: HashSet<Task>,
    running: HashSet<Task>,
}

pub fn new() -> (Queue, Work) {
    let (queue, asked) = mpsc::unbounded_channel();
    let (timers, timed, line, due, running) = Default::default();
    (Queue(queue), Work { asked, timers, timed, line, due, running })
}

impl Work {
    /// It returns only if a task has panicked.
    pub async fn run<F: Future<Output = ()> + Send + 'static>(mut self, reconcile: impl Fn(Task) -> F) {
        let mut jobs = JoinSet::new();
        loop {
            while let Some(task) = self.line.pop_front_if(|_| jobs.len() < AT_ONCE) {
                self.due.remove(&task);
                self.running.insert(task.clone());
                let job = reconcile(task.clone());
                jobs.spawn(async move {
                    job.await;
                    task
                });
            }
            tokio::select! {
                Some((task, delay)) = self.asked.recv() => self.add(task, delay),
                Some(timer) = self.timers.next() => {
                    self.timed.remove(timer.get_ref());
                    self.add(timer.into_inner(), Duration::ZERO);
                }
                Some(done) = jobs.join_next() => {
                    let Ok(task) = done else { return };
                    self.running.remove(&task);
                    self.line.extend(self.due.contains(&task).then_some(task));
                }
                else => return,
            }
        }
    }

    fn add(&mut self, task: Task, delay: Duration) {
        let at = Instant::now() + delay;
        if delay.is_zero() {
            if self.due.insert(task.clone()) && !self.running.contains(&task) {
                self.line.push_back(task);
            }
        } else if let Some(timer) = self.timed.get(&task) {
            if at < self.timers.deadline(timer) {
                self.timers.reset_at(timer, at);
            }
        } else {
            self.timed.insert(task.clone(), self.timers.insert_at(task, at));
        }
    }
}
