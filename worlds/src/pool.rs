//! A fixed number of things to borrow, which bounds memory and spares the allocator.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::locked;

pub struct Pool<T> {
    idle: Arc<Mutex<Vec<T>>>,
    permits: Arc<Semaphore>,
}

/// Goes back as it is when it is dropped.
pub struct Borrowed<T: Default> {
    thing: T,
    idle: Arc<Mutex<Vec<T>>>,
    _permit: OwnedSemaphorePermit,
}

impl<T: Default> Pool<T> {
    pub fn new(count: usize) -> Arc<Self> {
        Arc::new(Self { idle: Arc::default(), permits: Arc::new(Semaphore::new(count)) })
    }

    pub async fn take(&self) -> Borrowed<T> {
        let permit = self.permits.clone().acquire_owned().await.expect("a pool is never closed");
        Borrowed { thing: locked(&self.idle).pop().unwrap_or_default(), idle: self.idle.clone(), _permit: permit }
    }

    pub fn is_empty(&self) -> bool {
        self.permits.available_permits() == 0
    }
}

impl<T: Default> Drop for Borrowed<T> {
    fn drop(&mut self) {
        locked(&self.idle).push(std::mem::take(&mut self.thing));
    }
}

impl<T: Default> Deref for Borrowed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.thing
    }
}

impl<T: Default> DerefMut for Borrowed<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.thing
    }
}

impl AsRef<[u8]> for Borrowed<Vec<u8>> {
    fn as_ref(&self) -> &[u8] {
        &self.thing
    }
}
