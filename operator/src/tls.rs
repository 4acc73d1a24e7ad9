//! The operator's own CA, kept in a Secret, and each replica's certificate, kept in memory only.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context as _;
use k8s_openapi::api::core::v1::Secret;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
    date_time_ymd,
};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject as _;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use serde_json::json;

use crate::Settings;
use crate::cluster::{Cluster, Error, Key, Resource, Write};

const SECRETS: Resource = Resource { api_version: "v1", kind: "Secret", plural: "secrets" };
const SECRET_NAME: &str = "spawngate-ca";
const VALID_YEARS: i32 = 10;

pub struct Authority {
    /// In PEM.
    pub certificate: String,
    key: KeyPair,
}

impl Authority {
    /// Reads the CA, or makes it if this is the first replica ever. It waits for the API server.
    pub async fn load(cluster: &Cluster, settings: &Settings) -> anyhow::Result<Self> {
        let place = Key::new(&settings.namespace, SECRET_NAME);
        let secret = loop {
            let found = match cluster.get(SECRETS, &place).await {
                Ok(None) => cluster.write(SECRETS, &place, Write::Create(new_secret()?)).await,
                Ok(Some(secret)) => Ok(secret),
                Err(error) => Err(error),
            };
            match found {
                Ok(secret) => break secret,
                Err(error) if error.is_status(409) => {}
                Err(error @ Error::Uncertain(_)) => {
                    tracing::warn!(%error, "cannot read the CA yet");
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
                Err(error) => return Err(error).context("cannot read or make the CA's Secret"),
            }
        };
        let data = secret.try_parse::<Secret>()?.data.unwrap_or_default();
        let text = |name: &str| {
            Ok::<_, anyhow::Error>(String::from_utf8(
                data.get(name).with_context(|| format!("the Secret {SECRET_NAME} has no {name}"))?.0.clone(),
            )?)
        };
        Ok(Self { certificate: text("ca.crt")?, key: KeyPair::from_pem(&text("ca.key")?)? })
    }

    /// A new key and certificate for this replica.
    pub fn server_config(&self, settings: &Settings) -> anyhow::Result<ServerConfig> {
        let host = settings.service_host();
        let mut names = vec![
            settings.service.clone(),
            format!("{}.{}", settings.service, settings.namespace),
            format!("{host}.cluster.local"),
            host,
        ];
        // The last two are for `kubectl port-forward`.
        names.extend(settings.tls_names.iter().cloned().chain([
            settings.advertise.to_string(),
            "localhost".into(),
            "127.0.0.1".into(),
        ]));
        let mut leaf = params("Spawngate operator", names)?;
        (leaf.is_ca, leaf.use_authority_key_identifier_extension) = (IsCa::ExplicitNoCa, true);
        (leaf.key_usages, leaf.extended_key_usages) =
            (vec![KeyUsagePurpose::DigitalSignature], vec![ExtendedKeyUsagePurpose::ServerAuth]);
        let key = KeyPair::generate()?;
        let certificate = leaf.signed_by(&key, &Issuer::new(ca_params()?, &self.key))?;
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        Ok(ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![certificate.der().clone()], key)?)
    }

    /// Trusts the other replicas, and nobody else.
    pub fn client_config(&self) -> anyhow::Result<ClientConfig> {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(self.certificate.as_bytes())?)?;
        Ok(ClientConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(Arc::new(roots))
            .with_no_client_auth())
    }
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds, and kube uses it")]
fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

fn new_secret() -> anyhow::Result<serde_json::Value> {
    let key = KeyPair::generate()?;
    let data = json!({"ca.crt": ca_params()?.self_signed(&key)?.pem(), "ca.key": key.serialize_pem()});
    Ok(json!({"metadata": {"name": SECRET_NAME}, "stringData": data}))
}

fn ca_params() -> anyhow::Result<CertificateParams> {
    let mut ca = params("Spawngate CA", Vec::new())?;
    (ca.is_ca, ca.key_usages) = (IsCa::Ca(BasicConstraints::Constrained(0)), vec![KeyUsagePurpose::KeyCertSign]);
    Ok(ca)
}

fn params(common_name: &str, names: Vec<String>) -> anyhow::Result<CertificateParams> {
    let mut params = CertificateParams::new(names)?;
    let year = i32::from(jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).year());
    (params.not_before, params.not_after) =
        (date_time_ymd(year - 1, 12, 31), date_time_ymd(year + VALID_YEARS, 12, 31));
    params.distinguished_name.push(DnType::CommonName, common_name);
    Ok(params)
}
