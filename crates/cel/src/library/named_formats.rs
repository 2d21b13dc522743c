//! `format.dns1123Label()` and its like.

use towtank_model::names;

use super::Function;
use crate::Datum::{Format, Text};
use crate::cost::{Cost, UNIT};
use crate::{Datum, Url, formats};

pub struct NamedFormat {
    pub(crate) name: &'static str,
    complaints: fn(&str) -> Vec<String>,
}

macro_rules! named_formats {
    ($($name:literal => $complaints:expr,)+) => {
        const FORMATS: &[NamedFormat] = &[$(NamedFormat { name: $name, complaints: $complaints }),+];

        pub const FUNCTIONS: &[Function] = &[
            $(function!(concat!("format.", $name), "() format", UNIT,
                [] => Ok(Format(&NamedFormat { name: $name, complaints: $complaints }))),)+
            function!("format.named", "(string) optional(format)", UNIT,
                [Text(name)] => Ok(Datum::optional(FORMATS.iter().find(|format| format.name == name).map(Format)))),
            function!("validate", "format.(string) optional(list(string))", Cost::NamedFormat,
                [Format(format), Text(text)] => Ok(validate(format, text))),
        ];
    };
}

named_formats! {
    "dns1123Label" => names::dns_label,
    "dns1123Subdomain" => names::dns_subdomain,
    "dns1035Label" => names::dns_1035_label,
    "qualifiedName" => names::qualified_name,
    "dns1123LabelPrefix" => |text| names::prefix(text, names::dns_label),
    "dns1123SubdomainPrefix" => |text| names::prefix(text, names::dns_subdomain),
    "dns1035LabelPrefix" => |text| names::prefix(text, names::dns_1035_label),
    "labelValue" => names::label_value,
    "uri" => |text| Url::of_request(text).err().into_iter().collect(),
    "uuid" => |text| unless(formats::is_uuid(text), "does not match the UUID format"),
    "byte" => |text| unless(formats::is_base64(text), "invalid base64"),
    "date" => |text| unless(formats::date(text).is_some(), "invalid date"),
    "datetime" => |text| unless(formats::date_time(text).is_some(), "invalid datetime"),
}

fn unless(holds: bool, complaint: &str) -> Vec<String> {
    if holds { Vec::new() } else { vec![complaint.into()] }
}

fn validate<'a>(format: &NamedFormat, text: &str) -> Datum<'a> {
    let complaints = (format.complaints)(text);
    Datum::optional((!complaints.is_empty()).then(|| Datum::list(complaints.into_iter().map(Datum::text))))
}
