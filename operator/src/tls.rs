//! The operator's own CA, kept in a Secret, and each replica's certificate, kept in memory only.
//!
//! A renewal signs the CA's key anew. So the old certificate and the new one each vouch for every replica, and no
//! running server has to learn of it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context as _;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Secret;
use parking_lot::RwLock;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
    date_time_ymd,
};
use rustls::pki_types::pem::PemObject as _;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use serde_json::{Value, json};

use crate::Settings;
use crate::cluster::{Cluster, Error, Key, Resource, Write};
use crate::digest::hex_digest;

const SECRETS: Resource = Resource { api_version: "v1", kind: "Secret", plural: "secrets" };
const SECRET_NAME: &str = "spawngate-ca";
/// On the Secret.
const RENEW_AFTER: &str = "spawnery.cloud/renew-after";
const DAY: SignedDuration = SignedDuration::from_hours(24);
const CA_DAYS: i32 = 3650;
const REPLICA_DAYS: i32 = 90;
pub const RENEWAL_CHECK: Duration = Duration::from_hours(1);

pub struct Authority {
    key: KeyPair,
    certificate: RwLock<String>,
    server_config: RwLock<Arc<ServerConfig>>,
}

impl Authority {
    /// Reads the CA, or makes it if this is the first replica ever. It waits for the API server.
    pub async fn load(cluster: &Cluster, settings: &Settings) -> anyhow::Result<Self> {
        let (certificate, key) = loop {
            match current(cluster, settings, &new_key()?).await {
                Ok(found) => break found,
                Err(error) => match error.downcast_ref::<Error>() {
                    Some(error) if error.is_status(409) => {}
                    Some(cause) if matches!(cause, Error::Uncertain(_)) || cause.is_status(429) => {
                        tracing::warn!(%error, "cannot read the CA yet");
                        tokio::time::sleep(Duration::from_secs(1)).await;
                    }
                    _ => return Err(error).context("cannot read or make the CA's Secret"),
                },
            }
        };
        Ok(Self {
            server_config: RwLock::new(new_server_config(&key, settings)?),
            certificate: certificate.into(),
            key,
        })
    }

    /// Gives this replica a new certificate, and the CA one if that is due.
    pub async fn renew(&self, cluster: &Cluster, settings: &Settings) -> anyhow::Result<()> {
        *self.server_config.write() = new_server_config(&self.key, settings)?;
        let (certificate, key) = current(cluster, settings, &self.key).await?;
        anyhow::ensure!(key.serialize_der() == self.key.serialize_der(), "the CA has a new key; restart every replica");
        *self.certificate.write() = certificate;
        Ok(())
    }

    /// In PEM.
    pub fn certificate(&self) -> String {
        self.certificate.read().clone()
    }

    pub fn server_config(&self) -> Arc<ServerConfig> {
        self.server_config.read().clone()
    }

    /// Trusts the other replicas, and nobody else.
    pub fn client_config(&self) -> anyhow::Result<ClientConfig> {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(self.certificate().as_bytes())?)?;
        Ok(ClientConfig::builder_with_provider(provider().into())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(Arc::new(roots))
            .with_no_client_auth())
    }

    /// What replicas know each other by.
    pub fn password(&self) -> String {
        hex_digest(&[b"replica", &*self.key.serialize_der()].concat())
    }
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds, and kube uses it")]
pub fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// The certificate and the key in the Secret. A missing Secret is made from `spare`.
async fn current(cluster: &Cluster, settings: &Settings, spare: &KeyPair) -> anyhow::Result<(String, KeyPair)> {
    let place = Key::new(&settings.namespace, SECRET_NAME);
    let secret = match cluster.get(SECRETS, &place).await? {
        Some(secret) => secret,
        None => cluster.write(SECRETS, &place, Write::Create(new_secret(spare, None)?)).await?,
    };
    let Secret { metadata, data, .. } = secret.try_parse()?;
    let text = |name: &str| {
        let bytes = data.as_ref().and_then(|data| data.get(name));
        anyhow::Ok(String::from_utf8(
            bytes.with_context(|| format!("the Secret {SECRET_NAME} has no {name}"))?.0.clone(),
        )?)
    };
    let key = KeyPair::from_pem(&text("ca.key")?)?;
    let renew_after = metadata.annotations.and_then(|all| all.get(RENEW_AFTER)?.parse::<Timestamp>().ok());
    if renew_after.is_some_and(|time| time > Timestamp::now()) {
        return Ok((text("ca.crt")?, key));
    }
    let renewed = new_secret(&key, metadata.resource_version)?;
    let certificate = renewed["stringData"]["ca.crt"].as_str().unwrap_or_default().to_owned();
    cluster.write(SECRETS, &place, Write::Merge(renewed)).await?;
    tracing::info!("renewed the CA");
    Ok((certificate, key))
}

fn new_secret(key: &KeyPair, version: Option<String>) -> anyhow::Result<Value> {
    let data = json!({"ca.crt": ca_params()?.self_signed(key)?.pem(), "ca.key": key.serialize_pem()});
    let annotations = json!({RENEW_AFTER: format!("{:.0}", Timestamp::now() + DAY * (CA_DAYS / 2))});
    Ok(
        json!({"metadata": {"name": SECRET_NAME, "resourceVersion": version, "annotations": annotations}, "stringData": data}),
    )
}

fn new_server_config(ca_key: &KeyPair, settings: &Settings) -> anyhow::Result<Arc<ServerConfig>> {
    let (service, host) = (&settings.service, settings.service_host());
    let mut names =
        vec![service.clone(), format!("{service}.{}", settings.namespace), format!("{host}.cluster.local"), host];
    // The last two are for `kubectl port-forward`.
    names.extend(settings.tls_names.iter().cloned().chain([
        settings.advertise.to_string(),
        "localhost".into(),
        "127.0.0.1".into(),
    ]));
    let mut leaf = params("Spawngate operator", names, REPLICA_DAYS)?;
    (leaf.is_ca, leaf.use_authority_key_identifier_extension) = (IsCa::ExplicitNoCa, true);
    (leaf.key_usages, leaf.extended_key_usages) =
        (vec![KeyUsagePurpose::DigitalSignature], vec![ExtendedKeyUsagePurpose::ServerAuth]);
    let key = new_key()?;
    let certificate = leaf.signed_by(&key, &Issuer::new(ca_params()?, ca_key))?;
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    let mut config = ServerConfig::builder_with_provider(provider().into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], key)?;
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok(config.into())
}

/// Each handshake signs once and verifies twice, which takes milliseconds with P-384.
fn new_key() -> Result<KeyPair, rcgen::Error> {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)
}

fn ca_params() -> anyhow::Result<CertificateParams> {
    let mut ca = params("Spawngate CA", Vec::new(), CA_DAYS)?;
    (ca.is_ca, ca.key_usages) = (IsCa::Ca(BasicConstraints::Constrained(0)), vec![KeyUsagePurpose::KeyCertSign]);
    Ok(ca)
}

fn params(common_name: &str, names: Vec<String>, days: i32) -> anyhow::Result<CertificateParams> {
    let mut params = CertificateParams::new(names)?;
    let in_days = |days: i32| date_time_ymd(1970, 1, 1) + (Timestamp::now() + DAY * days).as_duration().unsigned_abs();
    // Some node's clock may be behind.
    (params.not_before, params.not_after) = (in_days(-1), in_days(days));
    params.distinguished_name.push(DnType::CommonName, common_name);
    Ok(params)
}
