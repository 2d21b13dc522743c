//! URLs, IP addresses and networks.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};

use towtank_model::addresses::{bit_count, is_link_local_multicast, is_link_local_unicast, network_of};

use super::Function;
use crate::Datum::{Address, Bool, Int, Network, Text};
use crate::collections::{Entries, Key};
use crate::cost::{Cost, UNIT};
use crate::{Datum, Fault, Url};

const OF_A_URL: &str = "url.() string";
const OF_AN_ADDRESS: &str = "ip.() bool";

pub const FUNCTIONS: &[Function] = &[
    function!("url", "(string) url", Cost::Shorten,
    [Text(text)] => match Url::of_request(text).and_then(|_| Url::parse(text)) {
        Ok(url) => Ok(Datum::Url(url.into())),
        Err(cause) => Err(format!("URL parse error during conversion from string: {cause}").into()),
    }),
    function!("isURL", "(string) bool", UNIT, [Text(text)] => Ok(Bool(Url::of_request(text).is_ok()))),
    function!("getScheme", OF_A_URL, UNIT, [Datum::Url(url)] => Ok(Datum::text(&url.scheme))),
    function!("getHost", OF_A_URL, UNIT, [Datum::Url(url)] => Ok(Datum::text(&url.host))),
    function!("getHostname", OF_A_URL, UNIT, [Datum::Url(url)] => Ok(Datum::text(url.hostname_and_port().0))),
    function!("getPort", OF_A_URL, UNIT, [Datum::Url(url)] => Ok(Datum::text(url.hostname_and_port().1))),
    function!("getEscapedPath", OF_A_URL, UNIT, [Datum::Url(url)] => Ok(Datum::text(&url.path))),
    function!("getQuery", "url.() map(string, list(string))", UNIT, [Datum::Url(url)] => Ok(query(url))),
    function!("ip", "(string) ip", Cost::Read(0), [Text(text)] => address(text).map(Address)),
    function!("isIP", "(string) bool", Cost::Read(0), [Text(text)] => Ok(Bool(address(text).is_ok()))),
    function!("ip.isCanonical", "(string) bool", Cost::ReadTwice,
        [Text(text)] => Ok(Bool(address(text)?.to_string() == **text))),
    function!("family", "ip.() int", UNIT, [Address(address)] => Ok(Int(if address.is_ipv4() { 4 } else { 6 }))),
    function!("isUnspecified", OF_AN_ADDRESS, UNIT, [Address(address)] => Ok(Bool(address.is_unspecified()))),
    function!("isLoopback", OF_AN_ADDRESS, UNIT, [Address(address)] => Ok(Bool(address.is_loopback()))),
    function!("isLinkLocalUnicast", OF_AN_ADDRESS, UNIT,
        [Address(address)] => Ok(Bool(is_link_local_unicast(*address)))),
    function!("isLinkLocalMulticast", OF_AN_ADDRESS, UNIT,
        [Address(address)] => Ok(Bool(is_link_local_multicast(*address)))),
    function!("isGlobalUnicast", OF_AN_ADDRESS, UNIT, [Address(address)] => Ok(Bool(is_global_unicast(address)))),
    function!("cidr", "(string) cidr", Cost::Read(0),
        [Text(text)] => network(text).map(|(address, bits)| Network(address, bits))),
    function!("isCIDR", "(string) bool", Cost::Read(0), [Text(text)] => Ok(Bool(network(text).is_ok()))),
    function!("ip", "cidr.() ip", UNIT, [Network(address, _)] => Ok(Address(*address))),
    function!("prefixLength", "cidr.() int", UNIT, [Network(_, bits)] => Ok(Int((*bits).into()))),
    function!("masked", "cidr.() cidr", UNIT,
        [Network(address, bits)] => Ok(Network(network_of(*address, (*bits).into()), *bits))),
    function!("containsIP", "cidr.(ip) bool", Cost::Flat(4),
        [Network(base, bits), Address(inner)] => Ok(contains(*base, *bits, (*inner, u8::MAX)))),
    function!("containsIP", "cidr.(string) bool", Cost::Network(4),
        [Network(base, bits), Text(text)] => Ok(contains(*base, *bits, (address(text)?, u8::MAX)))),
    function!("containsCIDR", "cidr.(cidr) bool", Cost::Flat(7),
        [Network(base, bits), Network(inner, inner_bits)] => Ok(contains(*base, *bits, (*inner, *inner_bits)))),
    function!("containsCIDR", "cidr.(string) bool", Cost::Network(7),
        [Network(base, bits), Text(text)] => Ok(contains(*base, *bits, network(text)?))),
];

fn query<'a>(url: &Url) -> Datum<'a> {
    let mut values = BTreeMap::<_, Vec<_>>::new();
    for (name, value) in form_urlencoded::parse(url.query.as_bytes()) {
        values.entry(Key::Text(name.into())).or_default().push(Datum::text(value));
    }
    let entries: BTreeMap<_, _> = values.into_iter().map(|(name, values)| (name, Datum::list(values))).collect();
    Datum::Map(Entries::Built(entries.into()))
}

fn address(text: &str) -> Result<IpAddr, Fault> {
    match text.parse::<IpAddr>() {
        Ok(address) if address.to_canonical() == address => Ok(address),
        Ok(_) => Err(format!("IPv4-mapped IPv6 address {text:?} is not allowed").into()),
        Err(_) => {
            let cause = format!("ParseAddr({text:?}): unable to parse IP");
            Err(format!("IP Address {text:?} parse error during conversion from string: {cause}").into())
        }
    }
}

fn network(text: &str) -> Result<(IpAddr, u8), Fault> {
    let read = || {
        let (base, length) = text.split_once('/')?;
        let (base, bits) = (address(base).ok()?, length.parse::<u8>().ok()?);
        (bits.to_string() == length && u32::from(bits) <= bit_count(base)).then_some((base, bits))
    };
    read().ok_or_else(|| format!("network address parse error during conversion from string: {text:?}").into())
}

fn contains<'a>(base: IpAddr, bits: u8, (inner, inner_bits): (IpAddr, u8)) -> Datum<'a> {
    Bool(inner_bits >= bits && network_of(inner, bits.into()) == network_of(base, bits.into()))
}

fn is_global_unicast(address: &IpAddr) -> bool {
    let is_local = address.is_unspecified() || address.is_loopback() || is_link_local_unicast(*address);
    !(is_local || address.is_multicast() || *address == Ipv4Addr::BROADCAST)
}
