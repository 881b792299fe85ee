//! Mutual TLS 1.3 on pinned, raw Ed25519 keys (RFC 7250). There are no certificates.
//!
//! This crate is a part of the `uclab` command, and has no stable interface of its own.

use std::io;
use std::sync::Arc;

use quinn_proto::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use ring::signature::{Ed25519KeyPair, KeyPair};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{AlwaysResolvesClientRawPublicKeys, Resumption};
use rustls::crypto::{CryptoProvider, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, UnixTime};
use rustls::server::AlwaysResolvesServerRawPublicKeys;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::sign::CertifiedKey;
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, Error, SignatureScheme};
use zeroize::Zeroizing;

/// What RFC 8410 puts before the 32 bytes of a public and of a private key.
const PUBLIC_PREFIX: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";
const PRIVATE_PREFIX: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
/// Names the version of everything that crosses a link.
const PROTOCOL: &[u8] = b"uclab/2";

/// An Ed25519 public key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PublicKey(pub [u8; 32]);

/// An Ed25519 seed.
pub struct SecretKey(pub Zeroizing<[u8; 32]>);

impl PublicKey {
    /// The key as TLS presents it.
    pub fn to_der(self) -> CertificateDer<'static> {
        [PUBLIC_PREFIX, &self.0].concat().into()
    }
}

impl SecretKey {
    /// A key from the system's entropy.
    pub fn generate() -> io::Result<Self> {
        entropy().map(|seed| Self(seed.into()))
    }

    /// Its public half.
    pub fn public(&self) -> PublicKey {
        let pair = Ed25519KeyPair::from_seed_unchecked(&*self.0).expect("any 32 bytes are a seed");
        PublicKey(pair.public_key().as_ref().try_into().expect("a public key has 32 bytes"))
    }
}

/// Fresh randomness from the system.
pub fn entropy() -> io::Result<[u8; 32]> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(bytes)
}

/// The TLS settings of the holder of one key.
pub struct Tls {
    provider: Arc<CryptoProvider>,
    own: Arc<CertifiedKey>,
}

impl Tls {
    /// Those of the holder of `key`.
    pub fn new(key: &SecretKey) -> Self {
        let der = Zeroizing::new([PRIVATE_PREFIX, &*key.0].concat());
        let signer =
            rustls::crypto::ring::sign::any_eddsa_type(&PrivatePkcs8KeyDer::from(&der[..]));
        let own = CertifiedKey::new(vec![key.public().to_der()], signer.expect("an Ed25519 key"));
        #[allow(deprecated, reason = "the post-quantum provider needs more than a C compiler")]
        let provider = rustls::crypto::ring::default_provider().into();
        Self { provider, own: own.into() }
    }

    fn pinned(&self, keys: &[PublicKey]) -> Arc<Pinned> {
        let keys = keys.iter().map(|key| key.to_der()).collect();
        Arc::new(Pinned { keys, provider: self.provider.clone() })
    }

    /// For calling the holder of `peer`.
    pub fn client(&self, peer: PublicKey) -> Arc<QuicClientConfig> {
        let mut config = rustls::ClientConfig::builder_with_provider(self.provider.clone())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .expect("ring has TLS 1.3")
            .dangerous()
            .with_custom_certificate_verifier(self.pinned(&[peer]))
            .with_client_cert_resolver(Arc::new(AlwaysResolvesClientRawPublicKeys::new(
                self.own.clone(),
            )));
        config.alpn_protocols = vec![PROTOCOL.to_vec()];
        config.resumption = Resumption::disabled();
        Arc::new(config.try_into().expect("ring has QUIC's initial suite"))
    }

    /// For answering the holders of `peers`.
    pub fn server(&self, peers: &[PublicKey]) -> Arc<QuicServerConfig> {
        let mut config = rustls::ServerConfig::builder_with_provider(self.provider.clone())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .expect("ring has TLS 1.3")
            .with_client_cert_verifier(self.pinned(peers))
            .with_cert_resolver(Arc::new(AlwaysResolvesServerRawPublicKeys::new(self.own.clone())));
        config.alpn_protocols = vec![PROTOCOL.to_vec()];
        config.send_tls13_tickets = 0;
        Arc::new(config.try_into().expect("ring has QUIC's initial suite"))
    }
}

#[derive(Debug)]
struct Pinned {
    keys: Vec<CertificateDer<'static>>,
    provider: Arc<CryptoProvider>,
}

impl Pinned {
    fn admit(&self, key: &CertificateDer) -> Result<(), Error> {
        let known = self.keys.iter().any(|pinned| pinned == key);
        known.then_some(()).ok_or(CertificateError::UnknownIssuer.into())
    }
}

/// The methods that rustls's two verifier traits share.
macro_rules! verify_raw_signatures {
    () => {
        fn verify_tls12_signature(
            &self,
            _: &[u8],
            _: &CertificateDer,
            _: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            Err(rustls::PeerIncompatible::Tls13RequiredForQuic.into())
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            key: &CertificateDer,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            let algorithms = &self.provider.signature_verification_algorithms;
            verify_tls13_signature_with_raw_key(message, &key[..].into(), signature, algorithms)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            vec![SignatureScheme::ED25519]
        }

        fn requires_raw_public_keys(&self) -> bool {
            true
        }
    };
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        key: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.admit(key).map(|()| ServerCertVerified::assertion())
    }

    verify_raw_signatures!();
}

impl ClientCertVerifier for Pinned {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        key: &CertificateDer,
        _: &[CertificateDer],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        self.admit(key).map(|()| ClientCertVerified::assertion())
    }

    verify_raw_signatures!();
}
