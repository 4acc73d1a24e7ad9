//! Calls the operator's API.

use std::io::{BufRead as _, BufReader};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context as _, ensure};
use serde::de::DeserializeOwned;
use spawngate_core::answer::{self, Refusal};
use spawngate_core::api::{Call, Op, WatchEvent};
use spawngate_core::limits::MAX_INPUT_BYTES;
use ureq::http::Response;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

use super::args::Operator;

const TIMEOUT: Duration = Duration::from_secs(30);
/// A call on a world's history can take a minute.
const LONGEST_CALL: Duration = Duration::from_secs(75);

pub struct Client {
    agent: ureq::Agent,
    url: String,
    namespace: Option<String>,
}

/// An answer, and the JSON that it came as.
pub struct Answer<T> {
    pub json: Vec<u8>,
    pub verdict: Result<T, Refusal>,
}

impl Client {
    pub fn new(operator: &Operator) -> anyhow::Result<Self> {
        ensure!(
            operator.url.starts_with("https://"),
            "SPAWNGATE_URL must start with https://, as the token is sent to it"
        );
        authorization()?;
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds")]
        let mut tls =
            TlsConfig::builder().unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        if let Some(path) = &operator.ca {
            let pem = fs::read(path).with_context(|| format!("cannot read the CA in {}", path.display()))?;
            let roots: Vec<_> = parse_pem(&pem)
                .filter_map(|item| if let Ok(PemItem::Certificate(root)) = item { Some(root) } else { None })
                .collect();
            ensure!(!roots.is_empty(), "there is no PEM certificate in {}", path.display());
            tls = tls.root_certs(RootCerts::new_with_certs(&roots));
        }
        let config = ureq::Agent::config_builder().tls_config(tls.build()).http_status_as_error(false).max_redirects(0);
        let agent = config.timeout_global(Some(TIMEOUT)).build().into();
        Ok(Self { agent, url: operator.url.trim_end_matches('/').to_owned(), namespace: operator.namespace.clone() })
    }

    pub fn decide<T: DeserializeOwned>(&self, op: Op, call: &Call) -> anyhow::Result<Answer<T>> {
        self.post(op.name(), &Call { namespace: self.namespace.clone(), ..call.clone() })
    }

    pub fn post<T: DeserializeOwned>(&self, path: &str, call: &impl serde::Serialize) -> anyhow::Result<Answer<T>> {
        let body = serde_json::to_vec(call)?;
        let request =
            self.agent.post(format!("{}/v1/{path}", self.url)).config().timeout_global(Some(LONGEST_CALL)).build();
        let request = request.header("authorization", authorization()?);
        read(self.reached(request.content_type("application/json").send(&body))?)
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)]) -> anyhow::Result<Answer<T>> {
        read(self.open(path, query, TIMEOUT)?)
    }

    /// One server's events. They end after a while, so that a connection that has died in silence is made anew.
    pub fn watch(
        &self,
        server: &str,
        limit: Duration,
    ) -> anyhow::Result<Result<impl Iterator<Item = WatchEvent> + use<>, Refusal>> {
        let response = self.open("watch", &[("server", server)], limit.min(TIMEOUT))?;
        if !response.status().is_success() {
            return Ok(Err(read::<()>(response)?.verdict.err().context("the operator's answer makes no sense")?));
        }
        let lines = BufReader::new(response.into_body().into_reader()).lines().map_while(Result::ok);
        Ok(Ok(lines.filter_map(|line| serde_json::from_str(&line).ok())))
    }

    fn open(&self, path: &str, query: &[(&str, &str)], timeout: Duration) -> anyhow::Result<Response<ureq::Body>> {
        let query = query.iter().copied().chain(self.namespace.as_deref().map(|namespace| ("namespace", namespace)));
        let request = self.agent.get(format!("{}/v1/{path}", self.url)).config().timeout_global(Some(timeout)).build();
        self.reached(request.query_pairs(query).header("authorization", authorization()?).call())
    }

    fn reached<T>(&self, outcome: Result<T, ureq::Error>) -> anyhow::Result<T> {
        outcome.with_context(|| format!("cannot reach the operator at {}", self.url))
    }
}

fn read<T: DeserializeOwned>(mut response: Response<ureq::Body>) -> anyhow::Result<Answer<T>> {
    let json = response.body_mut().with_config().limit(MAX_INPUT_BYTES as u64).read_to_vec()?;
    let verdict = answer::read(&json)
        .with_context(|| format!("the answer, with status {}, is not an operator's", response.status()))?;
    Ok(Answer { json, verdict })
}

/// No flag takes the token, as other users can read a command line. A pod's file is renewed, so it is read each time.
fn authorization() -> anyhow::Result<String> {
    let token =
        match (env::var("SPAWNGATE_TOKEN").ok().filter(|token| !token.is_empty()), env::var_os("SPAWNGATE_TOKEN_FILE"))
        {
            (Some(token), _) => token,
            (None, Some(path)) => {
                fs::read_to_string(&path).with_context(|| format!("cannot read the token in {}", path.display()))?
            }
            (None, None) => anyhow::bail!("neither SPAWNGATE_TOKEN nor SPAWNGATE_TOKEN_FILE is set"),
        };
    Ok(format!("Bearer {}", token.trim()))
}
