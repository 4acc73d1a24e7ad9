//! JSON over HTTPS, to the API server and to the operator alike.

use std::io::{BufRead as _, BufReader};
use std::time::Duration;

use serde_json::Value;
use ureq::http::{Request, Response};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// One caller of one server. Its clones share their connections.
#[derive(Clone)]
pub struct Client {
    agent: ureq::Agent,
    /// Such as `https://127.0.0.1:8443`.
    pub url: String,
    /// The caller's bearer token.
    pub token: String,
    /// The server's CA, in PEM.
    pub ca: String,
    /// Whether [`Self::get`] and [`Self::ok`] wait out a restart of the server.
    pub patient: bool,
}

impl Client {
    /// Trusts `ca` alone.
    pub fn new(url: &str, ca: &str, token: &str) -> Self {
        let roots = RootCerts::new_with_certs(&[Certificate::from_pem(ca.as_bytes()).unwrap()]);
        let tls = TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(crate::crypto());
        let config = ureq::Agent::config_builder().tls_config(tls.build()).proxy(None).http_status_as_error(false);
        let config = config
            .max_idle_connections(64)
            .max_idle_connections_per_host(64)
            .timeout_global(Some(Duration::from_mins(10)));
        Self {
            agent: config.build().into(),
            url: url.to_owned(),
            token: token.to_owned(),
            ca: ca.to_owned(),
            patient: false,
        }
    }

    /// Another caller of the same server.
    #[must_use]
    pub fn with_token(&self, token: &str) -> Self {
        Self { token: token.to_owned(), ..self.clone() }
    }

    fn send(&self, method: &str, path: &str, body: &Value) -> Result<Response<ureq::Body>, ureq::Error> {
        let media_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let request =
            Request::builder().method(method).uri(format!("{}{path}", self.url)).header("content-type", media_type);
        let request = request.header("authorization", format!("Bearer {}", self.token));
        if body.is_null() { self.agent.run(request.body(())?) } else { self.agent.run(request.body(body.to_string())?) }
    }

    /// The status and the JSON. A server that cannot be reached gives 0 and the error.
    pub fn call(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let answer = self.send(method, path, body).and_then(|mut response| {
            let text = response.body_mut().with_config().limit(1 << 30).read_to_string()?;
            Ok((response.status().as_u16(), serde_json::from_str(&text).unwrap_or(Value::String(text))))
        });
        answer.unwrap_or_else(|error| (0, error.to_string().into()))
    }

    fn insist(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        crate::eventually(|| match self.call(method, path, body) {
            (0 | 403 | 429 | 500.., answer) if self.patient => Err(answer.to_string()),
            answer => Ok(answer),
        })
    }

    /// The JSON of a call that must succeed.
    #[track_caller]
    pub fn ok(&self, method: &str, path: &str, body: &Value) -> Value {
        let (status, answer) = self.insist(method, path, body);
        assert!((200..300).contains(&status), "{method} {path}: {status} {answer}");
        answer
    }

    /// The JSON at `path`, or `null` if there is none.
    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        match self.insist("GET", path, &Value::Null) {
            (200, found) => found,
            (404, _) => Value::Null,
            (status, answer) => panic!("GET {path}: {status} {answer}"),
        }
    }

    /// The body at `path`, as it came.
    pub fn text(&self, path: &str) -> String {
        self.send("GET", path, &Value::Null).unwrap().body_mut().with_config().limit(1 << 30).read_to_string().unwrap()
    }

    /// The status of a GET, without waiting for its body.
    pub fn status(&self, path: &str) -> u16 {
        self.send("GET", path, &Value::Null).unwrap().status().as_u16()
    }

    /// The lines of a watch, until it ends.
    #[track_caller]
    pub fn lines(&self, path: &str) -> impl Iterator<Item = String> + use<> {
        let response = self.send("GET", path, &Value::Null).unwrap();
        assert_eq!(response.status(), 200, "{path}");
        BufReader::new(response.into_body().into_reader()).lines().map_while(Result::ok)
    }

    /// The same as JSON.
    #[track_caller]
    pub fn watch(&self, path: &str) -> impl Iterator<Item = Value> + use<> {
        self.lines(path).map_while(|line| serde_json::from_str(&line).ok())
    }
}
