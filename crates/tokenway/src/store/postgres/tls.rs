//! Checks a server's certificate as far as `sslmode` asks, accepting what PostgreSQL's own client accepts.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature_with_raw_key};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;
use x509_cert::der::oid::db::{rfc4519::CN, rfc5280::ID_CE_SUBJECT_ALT_NAME};
use x509_cert::der::{Decode, Encode};
use x509_cert::{Certificate, TbsCertificate};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Check {
    Nothing,
    Issuer,
    IssuerAndName,
}

/// Without a file of root certificates, the system's are used.
pub(super) fn connector(check: Check, file: Option<&str>) -> Result<MakeRustlsConnect, String> {
    let trusted = match (check, file) {
        (Check::Nothing, _) => Vec::new(),
        (_, Some(file)) => CertificateDer::pem_file_iter(file)
            .and_then(Iterator::collect)
            .map_err(|error| format!("cannot read sslrootcert {file}: {error}"))?,
        (_, None) => rustls_native_certs::load_native_certs().certs,
    };
    if check != Check::Nothing && trusted.is_empty() {
        return Err(format!("found no root certificate in {}", file.unwrap_or("the system's store; set sslrootcert")));
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.iter().cloned());
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but is far lighter to build")]
    let provider = ring::default_provider();
    let verifier = Verifier { check, trusted, roots, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(Arc::new(provider)).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| error.to_string())?.dangerous();
    let mut config = builder.with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth();
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(config))
}

#[derive(Debug)]
struct Verifier {
    check: Check,
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

fn contents(certificate: &CertificateDer) -> Result<TbsCertificate, Error> {
    Ok(Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding)?.tbs_certificate)
}

/// A certificate without alternative names is for the host in its common name.
fn is_commonly_named(contents: &TbsCertificate, host: &ServerName) -> bool {
    let mut attributes = contents.subject.0.iter().flat_map(|name| name.0.iter());
    let common_name = attributes.find(|attribute| attribute.oid == CN);
    contents.extensions.iter().flatten().all(|extension| extension.extn_id != ID_CE_SUBJECT_ALT_NAME)
        && common_name.is_some_and(|name| name.value.value().eq_ignore_ascii_case(host.to_str().as_bytes()))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        host: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.check == Check::Nothing {
            return Ok(ServerCertVerified::assertion());
        }
        let contents = contents(certificate)?;
        if self.trusted.iter().any(|trusted| trusted[..] == certificate[..]) {
            // A self-signed certificate is usually marked as an authority, which the chain check would refuse.
            if now.as_secs() < contents.validity.not_before.to_unix_duration().as_secs() {
                return Err(CertificateError::NotValidYet.into());
            }
            if now.as_secs() > contents.validity.not_after.to_unix_duration().as_secs() {
                return Err(CertificateError::Expired.into());
            }
        } else if contents.issuer == contents.subject {
            return Err(CertificateError::UnknownIssuer.into());
        } else {
            let parsed = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(&parsed, &self.roots, intermediates, now, self.algorithms.all)?;
        }
        if self.check == Check::IssuerAndName && !is_commonly_named(&contents, host) {
            verify_server_name(&ParsedCertificate::try_from(certificate)?, host)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        // By the key alone, so that `require` also works with X.509 version 1, which rustls does not read.
        let key = contents(certificate)?.subject_public_key_info.to_der().map_err(|_| CertificateError::BadEncoding)?;
        verify_tls13_signature_with_raw_key(message, &key.into(), signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
