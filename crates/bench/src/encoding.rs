//! The forms that an object takes on the wire.

use anyhow::Result;
use bytes::Bytes;
use towtank_model::Value;
use towtank_model::codec::{json, protobuf};
use towtank_model::schema::{Type, conform, facts};

#[derive(Clone, Copy)]
pub enum Encoding {
    Json,
    Protobuf,
}

impl Encoding {
    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "JSON",
            Self::Protobuf => "protobuf",
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Protobuf => "application/vnd.kubernetes.protobuf",
        }
    }

    /// `object` must conform to `ty`.
    pub fn encode(self, object: &Value, ty: &Type) -> Bytes {
        let mut body = Vec::new();
        match self {
            Self::Json => json::encode(object, &mut body),
            Self::Protobuf => {
                let mut message = Vec::new();
                protobuf::encode_message(object, 0, ty, &mut message);
                protobuf::seal(object["apiVersion"].text(), object["kind"].text(), &message, &mut body);
            }
        }
        body.into()
    }

    pub fn decode(self, body: &[u8], ty: &Type) -> Result<Value> {
        let mut object = match self {
            Self::Json => json::decode(body)?.value,
            Self::Protobuf => protobuf::decode(protobuf::open(body)?.message, ty)?,
        };
        conform(&mut object, ty, &Value::Null)?;
        Ok(object)
    }

    pub fn count_pods(self, list: &[u8]) -> Result<usize> {
        Ok(self.decode(list, &facts().named("api.core.v1.PodList"))?["items"].items().len())
    }
}
