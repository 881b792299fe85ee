//! The CFRG's BBS draft, against the crate zkryptium and against the draft's own fixtures.

use blstrs::{G2Affine, G2Projective, Scalar};
use group::Group;
use serde_json::Value;
use uclab_primitives::bbs::PublicKey;
use uclab_primitives::ietf::{Context, Suite, decode_signature, encode_signature, reduce};
use zkryptium::bbsplus::ciphersuites::{Bls12381Sha256, Bls12381Shake256};
use zkryptium::bbsplus::keys::BBSplusPublicKey;
use zkryptium::keys::pair::KeyPair;
use zkryptium::schemes::algorithms::BBSplus;
use zkryptium::schemes::generics::{PoKSignature, Signature};

use crate::harness::{items, points, read, run};

fn bytes(hex: &Value) -> Vec<u8> {
    hex::decode(hex.as_str().unwrap()).unwrap()
}

fn list(hex: &Value) -> Vec<Vec<u8>> {
    items(hex).iter().map(bytes).collect()
}

fn positions(numbers: &Value) -> Vec<usize> {
    items(numbers).iter().map(|number| number.as_u64().unwrap() as usize).collect()
}

fn key(bytes: &[u8]) -> PublicKey {
    PublicKey::new(G2Affine::from_compressed(bytes.try_into().unwrap()).unwrap().into())
}

fn scalars(suite: Suite, messages: &[Vec<u8>]) -> Vec<Scalar> {
    messages.iter().map(|message| suite.message(message)).collect()
}

/// The number of a run's signatures, each of which zkryptium must accept.
pub fn accepted(settings: &Value, run: &Value) -> usize {
    let key = BBSplusPublicKey::from_bytes(&bytes(&run["artifacts"]["public_key"])).unwrap();
    let signatures = items(&run["artifacts"]["signatures"]);
    for signed in signatures {
        let (messages, header) = (list(&signed["messages"]), bytes(&signed["header"]));
        let encoded = bytes(&signed["signature"]).try_into().unwrap();
        let verdict = if settings["params.suite"] == "sha-256" {
            let signature = Signature::<BBSplus<Bls12381Sha256>>::from_bytes(&encoded).unwrap();
            signature.verify(&key, Some(&messages), Some(&header))
        } else {
            let signature = Signature::<BBSplus<Bls12381Shake256>>::from_bytes(&encoded).unwrap();
            signature.verify(&key, Some(&messages), Some(&header))
        };
        verdict.unwrap();
    }
    signatures.len()
}

macro_rules! interoperates {
    ($test:ident, $name:literal, $suite:expr, $theirs:ty) => {
        #[test]
        fn $test() {
            let texts = "texts = ['Ü', '', 'c', 'd'], header = 'Card', disclose = [3, 0]";
            let scenario = format!(
                "params = {{ n = 3, t = 2, batch = 16, variant = 'ietf', suite = '{}', {texts} }}\n\
                 request = [{{ index = 7 }}, {{ messages = [1, 2, 3, 4] }}]\nsweep.protocol = ['tbbs', 'dkl23']",
                $name
            );
            for point in points(&scenario) {
                let artifacts = &point["runs"][0]["artifacts"];
                let key = BBSplusPublicKey::from_bytes(&bytes(&artifacts["public_key"])).unwrap();
                assert_eq!(list(&artifacts["signatures"][0]["messages"])[0], "Ü".as_bytes());
                for k in 0..2 {
                    let (signed, shown) = (&artifacts["signatures"][k], &artifacts["presentations"][k]);
                    let signature = Signature::<BBSplus<$theirs>>::from_bytes(&bytes(&signed["signature"]).try_into().unwrap()).unwrap();
                    signature.verify(&key, Some(&list(&signed["messages"])), Some(b"Card")).unwrap();
                    let proof = PoKSignature::<BBSplus<$theirs>>::from_bytes(&bytes(&shown["proof"])).unwrap();
                    let (messages, nonce) = (list(&shown["messages"]), bytes(&shown["presentation_header"]));
                    proof.proof_verify(&key, Some(&messages), Some(&positions(&shown["indexes"])), Some(b"Card"), Some(&nonce)).unwrap();
                }
            }

            let pair = KeyPair::<BBSplus<$theirs>>::generate(&[7; 32], None, None).unwrap();
            let (public, messages) = (pair.public_key(), [b"a".to_vec(), b"b".to_vec(), Vec::new()]);
            let signed = Signature::<BBSplus<$theirs>>::sign(Some(&messages), pair.private_key(), public, Some(b"h")).unwrap().to_bytes();
            let proof = PoKSignature::<BBSplus<$theirs>>::proof_gen(public, &signed, Some(b"h"), Some(b"n"), Some(&messages), Some(&[1])).unwrap().to_bytes();
            let (key, m) = (key(&public.to_bytes()), scalars($suite, &messages));
            let ours = Context::new($suite, key.clone(), b"h", 3);
            assert!(ours.scheme().verify(&key, &m, &decode_signature(&signed).unwrap()));
            assert!(ours.verify_proof(&proof, &[(1, m[1])], b"n"));
            for wrong in [&[(1, m[0])][..], &[(0, m[1])], &[(1, m[1]), (2, m[2])], &[(3, m[1])], &[]] {
                assert!(!ours.verify_proof(&proof, wrong, b"n"));
            }
            assert!(!ours.verify_proof(&proof, &[(1, m[1])], b"other"));
        }
    };
}

interoperates!(
    zkryptium_and_we_accept_each_other_with_sha_256,
    "sha-256",
    Suite::Sha256,
    Bls12381Sha256
);
interoperates!(
    zkryptium_and_we_accept_each_other_with_shake_256,
    "shake-256",
    Suite::Shake256,
    Bls12381Shake256
);

