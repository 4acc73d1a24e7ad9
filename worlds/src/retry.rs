//! A request's time limit, its tries, and what its error means.

use std::time::Duration;

use crate::Error;

const TRIES: u32 = 4;

/// `bytes` is how much the request moves.
pub async fn retried<T, F>(bytes: usize, request: impl Fn() -> F) -> Result<T, Error>
where
    F: Future<Output = object_store::Result<T>>,
{
    let mut tries = Tries::default();
    loop {
        match tries.limit(bytes, request()).await {
            Err(error) => tries.again(error).await?,
            done => return done,
        }
    }
}

/// Counts the tries of one request.
#[derive(Default)]
pub struct Tries(u32);

impl Tries {
    /// Each try has twice the time of the last, so that a slow link gets through in the end.
    pub async fn limit<T>(
        &self,
        bytes: usize,
        request: impl Future<Output = object_store::Result<T>>,
    ) -> Result<T, Error> {
        let seconds = (10 + (bytes as u64 >> 17)) << self.0;
        match tokio::time::timeout(Duration::from_secs(seconds), request).await {
            Ok(result) => result.map_err(classify),
            Err(_) => Err(Error::Unreachable(format!("no answer within {seconds} s"))),
        }
    }

    /// Waits for the next try, or gives `error` back if there is none.
    pub async fn again(&mut self, error: Error) -> Result<(), Error> {
        self.0 += 1;
        if self.0 == TRIES || !matches!(error, Error::Unreachable(_)) {
            return Err(error);
        }
        // The last is over a second, as R2 takes one write a second to one name.
        let pause = 16 << (2 * self.0);
        tokio::time::sleep(Duration::from_millis(fastrand::u64(pause..2 * pause))).await;
        Ok(())
    }
}

fn classify(error: object_store::Error) -> Error {
    use object_store::Error::{NotImplemented, NotSupported, PermissionDenied, Unauthenticated};
    let mut cause: &dyn std::error::Error = &error;
    while let Some(deeper) = cause.source() {
        cause = deeper;
    }
    // An error's body may quote the request with its session token, and the game can read the sidecar's status.
    let text = cause.to_string();
    let code = text.split_once("<Code>").and_then(|(_, rest)| rest.split_once('<')).map(|(code, _)| code);
    let summary = text.split(['<', '\n']).next().unwrap_or_default().trim_end_matches([' ', ':']);
    let message = code.unwrap_or(summary).chars().take(300).collect();
    match error {
        NotImplemented { .. } | NotSupported { .. } => Error::Unfit,
        PermissionDenied { .. } | Unauthenticated { .. } => Error::Denied(message),
        _ if code == Some("NotImplemented") => Error::Unfit,
        _ if code == Some("NoSuchBucket") => Error::Invalid("the bucket does not exist".into()),
        _ => Error::Unreachable(message),
    }
}
