//! The values of `format` that Kubernetes checks. It overlooks all others, `int32` among them.

use std::net::{IpAddr, Ipv6Addr};

use towtank_cel::{Url, formats};

use crate::kinds::check::{parse_address, parse_network};

pub(crate) fn is_known_format(format: &str) -> bool {
    test_for(format).is_some()
}

pub(super) fn test_for(format: &str) -> Option<fn(&str) -> bool> {
    Some(match format.replace('-', "").as_str() {
        "bsonobjectid" => |text| text.len() == 24 && is_hexadecimal(text),
        "byte" => formats::is_base64,
        "cidr" => |text| parse_network(text).is_some(),
        "creditcard" => is_card_number,
        "date" => |text| formats::date(text).is_some(),
        "datetime" => |text| formats::date_time(text).is_some(),
        "duration" => |text| formats::duration(text).is_some(),
        "email" => is_email,
        "hexcolor" => |text| {
            Some(text.strip_prefix('#').unwrap_or(text))
                .is_some_and(|digits| matches!(digits.len(), 3 | 6) && is_hexadecimal(digits))
        },
        "hostname" => is_hostname,
        "ipv4" => |text| text.contains('.') && (parse_address(text).is_some() || text.parse::<IpAddr>().is_ok()),
        "ipv6" => |text| text.parse::<Ipv6Addr>().is_ok(),
        "isbn" => |text| is_isbn10(text) || is_isbn13(text),
        "isbn10" => is_isbn10,
        "isbn13" => is_isbn13,
        "mac" => is_hardware_address,
        "password" => |_| true,
        "rgbcolor" => is_rgb,
        "ssn" => {
            |text| text.split(['-', ' ']).map(|group| digits(group).map(|digits| digits.len())).eq([3, 2, 4].map(Some))
        }
        "uri" => |text| Url::of_request(text).is_ok(),
        "uuid" => formats::is_uuid,
        "uuid3" => |text| is_uuid_of(text, b'3'),
        "uuid4" => |text| is_uuid_of(text, b'4'),
        "uuid5" => |text| is_uuid_of(text, b'5'),
        _ => return None,
    })
}

fn is_hexadecimal(text: &str) -> bool {
    text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

fn digits(text: &str) -> Option<Vec<u32>> {
    text.chars().map(|digit| digit.to_digit(10)).collect()
}

fn is_uuid_of(text: &str, version: u8) -> bool {
    let digits = text.replace('-', "").into_bytes();
    formats::is_uuid(text) && digits[12] == version && (version == b'3' || b"89abAB".contains(&digits[16]))
}

/// A name may stand before the address, which is then in angle brackets.
fn is_email(text: &str) -> bool {
    let text = text.trim();
    let address = text.strip_suffix('>').and_then(|text| text.rsplit_once('<')).map_or(text, |(_, address)| address);
    let is_atom =
        |atom: &str| !atom.is_empty() && !atom.contains(|letter| letter <= ' ' || "()<>[]:;@\\,\"".contains(letter));
    address.split_once('@').is_some_and(|(user, domain)| user.split('.').chain(domain.split('.')).all(is_atom))
}

/// A lone label may have a dash only as its second character.
fn is_hostname(text: &str) -> bool {
    let is_letter = |letter: char| letter.is_alphanumeric() || !letter.is_ascii() || "$+<=>^`|~".contains(letter);
    let is_label = |label: &str| {
        label.len() <= 63
            && label.starts_with(is_letter)
            && label.chars().all(|letter| is_letter(letter) || letter == '-')
    };
    match text.rsplit_once('.') {
        None => is_label(text) && text.chars().skip(2).all(is_letter),
        Some((domain, top)) => {
            let is_top = top.chars().count() >= 2 && is_label(top) && top.chars().all(char::is_alphabetic);
            text.len() <= 255 && is_top && domain.split('.').all(|label| is_label(label) && !label.ends_with('-'))
        }
    }
}

fn is_hardware_address(text: &str) -> bool {
    [(':', 2), ('-', 2), ('.', 4)].into_iter().any(|(separator, width)| {
        let mut groups = text.split(separator);
        matches!(groups.clone().count() * width, 12 | 16 | 40)
            && groups.all(|group| group.len() == width && is_hexadecimal(group))
    })
}

fn is_rgb(text: &str) -> bool {
    let parts = text.strip_prefix("rgb(").and_then(|text| text.strip_suffix(')')).unwrap_or_default().split(',');
    parts.map(str::trim).map(|part| part.parse::<u8>().is_ok_and(|level| level.to_string() == part)).eq([true; 3])
}

fn weighted(digits: &[u32], weights: impl Iterator<Item = u32>) -> u32 {
    digits.iter().zip(weights).map(|(digit, weight)| digit * weight).sum()
}

fn is_isbn10(text: &str) -> bool {
    let text = text.replace([' ', '-'], "");
    let (body, ten) = text.strip_suffix('X').map_or((text.as_str(), 0), |body| (body, 100));
    text.len() == 10 && digits(body).is_some_and(|digits| (weighted(&digits, 1..) + ten).is_multiple_of(11))
}

fn is_isbn13(text: &str) -> bool {
    let digits = digits(&text.replace([' ', '-'], "")).unwrap_or_default();
    digits.len() == 13 && weighted(&digits, [1, 3].into_iter().cycle()).is_multiple_of(10)
}

fn is_card_number(text: &str) -> bool {
    let digits: Vec<u32> = text.chars().rev().filter_map(|digit| digit.to_digit(10)).collect();
    let summed = |(digit, weight): (&u32, u32)| digit * weight / 10 + digit * weight % 10;
    (13..=16).contains(&digits.len())
        && digits.iter().zip([1, 2].into_iter().cycle()).map(summed).sum::<u32>().is_multiple_of(10)
}
