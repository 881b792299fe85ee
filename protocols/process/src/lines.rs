//! The lines that uclab and a program write to each other.

use std::borrow::Cow;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use uclab_runtime::{PartyId, names};

/// This allows a message of 64 MiB.
pub(crate) const MOST_LINE_BYTES: u64 = (128 << 20) + 1024;
/// Results keep every output, in a form that takes many times its size.
const MOST_OUTPUT_BYTES: usize = 1 << 20;
/// Of a line that is at fault, an error shows this many bytes.
const QUOTED_BYTES: usize = 120;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(crate) enum ToProgram {
    Start {
        me: String,
        parties: Vec<String>,
        seed: u64,
    },
    Message {
        from: String,
        name: &'static str,
        data: String,
        /// It is there if the wait had a timeout.
        #[serde(skip_serializing_if = "Option::is_none")]
        waited_ns: Option<u64>,
    },
    Timeout,
}

impl ToProgram {
    pub(crate) fn to_line(&self) -> Vec<u8> {
        let mut line = serde_json::to_vec(self).expect("it has only texts and numbers");
        line.push(b'\n');
        line
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum Action {
    Send {
        to: PartyId,
        name: &'static str,
        data: Vec<u8>,
    },
    Wait {
        timeout: Option<Duration>,
    },
    /// It holds the value as JSON.
    Output(String),
    Abort {
        check: &'static str,
        culprit: Option<PartyId>,
    },
}

#[derive(Debug, PartialEq)]
pub(crate) struct FromProgram {
    pub(crate) action: Action,
    /// The program's own CPU clock.
    pub(crate) cpu_ns: Option<u64>,
}

/// Any line from a program. A tagged enum would copy all of it before it knows the type.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a JSON object")]
struct Fields<'a> {
    #[serde(rename = "type")]
    kind: Kind,
    cpu_ns: Option<u64>,
    #[serde(borrow)]
    to: Option<&'a RawValue>,
    name: Option<String>,
    #[serde(borrow)]
    data: Option<Cow<'a, str>>,
    timeout_ns: Option<u64>,
    #[serde(borrow)]
    value: Option<&'a RawValue>,
    check: Option<String>,
    #[serde(borrow)]
    culprit: Option<&'a RawValue>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Send,
    Wait,
    Output,
    Abort,
}

impl FromProgram {
    /// The error completes the sentence "The program ...".
    pub(crate) fn parse(line: &[u8], parties: &[PartyId]) -> Result<Self, String> {
        let fields = serde_json::from_slice::<Fields>(line).map_err(|error| error.to_string());
        fields.and_then(|fields| fields.interpret(parties)).map_err(|why| {
            format!("wrote {}, which uclab cannot use: {}", quoted(line), shortened(why.as_bytes()))
        })
    }
}

fn shortened(text: &[u8]) -> String {
    let (text, most) = (text.trim_ascii(), 2 * QUOTED_BYTES);
    let ellipsis = if text.len() > most { "..." } else { "" };
    format!("{}{ellipsis}", String::from_utf8_lossy(&text[..text.len().min(most)]))
}

/// The start of `line`, without the data of a message, which may be secret.
pub(crate) fn quoted(line: &[u8]) -> String {
    let line = line.trim_ascii();
    let start = String::from_utf8_lossy(&line[..line.len().min(QUOTED_BYTES)]);
    match start.split_once("\"data\"") {
        Some((before, _)) => format!("`{before}\"data\"...`"),
        None if line.len() > QUOTED_BYTES => format!("`{start}...`"),
        None => format!("`{start}`"),
    }
}

fn required<T>(key: &str, value: Option<T>) -> Result<T, String> {
    value.ok_or_else(|| format!("`{key}` is missing"))
}

/// A party's number, with or without quotes.
fn party(key: &str, value: &RawValue, parties: &[PartyId]) -> Result<PartyId, String> {
    let party = value.get().trim_matches('"').parse().ok().filter(|own| parties.contains(own));
    party.ok_or_else(|| format!("`{key}` must be a party, from 1 to {}", parties.len()))
}

fn name(key: &str, value: Option<String>) -> Result<&'static str, String> {
    names::intern(&required(key, value)?).map_err(|why| format!("`{key}` {why}"))
}

