//! URLs as Go reads them. Unlike a browser it tidies nothing, and takes a path alone.

use std::net::Ipv6Addr;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

const ESCAPED_IN_A_PATH: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'\\').add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Url {
    pub scheme: String,
    pub user: Option<String>,
    /// With its port.
    pub host: String,
    /// Escaped.
    pub path: String,
    pub query: String,
    pub fragment: String,
}

impl Url {
    /// It may be relative, and have a fragment.
    pub fn parse(text: &str) -> Result<Url, String> {
        let (before, fragment) = text.split_once('#').unwrap_or((text, ""));
        let url = Url::read(before, false).map_err(|cause| format!("parse {before:?}: {cause}"))?;
        check_escapes(fragment).map_err(|cause| format!("parse {text:?}: {cause}"))?;
        Ok(Url { fragment: fragment.into(), ..url })
    }

    /// An absolute URL or path.
    pub fn of_request(text: &str) -> Result<Url, String> {
        Url::read(text, true).map_err(|cause| format!("parse {text:?}: {cause}"))
    }

    /// An IPv6 address loses its brackets.
    pub fn hostname_and_port(&self) -> (&str, &str) {
        let (name, port) = self.host.rsplit_once(':').filter(|(_, port)| is_port(port)).unwrap_or((&self.host, ""));
        (name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name), port)
    }

    fn read(text: &str, is_of_request: bool) -> Result<Url, String> {
        match text {
            _ if text.contains(|letter: char| letter.is_ascii_control()) => {
                return Err("net/url: invalid control character in URL".into());
            }
            "" if is_of_request => return Err("empty url".into()),
            "*" => return Ok(Url { path: text.into(), ..Url::default() }),
            _ if text.starts_with(':') => return Err("missing protocol scheme".into()),
            _ => {}
        }
        let (scheme, rest) = text.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", text));
        let (mut path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut url = Url { scheme: scheme.to_ascii_lowercase(), query: query.into(), ..Url::default() };
        match (path.starts_with('/'), scheme) {
            (false, "") if is_of_request => return Err("invalid URI for request".into()),
            (false, "") if path.split('/').next().is_some_and(|first| first.contains(':')) => {
                return Err("first path segment in URL cannot contain colon".into());
            }
            (true, _) | (false, "") => {}
            (false, _) => return Ok(url),
        }
        if let Some(rest) = path.strip_prefix("//").filter(|_| !scheme.is_empty() || !is_of_request) {
            let authority;
            (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            let (user, host) = authority.rsplit_once('@').map_or((None, authority), |(user, host)| (Some(user), host));
            check_host(host)?;
            user.map_or(Ok(()), check_user)?;
            (url.user, url.host) = (user.map(Into::into), host.into());
        }
        check_escapes(path)?;
        Ok(Url { path: utf8_percent_encode(path, ESCAPED_IN_A_PATH).to_string(), ..url })
    }
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter))
}

fn is_port(text: &str) -> bool {
    text.bytes().all(|digit| digit.is_ascii_digit())
}

fn check_host(host: &str) -> Result<(), String> {
    let after_name = match host.starts_with('[') {
        true => host.rsplit_once(']').ok_or("missing ']' in host")?.1,
        false if host.contains('[') => return Err("invalid IP-literal".into()),
        false => host.rfind(':').map_or("", |colon| &host[colon..]),
    };
    if !after_name.is_empty() && !after_name.strip_prefix(':').is_some_and(is_port) {
        return Err(format!("invalid port {after_name:?} after host"));
    }
    if let Some((literal, _)) = host.strip_prefix('[').and_then(|rest| rest.rsplit_once(']'))
        && literal.split("%25").next().is_none_or(|address| address.parse::<Ipv6Addr>().is_err())
    {
        return Err("invalid IP-literal".into());
    }
    match host.matches([' ', '\\', '^', '`', '{', '|', '}', '#']).next() {
        Some(letter) => Err(format!("invalid character {letter:?} in host name")),
        None => check_escapes(host),
    }?;
    // Only a zone's own percent sign, and what is not ASCII, may be escaped here.
    match escapes(host).find(|escape| *escape != "%25" && *escape < "%80") {
        Some(escape) => Err(format!("invalid URL escape {escape:?}")),
        None => Ok(()),
    }
}

fn check_user(user: &str) -> Result<(), String> {
    match user.chars().all(|letter| letter.is_ascii_alphanumeric() || "-._:~!$&'()*+,;=%@".contains(letter)) {
        true => check_escapes(user),
        false => Err("net/url: invalid userinfo".into()),
    }
}

fn escapes(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('%').map(|(start, _)| &text[start..text.ceil_char_boundary(start + 3)])
}

fn check_escapes(text: &str) -> Result<(), String> {
    let is_whole = |escape: &&str| escape.len() == 3 && escape[1..].bytes().all(|digit| digit.is_ascii_hexdigit());
    escapes(text)
        .find(|escape| !is_whole(escape))
        .map_or(Ok(()), |escape| Err(format!("invalid URL escape {escape:?}")))
}
