//! Public outputs in hex, with points compressed and scalars big-endian.

use blstrs::Scalar;
use group::GroupEncoding;
use serde_json::{Value, json};
use uclab_primitives::bbs::Signature;
use uclab_primitives::ietf;
use uclab_runtime::Env;
use uclab_runtime::registry::Settings;

use super::attributes;
use crate::request::SignInput;
use crate::request::public::{Credential, Public};

pub(crate) fn point(point: &impl GroupEncoding) -> Value {
    hex::encode(point.to_bytes()).into()
}

pub(crate) fn scalar(scalar: &Scalar) -> Value {
    hex::encode(scalar.to_bytes_be()).into()
}

/// `orders` are what the members of its request were told.
pub(super) fn credential(
    settings: &Settings,
    orders: &[&SignInput],
    Credential { messages, signature }: &Credential,
) -> Value {
    if attributes::is_ietf(settings) {
        let own = orders.iter().find(|order| order.messages == *messages).unwrap_or(&orders[0]);
        let octets = &own.octets;
        let [header, signature] =
            [&attributes::header(settings)[..], &ietf::encode_signature(signature)]
                .map(hex::encode);
        return json!({ "header": header, "messages": Vec::from_iter(octets.iter().map(hex::encode)), "signature": signature });
    }
    let (messages, Signature { a, e, s }) =
        (Value::from_iter(messages.iter().map(scalar)), signature);
    let mut artifact = json!({ "messages": messages, "a": point(a), "e": scalar(e) });
    if let Some(s) = s {
        artifact["s"] = scalar(s);
    }
    artifact
}

pub(super) fn publish(env: &mut Env, public: &Public, credentials: Vec<Value>) {
    env.publish("public_key", point(public.key.point()));
    if public.standard.is_none() {
        env.publish("generators", public.scheme.generators().iter().map(point).collect());
    }
    env.publish("signatures", credentials.into());
}
