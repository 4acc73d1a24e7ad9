//! A store that numbers its requests, and spoils the ones that it is told to.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::{BoxFuture, pending};
use futures::stream::{self, BoxStream};
use futures::{FutureExt as _, StreamExt as _, TryStreamExt as _};
use object_store::path::Path;
use object_store::{
    CopyOptions, Error, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta, ObjectStore, PutMode,
    PutMultipartOptions, PutOptions, PutPayload, PutResult, Result,
};
use spawngate_worlds::Store;

/// So small that a test's world fills several.
pub const PACK_SIZE: usize = 48 << 10;

/// What becomes of one request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Served,
    /// It is served after so long, and answered after as long again.
    Slow(Duration),
    /// It has no effect, and is answered with an error.
    Refused,
    /// It takes effect, and is never answered.
    Unanswered,
    /// It is never answered, and takes effect at [`Faulty::deliver`].
    Late,
    /// A create is served as a plain write.
    Unconditional,
}

type Rule = Box<dyn FnMut(usize, &str) -> Fate + Send>;

struct Script {
    rule: Rule,
    seen: Vec<String>,
    late: Vec<BoxFuture<'static, ()>>,
}

#[derive(Clone)]
pub struct Faulty {
    objects: Arc<dyn ObjectStore>,
    script: Arc<Mutex<Script>>,
}

impl Faulty {
    pub fn new(objects: Arc<dyn ObjectStore>) -> Self {
        let script = Script { rule: Box::new(|_, _| Fate::Served), seen: Vec::new(), late: Vec::new() };
        Self { objects, script: Arc::new(Mutex::new(script)) }
    }

    pub fn store(&self) -> Store {
        Store::on(Arc::new(self.clone()), PACK_SIZE)
    }

    /// `rule` hears of each request from now on: its number, and `VERB path`.
    pub fn spoil(&self, rule: impl FnMut(usize, &str) -> Fate + Send + 'static) {
        let mut script = self.script.lock().unwrap();
        (script.rule, script.seen) = (Box::new(rule), Vec::new());
    }

    pub fn mend(&self) {
        self.spoil(|_, _| Fate::Served);
    }

    /// The requests since the rule was last set.
    pub fn seen(&self) -> Vec<String> {
        self.script.lock().unwrap().seen.clone()
    }

    pub async fn deliver(&self) {
        let late = std::mem::take(&mut self.script.lock().unwrap().late);
        futures::future::join_all(late).await;
    }

    async fn request<T: Send + 'static, F>(
        &self,
        what: String,
        send: impl FnOnce(Arc<dyn ObjectStore>, Fate) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let fate = {
            let Script { rule, seen, .. } = &mut *self.script.lock().unwrap();
            seen.push(what.clone());
            rule(seen.len() - 1, &what)
        };
        let sent = send(self.objects.clone(), fate);
        match fate {
            Fate::Served | Fate::Unconditional => return sent.await,
            Fate::Refused => return Err(Error::Generic { store: "faulty", source: "refused".into() }),
            Fate::Slow(delay) => {
                // A request that is on its way arrives even if its sender has given up.
                let answer = tokio::spawn(tokio::time::sleep(delay).then(|()| sent)).await.unwrap();
                tokio::time::sleep(delay).await;
                return answer;
            }
            Fate::Unanswered => drop(sent.await),
            Fate::Late => self.script.lock().unwrap().late.push(sent.map(drop).boxed()),
        }
        pending().await
    }
}

fn flattened<T: Send + 'static>(
    all: impl Future<Output = Result<Vec<T>>> + Send + 'static,
) -> BoxStream<'static, Result<T>> {
    stream::once(all).map_ok(|all| stream::iter(all).map(Ok)).try_flatten().boxed()
}

#[async_trait::async_trait]
impl ObjectStore for Faulty {
    async fn put_opts(&self, path: &Path, payload: PutPayload, options: PutOptions) -> Result<PutResult> {
        // A copy, as a network would make: the payload's buffer is borrowed.
        let (path, payload) = (path.clone(), PutPayload::from(bytes::Bytes::from(payload).to_vec()));
        self.request(format!("PUT {path}"), |objects, fate| async move {
            let options = if fate == Fate::Unconditional { PutMode::Overwrite.into() } else { options };
            objects.put_opts(&path, payload, options).await
        })
        .await
    }

    async fn get_opts(&self, path: &Path, options: GetOptions) -> Result<GetResult> {
        let path = path.clone();
        self.request(format!("GET {path}"), |objects, _| async move { objects.get_opts(&path, options).await }).await
    }

    /// Each path is a request, as a bulk delete may stop anywhere.
    fn delete_stream(&self, paths: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        let this = self.clone();
        let delete = move |path: Path| {
            let (this, what) = (this.clone(), format!("DELETE {path}"));
            let send = |objects: Arc<dyn ObjectStore>, _| async move {
                object_store::ObjectStoreExt::delete(&objects, &path).await.map(|()| path)
            };
            async move { this.request(what, send).await }
        };
        paths.and_then(delete).boxed()
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        let (this, prefix) = (self.clone(), prefix.cloned().unwrap_or_default());
        flattened(async move {
            let what = format!("LIST {prefix}");
            this.request(what, |objects, _| async move { objects.list(Some(&prefix)).try_collect().await }).await
        })
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        let prefix = prefix.cloned().unwrap_or_default();
        self.request(
            format!("LIST {prefix}"),
            |objects, _| async move { objects.list_with_delimiter(Some(&prefix)).await },
        )
        .await
    }

    async fn put_multipart_opts(&self, _: &Path, _: PutMultipartOptions) -> Result<Box<dyn MultipartUpload>> {
        panic!("a world needs no upload in parts")
    }

    async fn copy_opts(&self, _: &Path, _: &Path, _: CopyOptions) -> Result<()> {
        panic!("a world needs no copy")
    }
}

impl fmt::Debug for Faulty {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("faulty")
    }
}

impl fmt::Display for Faulty {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}
