//! Checks a server's certificate as far as `sslmode` asks, accepting what PostgreSQL's own client accepts.
//!
//! rustls's verifier checks chains and names. The rest is for what it refuses but PostgreSQL's manual tells people to
//! make: a self-signed certificate, one that names its host only as its common name, and X.509 version 1.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{VerifierBuilderError, WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature_with_raw_key,
};
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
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

#[derive(Debug, thiserror::Error)]
pub(super) enum SetupError {
    #[error("cannot read sslrootcert {file}: {source}")]
    Unreadable { file: String, source: pem::Error },
    #[error("found no root certificate in {place}")]
    NoRoots { place: String, source: VerifierBuilderError },
    #[error("cannot read {option} {file}: it must exist, and be in unencrypted PEM")]
    Identity { option: &'static str, file: String, source: std::io::Error },
    #[error(transparent)]
    Tls(#[from] Error),
}

/// The files of a client certificate.
pub(super) struct Identity<'a> {
    pub certificate: &'a str,
    pub key: &'a str,
}

impl Identity<'_> {
    fn load(&self) -> Result<(Vec<CertificateDer<'static>>, PrivateKeyDer<'static>), SetupError> {
        let unreadable = |option, file: &str, error| {
            // The other errors quote the file, which may hold a key.
            let source =
                if let pem::Error::Io(source) = error { source } else { std::io::ErrorKind::InvalidData.into() };
            SetupError::Identity { option, file: file.to_owned(), source }
        };
        let chain = CertificateDer::pem_file_iter(self.certificate).and_then(Iterator::collect);
        let chain = chain.map_err(|error| unreadable("sslcert", self.certificate, error))?;
        let key = PrivateKeyDer::from_pem_file(self.key).map_err(|error| unreadable("sslkey", self.key, error))?;
        Ok((chain, key))
    }
}

/// Without a file of root certificates, the system's are used.
pub(super) fn connector(
    check: Check,
    file: Option<&str>,
    identity: Option<Identity>,
) -> Result<MakeRustlsConnect, SetupError> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but is far lighter to build")]
    let provider = Arc::new(ring::default_provider());
    let trust = if check == Check::Nothing { None } else { Some(Trust::load(file, &provider)?) };
    let verifier = Verifier { check, trust, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match identity {
        Some(identity) => {
            let (chain, key) = identity.load()?;
            builder.with_client_auth_cert(chain, key)?
        }
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(config))
}

#[derive(Debug)]
struct Trust {
    roots: Vec<CertificateDer<'static>>,
    webpki: Arc<WebPkiServerVerifier>,
}

impl Trust {
    fn load(file: Option<&str>, provider: &Arc<CryptoProvider>) -> Result<Trust, SetupError> {
        let roots: Vec<_> = match file {
            Some(file) => CertificateDer::pem_file_iter(file)
                .and_then(Iterator::collect)
                .map_err(|source| SetupError::Unreadable { file: file.to_owned(), source })?,
            None => rustls_native_certs::load_native_certs().certs,
        };
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(roots.iter().cloned());
        let place = file.unwrap_or("the system's store; set sslrootcert").to_owned();
        let webpki = WebPkiServerVerifier::builder_with_provider(Arc::new(store), provider.clone())
            .build()
            .map_err(|source| SetupError::NoRoots { place, source })?;
        Ok(Trust { roots, webpki })
    }
}

#[derive(Debug)]
struct Verifier {
    check: Check,
    /// `None` if nothing is checked.
    trust: Option<Trust>,
    algorithms: WebPkiSupportedAlgorithms,
}

fn check_dates(contents: &TbsCertificate, now: UnixTime) -> Result<(), CertificateError> {
    if now.as_secs() < contents.validity.not_before.to_unix_duration().as_secs() {
        return Err(CertificateError::NotValidYet);
    }
    if now.as_secs() > contents.validity.not_after.to_unix_duration().as_secs() {
        return Err(CertificateError::Expired);
    }
    Ok(())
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
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(trust) = &self.trust else { return Ok(ServerCertVerified::assertion()) };
        let contents = contents(certificate)?;
        let is_name_settled = self.check == Check::Issuer || is_commonly_named(&contents, host);

        // A self-signed certificate is usually marked as an authority, which rustls refuses for a server.
        if trust.roots.iter().any(|root| root[..] == certificate[..]) {
            check_dates(&contents, now)?;
            if !is_name_settled {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, host)?;
            }
            return Ok(ServerCertVerified::assertion());
        }
        if contents.issuer == contents.subject {
            return Err(CertificateError::UnknownIssuer.into());
        }
        match trust.webpki.verify_server_cert(certificate, intermediates, host, ocsp, now) {
            // It looks at the name last, once the chain has passed.
            Err(Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) if is_name_settled => Ok(ServerCertVerified::assertion()),
            verdict => verdict,
        }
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