#[test]
fn an_identity_or_a_zero_is_no_signature() {
    let valid = [&blstrs::G1Projective::generator().to_compressed()[..], &[1; 32]].concat();
    assert!(decode_signature(&valid).is_some() && decode_signature(&valid[1..]).is_none());
    assert!(decode_signature(&[&valid[..48], &[0; 32]].concat()).is_none());
    assert!(
        decode_signature(
            &[&blstrs::G1Projective::identity().to_compressed()[..], &valid[48..]].concat()
        )
        .is_none()
    );
}

#[test]
fn keys_that_do_not_fit_together_are_refused() {
    for (params, cause) in [
        ("disclose = [0]", "standard credential"),
        ("variant = 'ietf', disclose = [1]", "does not exist"),
        ("variant = 'ietf', blind = 'partial'", "no blind issuance"),
        ("attributes = 3, texts = ['a', 'b']", "2 texts are listed"),
        ("weight = 24", "cannot divide the batch"),
    ] {
        run(&format!("protocol = 'tbbs'\nparams = {{ {params} }}"), &[]).refused_with(cause);
    }
}

#[test]
#[ignore = "needs the draft's fixtures, in a folder named by UCLAB_BBS_FIXTURES"]
fn fixtures_of_the_draft() {
    let root = std::path::PathBuf::from(std::env::var_os("UCLAB_BBS_FIXTURES").unwrap());
    for (name, suite) in
        [("bls12-381-sha-256", Suite::Sha256), ("bls12-381-shake-256", Suite::Shake256)]
    {
        let load =
            |file: &str| read(root.join(name), &format!("{file}.json")).parse::<Value>().unwrap();
        check_hashing(suite, &load);
        (1..=10).for_each(|k| check_signature(suite, &load(&format!("signature/signature{k:03}"))));
        (1..=15).for_each(|k| {
            check_proof(suite, &load(&format!("proof/proof{k:03}")), &load("mockedRng"))
        });
    }
}

fn mocked(suite: Suite, rng: &Value, count: usize) -> Vec<Scalar> {
    suite
        .expand(&bytes(&rng["seed"]), &bytes(&rng["dst"]), 48 * count)
        .chunks(48)
        .map(reduce)
        .collect()
}

fn check_hashing(suite: Suite, load: &dyn Fn(&str) -> Value) {
    let [pair, hash, map, generators, rng] =
        ["keypair", "h2s", "MapMessageToScalarAsHash", "generators", "mockedRng"].map(load);
    let info = bytes(&pair["keyInfo"]);
    let input =
        [bytes(&pair["keyMaterial"]), (info.len() as u16).to_be_bytes().into(), info].concat();
    let secret = suite.hash_to_scalar(&input, &bytes(&pair["keyDst"]));
    assert_eq!(secret, reduce(&bytes(&pair["keyPair"]["secretKey"])));
    assert_eq!(
        G2Projective::generator() * secret,
        *key(&bytes(&pair["keyPair"]["publicKey"])).point()
    );
    assert_eq!(
        suite.hash_to_scalar(&bytes(&hash["message"]), &bytes(&hash["dst"])),
        reduce(&bytes(&hash["scalar"]))
    );
    for case in items(&map["cases"]) {
        assert_eq!(suite.message(&bytes(&case["message"])), reduce(&bytes(&case["scalar"])));
    }
    let expected = [
        vec![bytes(&generators["P1"]), bytes(&generators["Q1"])],
        list(&generators["MsgGenerators"]),
    ]
    .concat();
    assert!(
        expected
            .iter()
            .zip(suite.generators())
            .all(|(expected, own)| *expected == own.to_compressed())
    );
    assert!(
        mocked(suite, &rng, 10)
            .into_iter()
            .eq(list(&rng["mockedScalars"]).iter().map(|bytes| reduce(bytes)))
    );
}

fn check_signature(suite: Suite, case: &Value) {
    let (key, messages) = (
        key(&bytes(&case["signerKeyPair"]["publicKey"])),
        scalars(suite, &list(&case["messages"])),
    );
    let (context, expected) = (
        Context::new(suite, key.clone(), &bytes(&case["header"]), messages.len()),
        bytes(&case["signature"]),
    );
    let valid = decode_signature(&expected)
        .is_some_and(|signature| context.scheme().verify(&key, &messages, &signature));
    assert_eq!(valid, case["result"]["valid"], "{}", case["caseName"]);
    if valid {
        let own = context.sign(&reduce(&bytes(&case["signerKeyPair"]["secretKey"])), &messages);
        assert_eq!(encode_signature(&own.unwrap()), expected);
    }
}

fn check_proof(suite: Suite, case: &Value, rng: &Value) {
    let (messages, shown) =
        (scalars(suite, &list(&case["messages"])), positions(&case["disclosedIndexes"]));
    let (proof, nonce) = (bytes(&case["proof"]), bytes(&case["presentationHeader"]));
    let hidden = Context::hidden_count(&proof);
    let context = Context::new(
        suite,
        key(&bytes(&case["signerPublicKey"])),
        &bytes(&case["header"]),
        shown.len() + hidden,
    );
    let valid = context.verify_proof(
        &proof,
        &Vec::from_iter(shown.iter().map(|&k| (k, messages[k]))),
        &nonce,
    );
    assert_eq!(valid, case["result"]["valid"], "{}", case["caseName"]);
    if valid {
        let (signature, mut random) = (
            decode_signature(&bytes(&case["signature"])).unwrap(),
            mocked(suite, rng, 5 + hidden).into_iter(),
        );
        assert_eq!(
            context.prove(&signature, &messages, &shown, &nonce, || random.next().unwrap()),
            Some(proof)
        );
    }
}
