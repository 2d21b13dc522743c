//! The volume sources that name storage outside the cluster.

use towtank_model::names;

use crate::kinds::check::{Field, formats};

pub(crate) fn check_disk(disk: Field, name: &str) {
    disk.at(name).require();
    disk.at("partition").between(1, 255);
}

pub(super) fn check_secret_reference(source: Field) {
    source.with("secretRef", |reference| _ = reference.at("name").require());
}

pub(super) fn check_nfs(source: Field) {
    let path = source.at("path");
    source.require_all(&["server", "path"]);
    path.must(path.text().starts_with('/'), "must be an absolute path");
}

pub(super) fn check_iscsi(source: Field) {
    source.at("targetPortal").require();
    source.at("iqn").require().must_be(iscsi_name);
    source.at("lun").between(0, 255);
    if !source["chapAuthDiscovery"].is_zero() || !source["chapAuthSession"].is_zero() {
        source.at("secretRef").require();
    }
    source.at("initiatorname").holding(&source["initiatorName"]).must_be(iscsi_name);
}

fn iscsi_name(name: &str) -> Vec<String> {
    let is_identifier = |length: usize| {
        name.len() == length + 4 && name.get(4..).is_some_and(|digits| formats::is_made_of(digits, b""))
    };
    let is_valid = match name.get(..3) {
        Some("iqn") => is_qualified_iscsi_name(name).unwrap_or(false),
        Some("eui") => is_identifier(16),
        Some("naa") => is_identifier(32),
        _ => return vec!["must be valid format starting with iqn, eui, or naa".into()],
    };
    formats::broken([(!is_valid, "must be valid format")])
}

/// Such as `iqn.2001-04.com.example:disk`.
fn is_qualified_iscsi_name(name: &str) -> Option<bool> {
    let (date, rest) = name.strip_prefix("iqn.")?.split_once('.')?;
    let ((year, month), (authority, target)) = (date.split_once('-')?, rest.split_once(':')?);
    let has_digits = |text: &str, count| text.len() == count && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_stray = |letter: char| ",;*&$|".contains(letter) || letter.is_ascii_whitespace();
    Some(
        has_digits(year, 4)
            && has_digits(month, 2)
            && formats::is_made_of(authority, b"-.")
            && !target.is_empty()
            && !target.contains(is_stray),
    )
}

pub(super) fn check_flocker(source: Field) {
    let name = source.at("datasetName");
    match (name.is_null(), source["datasetUUID"].is_null()) {
        (true, true) => source.required("one of datasetName and datasetUUID is required"),
        (false, false) => {
            source
                .holding(&"resource".into())
                .invalid("datasetName and datasetUUID can not be specified simultaneously");
        }
        _ => {}
    }
    name.must(!name.text().contains('/'), "must not contain '/'");
}

pub(super) fn check_quobyte(source: Field) {
    const RULE: &str = "must be a host:port pair or multiple pairs separated by commas";
    let registry = source.at("registry").require_because(RULE);
    let has_port =
        |pair: &str| pair.rsplit_once(':').is_some_and(|(host, _)| !host.contains(':') || host.ends_with(']'));
    if !registry.is_null() && source["tenant"].text().len() > 64 {
        source.at("tenant").required("must be a UUID and may not exceed a length of 64 characters");
    } else {
        registry.must(registry.text().split(',').all(has_port), RULE);
    }
    source.at("volume").require();
}

pub(super) fn check_fibre_channel(source: Field) {
    let (targets, has_identifiers) = (source.at("targetWWNs"), !source["wwids"].is_null());
    targets.must(!has_identifiers, "targetWWNs and wwids can not be specified simultaneously");
    match source.at("lun") {
        _ if targets.is_null() && has_identifiers => {}
        _ if targets.is_null() => targets.required("must specify either targetWWNs or wwids, but not both"),
        unit if unit.is_null() => unit.required("lun is required if targetWWNs is specified"),
        unit => _ = unit.between(0, 255),
    }
}

pub(super) fn check_flex(source: Field) {
    source.at("driver").require();
    for (key, option) in source.at("options").each_entry() {
        let domain = format!(".{}", key.split('/').next().unwrap_or_default().to_lowercase());
        let is_reserved = domain.ends_with(".kubernetes.io") || domain.ends_with(".k8s.io");
        option.holding(&key.into()).must(!is_reserved, "kubernetes.io and k8s.io namespaces are reserved");
    }
}

pub(super) fn check_azure_disk(source: Field) {
    source.require_all(&["diskName", "diskURI"]);
    source.at("cachingMode").one_of(&["None", "ReadOnly", "ReadWrite"]);
    let form = match source.at("kind").one_of(&["Dedicated", "Managed", "Shared"]).text() {
        "Managed" => "/subscriptions/{sub-id}/resourcegroups/{group-name}/providers/microsoft.compute/disks/{disk-id}",
        _ => "https://{account-name}.blob.core.windows.net/{container-name}/{disk-name}.vhd",
    };
    if !source["diskURI"].text().starts_with(form.split('{').next().unwrap_or_default()) {
        source.at("diskURI").unsupported(&[form]);
    }
}

pub(super) fn check_storage_os(source: Field) {
    source.at("volumeName").require().must_be(names::dns_label);
    source.at("volumeNamespace").must_be(names::dns_label);
    check_secret_reference(source);
}

pub(crate) fn check_driver_name(driver: Field) {
    driver.require();
    if driver.text().len() > 63 {
        driver.too_long(63);
    }
    driver.must_be(|name| names::dns_subdomain(&name.to_lowercase()));
}

pub(super) fn check_csi(source: Field) {
    check_driver_name(source.at("driver"));
    source.with("nodePublishSecretRef", |reference| {
        source.at("name").holding(&reference.at("name").require()).must_be(names::dns_subdomain);
    });
}
