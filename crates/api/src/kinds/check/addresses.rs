//! IP addresses and networks. The older fields still take forms that the standards do not.

use std::net::IpAddr;

use towtank_model::addresses::{bit_count, is_link_local_multicast, is_link_local_unicast, network_of};

use super::Field;

const NETWORK_RULE: &str = "must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)";
const ADDRESS_RULE: &str = "must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)";
const UNTIL_FURTHER_NOTICE: &str = "will be considered invalid in a future Kubernetes release: use";

fn parse_digits<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

/// Allows leading zeros, and reads an IPv4-mapped address as IPv4.
pub(crate) fn parse_address(text: &str) -> Option<IpAddr> {
    text.parse().map(|address: IpAddr| address.to_canonical()).ok().or_else(|| {
        let octets: Vec<u8> = text.split('.').map(parse_digits).collect::<Option<_>>()?;
        <[u8; 4]>::try_from(octets).ok().map(IpAddr::from)
    })
}

/// The address as written, and the length of the prefix.
pub(crate) fn parse_network(text: &str) -> Option<(IpAddr, u32)> {
    let (written, length) = text.split_once('/')?;
    let (address, length): (_, u32) = (parse_address(written)?, parse_digits(length)?);
    let length = if address.is_ipv4() && written.contains(':') { length.checked_sub(96)? } else { length };
    (length <= bit_count(address)).then_some((address, length))
}

/// Whether these are one IPv4 and one IPv6 address.
pub(crate) fn are_dual_stack(addresses: impl Iterator<Item = Option<IpAddr>>) -> bool {
    matches!(addresses.collect::<Vec<_>>()[..], [Some(first), Some(second)] if first.is_ipv4() != second.is_ipv4())
}

/// The newer fields take only the one standard spelling.
pub(crate) fn standard_address(text: &str) -> Vec<String> {
    let Some(usual) = parse_address(text) else { return vec![ADDRESS_RULE.into()] };
    vec![match text.parse::<IpAddr>() {
        Err(_) => "must not have leading 0s".into(),
        Ok(written) if written != usual => "must not be an IPv4-mapped IPv6 address".into(),
        Ok(_) if usual.to_string() != text => format!("must be in canonical form (\"{usual}\")"),
        Ok(_) => return Vec::new(),
    }]
}

pub(crate) fn standard_network(text: &str) -> Vec<String> {
    let (Some((address, length)), Some((written, digits))) = (parse_network(text), text.split_once('/')) else {
        return vec![NETWORK_RULE.into()];
    };
    let usual = format!("{address}/{length}");
    let is_padded = digits.len() > 1 && digits.starts_with('0');
    vec![match written.parse::<IpAddr>().ok().filter(|_| !is_padded) {
        None => "must not have leading 0s in IP or prefix length".into(),
        Some(written) if written != address => "must not have an IPv4-mapped IPv6 address".into(),
        _ if network_of(address, length) != address => "must not have bits set beyond the prefix length".into(),
        _ if usual != text => format!("must be in canonical form ({usual:?})"),
        _ => return Vec::new(),
    }]
}

impl Field<'_, '_> {
    pub fn ip_address(self) -> Self {
        self.must(parse_address(self.text()).is_some(), ADDRESS_RULE)
    }

    /// An address at which others could reach something.
    pub fn routable_address(self) {
        let Some(address) = parse_address(self.text()) else { return };
        let (is_link_local, is_local_multicast) = (is_link_local_unicast(address), is_link_local_multicast(address));
        self.must(!address.is_unspecified(), format_args!("may not be unspecified ({})", self.text()))
            .must(!address.is_loopback(), "may not be in the loopback range (127.0.0.0/8, ::1/128)")
            .must(!is_link_local, "may not be in the link-local range (169.254.0.0/16, fe80::/10)")
            .must(!is_local_multicast, "may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)");
    }

    pub fn ip_network(self) -> Self {
        self.must(parse_network(self.text()).is_some(), NETWORK_RULE)
    }

    pub fn not_an_address(self) -> Self {
        self.must(parse_address(self.text()).is_none(), "must be a DNS name, not an IP address")
    }

    pub fn warn_of_odd_address(self) {
        let text = self.text();
        match parse_address(text).filter(|address| address.to_string() != text) {
            Some(IpAddr::V4(usual)) => {
                self.warn(format_args!("non-standard IP address {text:?} {UNTIL_FURTHER_NOTICE} \"{usual}\""));
            }
            Some(IpAddr::V6(usual)) => {
                self.warn(format_args!("IPv6 address {text:?} should be in RFC 5952 canonical format (\"{usual}\")"));
            }
            None => {}
        }
    }

    pub fn warn_of_odd_network(self) {
        let text = self.text();
        let Some((address, length)) = parse_network(text) else { return };
        let network = network_of(address, length);
        let usual = format!("{network}/{length}");
        if network != address {
            let single = format!("{address}/{}", bit_count(address));
            self.warn(format_args!(
                "CIDR value {text:?} is ambiguous in this context (should be {usual:?} or {single:?}?)"
            ));
        }
        if address.is_ipv4() && text != format!("{address}/{length}") {
            self.warn(format_args!("non-standard CIDR value {text:?} {UNTIL_FURTHER_NOTICE} {usual:?}"));
        } else if network == address && text != usual {
            self.warn(format_args!("IPv6 CIDR value {text:?} should be in RFC 5952 canonical format ({usual:?})"));
        }
    }
}
