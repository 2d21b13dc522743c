//! A view's URL, from the token on.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use towtank_model::Key;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

#[derive(Clone, Default)]
pub struct Place {
    pub segments: Vec<String>,
    query: BTreeMap<String, String>,
}

/// Empty segments are left out. What a segment holds can end neither it nor the path.
pub fn path(segments: &[&str]) -> String {
    let segments = segments.iter().filter(|segment| !segment.is_empty());
    segments.map(|segment| utf8_percent_encode(segment, RESERVED).to_string()).collect::<Vec<_>>().join("/")
}

pub fn path_of(key: &Key) -> String {
    path(&[key.resource.as_str(), &key.namespace, &key.name])
}

impl Place {
    pub fn read(path: &str, query: &str) -> Place {
        let segments = path.split('/').filter(|segment| !segment.is_empty());
        Place {
            segments: segments.map(|segment| percent_decode_str(segment).decode_utf8_lossy().into()).collect(),
            query: form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
        }
    }

    pub fn at(path: &str) -> Place {
        Place::read(path, "")
    }

    /// Empty if it is not given.
    pub fn get(&self, name: &str) -> &str {
        self.query.get(name).map_or("", |value| value.trim())
    }

    pub fn with(&self, name: &str, value: impl ToString) -> Place {
        let mut place = self.clone();
        place.query.insert(name.into(), value.to_string());
        place
    }

    pub fn link(&self) -> String {
        let given = self.query.iter().filter(|(_, value)| !value.is_empty());
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
        let segments: Vec<&str> = self.segments.iter().map(String::as_str).collect();
        format!("./{}{}{query}", path(&segments), if query.is_empty() { "" } else { "?" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_leads_back_to_its_place() {
        let place = Place::at(&path(&["javascript:x", "", "a/b?c#d %"])).with("q", "a=b&c").with("unset", "");
        assert_eq!(place.link(), "./javascript%3Ax/a%2Fb%3Fc%23d%20%25?q=a%3Db%26c");
        assert_eq!(place.segments, ["javascript:x", "a/b?c#d %"]);
    }
}