impl Fields<'_> {
    fn interpret(self, parties: &[PartyId]) -> Result<FromProgram, String> {
        self.refuse_keys_of_other_types()?;
        let action = match self.kind {
            Kind::Send => Action::Send {
                to: party("to", required("to", self.to)?, parties)?,
                name: match name("name", self.name)? {
                    name if names::is_reserved(name) => {
                        return Err(format!("uclab has a message of its own called `{name}`"));
                    }
                    name => name,
                },
                data: hex::decode(&*required("data", self.data)?)
                    .map_err(|_| "`data` must have two hexadecimal digits for each byte")?,
            },
            Kind::Wait => Action::Wait { timeout: self.timeout_ns.map(Duration::from_nanos) },
            Kind::Output => Action::Output(output(self.value)?),
            Kind::Abort => Action::Abort {
                check: name("check", self.check)?,
                culprit: self.culprit.map(|own| party("culprit", own, parties)).transpose()?,
            },
        };
        Ok(FromProgram { action, cpu_ns: self.cpu_ns })
    }

    fn refuse_keys_of_other_types(&self) -> Result<(), String> {
        let keys = [
            ("to", self.to.is_some(), Kind::Send),
            ("name", self.name.is_some(), Kind::Send),
            ("data", self.data.is_some(), Kind::Send),
            ("timeout_ns", self.timeout_ns.is_some(), Kind::Wait),
            ("value", self.value.is_some(), Kind::Output),
            ("check", self.check.is_some(), Kind::Abort),
            ("culprit", self.culprit.is_some(), Kind::Abort),
        ];
        match keys.into_iter().find(|&(_, is_there, owner)| is_there && owner != self.kind) {
            Some((key, ..)) => Err(format!("`{key}` belongs to another type of line")),
            None => Ok(()),
        }
    }
}

fn output(value: Option<&RawValue>) -> Result<String, String> {
    let text = value.map_or("null", RawValue::get);
    if text.len() > MOST_OUTPUT_BYTES {
        return Err("`value` is larger than 1 MiB".into());
    }
    // Results must read back, and their reader takes 128 levels, of which they use some themselves.
    let as_in_results = format!("{}{text}{}", "[".repeat(16), "]".repeat(16));
    serde_json::from_str::<serde_json::Value>(&as_in_results)
        .map_err(|_| "`value` is nested too deeply, or has a number that is out of range")?;
    Ok(text.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<FromProgram, String> {
        FromProgram::parse(line.as_bytes(), &PartyId::servers(3))
    }

    #[test]
    fn a_party_may_be_a_number_and_a_line_may_end_as_on_windows() {
        let action = Action::Send { to: PartyId::server(2), name: "share", data: vec![0, 255] };
        let line =
            "{\"type\":\"send\",\"to\":2,\"name\":\"share\",\"data\":\"00Ff\",\"cpu_ns\":7}\r\n";
        assert_eq!(parse(line), Ok(FromProgram { action, cpu_ns: Some(7) }));
    }

    #[test]
    fn nonsense_is_refused_with_its_cause() {
        let deep = format!(r#"{{"type":"output","value":{}{}}}"#, "[".repeat(120), "]".repeat(120));
        for (line, cause) in [
            ("hello", "wrote `hello`"),
            (r#"{"type":"sned"}"#, "unknown variant `sned`"),
            (r#"{"type":"wait","cpu":1}"#, "unknown field `cpu`"),
            (r#"{"type":"wait","value":1}"#, "`value` belongs to another type"),
            (r#"{"type":"wait","cpu_ns":-1}"#, "invalid value"),
            (r#"{"type":"send","to":"4","name":"a","data":""}"#, "from 1 to 3"),
            (r#"{"type":"send","to":"1","data":""}"#, "`name` is missing"),
            (r#"{"type":"send","to":"1","name":"abort","data":""}"#, "a message of its own"),
            (r#"{"type":"send","to":"1","name":"a\nb","data":""}"#, "`name` must have"),
            (r#"{"type":"abort","check":"c","culprit":"client"}"#, "`culprit` must be a party"),
            (&deep, "nested too deeply"),
        ] {
            let error = parse(line).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn an_error_does_not_show_the_data_of_a_message() {
        let error = parse(r#"{"type":"send","to":"1","name":"a","data":"5ec4e"}"#).unwrap_err();
        assert!(error.contains("hexadecimal") && !error.contains("5ec4e"), "{error}");
    }
}
