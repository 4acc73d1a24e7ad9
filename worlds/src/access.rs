//! How to reach S3.

use std::fmt;

use hyper::Uri;
use object_store::RetryConfig;
use object_store::aws::{AmazonS3, AmazonS3Builder};

use crate::Error;
use crate::transport::Transport;

/// The endpoint and the credentials. Secrets come from the environment only, and never from a metadata service.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Access {
    /// The S3 endpoint, if it is not Amazon's. Credentials are read from AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and
    /// AWS_SESSION_TOKEN
    #[arg(id = "s3_endpoint", long = "s3-endpoint", env = "AWS_ENDPOINT_URL", value_name = "URL")]
    pub endpoint: Option<String>,
    /// The bucket's region [default: us-east-1]
    #[arg(id = "s3_region", long = "s3-region", env = "AWS_REGION", value_name = "REGION")]
    pub region: Option<String>,
    #[arg(skip = Credentials::from_env())]
    credentials: Credentials,
}

#[derive(Clone, Default)]
struct Credentials {
    access_key: Option<String>,
    secret_key: Option<String>,
    session_token: Option<String>,
}

impl Credentials {
    fn from_env() -> Self {
        // A Secret made with `echo` ends in a line break.
        let read =
            |name| std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        Self {
            access_key: read("AWS_ACCESS_KEY_ID"),
            secret_key: read("AWS_SECRET_ACCESS_KEY"),
            session_token: read("AWS_SESSION_TOKEN"),
        }
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("(hidden)")
    }
}

impl Access {
    /// For a program that does not take these from its environment.
    pub fn new(endpoint: &str, access_key: &str, secret_key: &str) -> Self {
        let credentials = Credentials {
            access_key: Some(access_key.into()),
            secret_key: Some(secret_key.into()),
            session_token: None,
        };
        Self { endpoint: Some(endpoint.into()), region: None, credentials }
    }

    pub(crate) fn connect(&self, bucket: &str) -> Result<AmazonS3, Error> {
        let Credentials { access_key: Some(access_key), secret_key: Some(secret_key), session_token } =
            &self.credentials
        else {
            return Err(Error::Invalid("an s3:// store needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY".into()));
        };
        let region = self.region.as_deref().filter(|region| !region.is_empty()).unwrap_or("us-east-1");
        let in_headers = [
            ("AWS_ACCESS_KEY_ID", access_key.as_str()),
            ("AWS_SESSION_TOKEN", session_token.as_deref().unwrap_or_default()),
            ("AWS_REGION", region),
        ];
        if let Some((name, _)) = in_headers.iter().find(|(_, value)| !value.bytes().all(|byte| byte.is_ascii_graphic()))
        {
            return Err(Error::Invalid(format!("{name} has a space, a control character or a letter outside ASCII")));
        }
        let endpoint = match self.endpoint.as_deref().filter(|endpoint| !endpoint.is_empty()) {
            Some(endpoint) => endpoint.trim_end_matches('/').to_owned(),
            None => format!("https://s3.{region}.amazonaws.com"),
        };
        let encrypted = is_encrypted(&endpoint)?;
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name(bucket)
            .with_region(region)
            .with_endpoint(endpoint)
            .with_allow_http(!encrypted)
            .with_access_key_id(access_key)
            .with_secret_access_key(secret_key)
            // TLS already guards a body on its way.
            .with_unsigned_payload(encrypted)
            // We must know of each try, as one that timed out may still take effect.
            .with_retry(RetryConfig { max_retries: 0, ..RetryConfig::default() })
            .with_http_connector(Transport::new(encrypted)?);
        if let Some(token) = session_token {
            builder = builder.with_token(token);
        }
        builder.build().map_err(|error| Error::Invalid(error.to_string()))
    }
}

fn is_encrypted(endpoint: &str) -> Result<bool, Error> {
    let uri = endpoint.parse::<Uri>().ok().filter(|uri| {
        let has_port = |authority: &str| authority.rsplit(']').next().is_some_and(|rest| rest.contains(':'));
        let is_sound = |authority: &hyper::http::uri::Authority| {
            !authority.host().is_empty() && has_port(authority.as_str()) == authority.port_u16().is_some()
        };
        uri.authority().is_some_and(is_sound) && !endpoint.contains(['@', '?', '#'])
    });
    match uri.as_ref().and_then(Uri::scheme_str) {
        Some("https") => Ok(true),
        Some("http") => Ok(false),
        // Not quoted, as it may hold a password.
        _ => Err(Error::Invalid(
            "AWS_ENDPOINT_URL must be like https://s3.example.com, without a user or a query".into(),
        )),
    }
}
