//! What `kubectl get` shows of a kind, and what a field selector can ask of it.

use std::borrow::Cow;
use std::collections::BTreeSet;

use towtank_model::{Timestamp, Value, time, value};

use super::Column;

impl Column {
    pub const NAME: Column = Column { format: "name", ..Column::text("Name") };
    pub const AGE: Column = Column::text("Age");

    pub const fn text(name: &'static str) -> Column {
        Column { name, ty: "string", format: "", priority: 0 }
    }

    pub const fn integer(name: &'static str) -> Column {
        Column { ty: "integer", ..Column::text(name) }
    }

    pub const fn boolean(name: &'static str) -> Column {
        Column { ty: "boolean", ..Column::text(name) }
    }

    pub const fn wide(name: &'static str) -> Column {
        Column { priority: 1, ..Column::text(name) }
    }

    pub fn definition(&self) -> Value {
        value!({"name": self.name, "type": self.ty, "format": self.format, "description": "", "priority": self.priority})
    }
}

pub(super) fn name(tree: &Value) -> &Value {
    &tree["metadata"]["name"]
}

pub(crate) fn age(tree: &Value, now: Timestamp) -> String {
    since(&tree["metadata"]["creationTimestamp"], now)
}

/// The time since `moment`, to two or three figures.
pub(super) fn since(moment: &Value, now: Timestamp) -> String {
    let moment = time::parse(moment.text());
    moment.map_or_else(|| "<unknown>".into(), |moment| human_duration(now.duration_since(moment).as_secs()))
}

pub(super) fn human_duration(seconds: i64) -> String {
    const MINUTE: (i64, &str) = (60, "m");
    const HOUR: (i64, &str) = (3_600, "h");
    const DAY: (i64, &str) = (86_400, "d");
    const YEAR: (i64, &str) = (365 * DAY.0, "y");
    let ((size, unit), finer) = match seconds {
        ..-1 => return "<invalid>".into(),
        -1..120 => return format!("{}s", seconds.max(0)),
        _ if seconds < 10 * MINUTE.0 => (MINUTE, Some((1, "s"))),
        _ if seconds < 3 * HOUR.0 => (MINUTE, None),
        _ if seconds < 8 * HOUR.0 => (HOUR, Some(MINUTE)),
        _ if seconds < 2 * DAY.0 => (HOUR, None),
        _ if seconds < 8 * DAY.0 => (DAY, Some(HOUR)),
        _ if seconds < 2 * YEAR.0 => (DAY, None),
        _ if seconds < 8 * YEAR.0 => (YEAR, Some(DAY)),
        _ => (YEAR, None),
    };
    match finer.map(|(finer_size, finer_unit)| (seconds % size / finer_size, finer_unit)) {
        Some((rest @ 1.., finer_unit)) => format!("{}{unit}{rest}{finer_unit}", seconds / size),
        _ => format!("{}{unit}", seconds / size),
    }
}

pub(super) fn text_or<'a>(text: &'a str, fallback: &'a str) -> &'a str {
    if text.is_empty() { fallback } else { text }
}

pub(super) fn or_none(text: &str) -> &str {
    text_or(text, "<none>")
}

/// With commas between them.
pub(super) fn joined<T: std::borrow::Borrow<str>>(parts: impl IntoIterator<Item = T>) -> String {
    parts.into_iter().collect::<Vec<_>>().join(",")
}

/// As `key=value`, with commas between them.
pub(super) fn labels(labels: &Value) -> String {
    or_none(&joined(labels.entries().iter().map(|(key, label)| format!("{key}={}", label.text())))).into()
}

/// The addresses or host names in the status of a Service or an Ingress.
pub(super) fn balancer_addresses(tree: &Value) -> BTreeSet<&str> {
    let points = tree["status"]["loadBalancer"]["ingress"].items().iter();
    points.filter_map(|point| point["ip"].as_str().or(point["hostname"].as_str())).collect()
}

/// The names of a Pod template's containers, and their images.
pub(super) fn containers(template: &Value) -> [String; 2] {
    ["name", "image"].map(|field| joined(template["spec"]["containers"].items().iter().map(|each| each[field].text())))
}

/// The text at the path `field`, if it is one of `selectable`.
pub(super) fn select<'a>(tree: &'a Value, field: &str, selectable: &[&str]) -> Option<Cow<'a, str>> {
    selectable.contains(&field).then(|| tree.at_path(field).text().into())
}

pub(super) fn flag(value: &Value) -> Cow<'static, str> {
    if value.is_zero() { "false" } else { "true" }.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ages_lose_their_finer_unit_as_they_grow() {
        for (elapsed, shown) in [
            ("-2s", "<invalid>"),
            ("-1s", "0s"),
            ("119s", "119s"),
            ("2m", "2m"),
            ("9m59s", "9m59s"),
            ("2h59m59s", "179m"),
            ("7h59m", "7h59m"),
            ("47h59m", "47h"),
            ("7d23h", "7d23h"),
            ("729d", "729d"),
            ("731d", "2y1d"),
            ("2921d", "8y"),
        ] {
            let now = Timestamp::UNIX_EPOCH + time::parse_duration(elapsed).unwrap();
            assert_eq!(since(&Timestamp::UNIX_EPOCH.into(), now), shown);
        }
    }
}
