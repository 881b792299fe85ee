//! Public outputs in hex, with points compressed and scalars big-endian.

use blstrs::Scalar;
use group::GroupEncoding;
use serde_json::{Value, json};
use uclab_primitives::bbs::Signature;
use uclab_runtime::Env;

use crate::public::{Credential, Public};

pub(crate) fn point(point: &impl GroupEncoding) -> Value {
    hex::encode(point.to_bytes()).into()
}

pub(crate) fn scalar(scalar: &Scalar) -> Value {
    hex::encode(scalar.to_bytes_be()).into()
}

pub(super) fn credential(Credential { messages, signature }: &Credential) -> Value {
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
    env.publish("generators", public.scheme.generators().iter().map(point).collect());
    env.publish("signatures", credentials.into());
}
