//! How a webhook is reached, for conversion and for admission alike.

use towtank_cel::Url;
use towtank_model::{Value, names};

use super::{Field, Seen};

const FORM: &str = "; desired format: https://host[/path]";

impl Field<'_, '_> {
    pub fn webhook_client(self) {
        match (self.given("url"), self.given("service")) {
            (Some(url), None) => check_url(url),
            (None, Some(service)) => check_service(service),
            _ => self.required("exactly one of url or service is required"),
        }
    }

    pub fn service_port(self) {
        self.must((1..=65_535).contains(&self.number()), "port is not valid: must be between 1 and 65535, inclusive");
    }

    /// The versions of a review that a webhook reads.
    pub fn review_versions(self) {
        let mut seen = Seen::default();
        for version in self.each_item() {
            let is_new = seen.insert(version.text());
            version.must(is_new, "duplicate version").only_if(is_new).must_be(names::dns_1035_label);
        }
        self.must(seen.contains("v1") || seen.contains("v1beta1"), "must include at least one of v1, v1beta1");
    }
}

fn check_url(field: Field) {
    let url = match Url::parse(field.text()) {
        Ok(url) => url,
        Err(cause) => return field.required(format_args!("url must be a valid URL: {cause}{FORM}")),
    };
    let part = |text: &str, holds: bool, rule: &str| _ = field.holding(&Value::from(text)).must(holds, rule);
    part(&url.scheme, url.scheme == "https", &format!("'https' is the only allowed URL scheme{FORM}"));
    part(&url.host, !url.host.is_empty(), &format!("host must be specified{FORM}"));
    part(url.user.as_deref().unwrap_or_default(), url.user.is_none(), "user information is not permitted in the URL");
    part(&url.fragment, url.fragment.is_empty(), "fragments are not permitted in the URL");
    part(&url.query, url.query.is_empty(), "query parameters are not permitted in the URL");
}

fn check_service(service: Field) {
    // Kubernetes blames each of the two for the other.
    for (blamed, missing) in [("name", "namespace"), ("namespace", "name")] {
        service.at(blamed).holding(&service[missing]).require();
    }
    service.at("port").service_port();
    let (path, text) = (service.at("path"), service["path"].text());
    if matches!(text, "" | "/") {
        return;
    }
    path.must(text.starts_with('/'), "must start with a '/'");
    let steps = &text[text.ceil_char_boundary(1)..];
    for (index, step) in steps.strip_suffix('/').unwrap_or(steps).split('/').enumerate() {
        path.must(!step.is_empty(), format_args!("segment[{index}] may not be empty"));
        for complaint in names::dns_subdomain(step).into_iter().filter(|_| !step.is_empty()) {
            path.invalid(format_args!("segment[{index}]: {complaint}"));
        }
    }
}
