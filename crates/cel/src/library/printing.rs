//! Values as text: `string()`, `format` and `strings.quote`.

use crate::Datum::{Address, Bool, Bytes, Double, Duration, Int, Kind, List, Map, Network, Null, Text, Time, Uint};
use crate::{Datum, Fault};

/// Go's `fmt` refuses more.
const MOST_DIGITS: usize = 1_000;
/// Lists that share their items can be far larger in print than they were costly to build.
const LONGEST_TEXT: usize = 16 << 20;

/// As `%s` prints it.
pub fn plain(datum: &Datum) -> Result<String, Fault> {
    Ok(match datum {
        Null => "null".into(),
        Bool(holds) => holds.to_string(),
        Int(number) => number.to_string(),
        Uint(number) => number.to_string(),
        Double(number) => shortest(*number),
        Text(text) => text.to_string(),
        Bytes(bytes) => str::from_utf8(bytes).map_err(|_| "invalid UTF-8 in bytes, cannot convert to string")?.into(),
        Duration(span) => format!("{}s", span.as_secs_f64()),
        Time(time) => time.to_string(),
        Kind(name) => (*name).into(),
        Address(address) => address.to_string(),
        Network(address, bits) => format!("{address}/{bits}"),
        List(items) => format!("[{}]", listed(items.iter().map(|item| literal(&item?)))?),
        Map(entries) => {
            let entry = |(key, value): (Datum, crate::Outcome)| Ok(format!("{}:{}", literal(&key)?, literal(&value?)?));
            format!("{{{}}}", listed(entries.iter().map(entry))?)
        }
        _ => return Err(format!("no formatting function for {}", datum.type_name()).into()),
    })
}

/// As it is printed inside a list.
pub fn literal(datum: &Datum) -> Result<String, Fault> {
    Ok(match datum {
        Text(text) => quote(text),
        Double(number) if number.is_finite() => format!("{number:.6}"),
        Double(_) => quote(&plain(datum)?),
        Bytes(bytes) => format!("b\"{}\"", bytes.escape_ascii()),
        Duration(_) => format!("duration(\"{}\")", plain(datum)?),
        Time(time) => format!("timestamp(\"{time}\")"),
        _ => plain(datum)?,
    })
}

fn listed(mut parts: impl Iterator<Item = Result<String, Fault>>) -> Result<String, Fault> {
    let first = parts.next().transpose()?.unwrap_or_default();
    parts.try_fold(
        first,
        |text, part| if text.len() > LONGEST_TEXT { Err(Fault::TooCostly) } else { Ok(text + ", " + &part?) },
    )
}

pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for letter in text.chars() {
        match "\x07\x08\x0c\n\r\t\x0b\\\"".find(letter) {
            Some(place) => quoted.extend(['\\', char::from(b"abfnrtv\\\""[place])]),
            None => quoted.push(letter),
        }
    }
    quoted + "\""
}

/// Go's `%g`.
fn shortest(number: f64) -> String {
    let scientific = format!("{number:e}");
    match scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((digits, power)) if !(-4..6).contains(&power) => format!("{digits}e{power:+03}"),
        None if number.is_infinite() => if number > 0.0 { "+Inf" } else { "-Inf" }.into(),
        _ => number.to_string(),
    }
}

/// One `%` of a template, with the text before it.
pub struct Clause<'a> {
    before: &'a str,
    digits: usize,
    pub verb: char,
}

/// With the text after the last one.
pub fn clauses(template: &str) -> Result<(Vec<Clause<'_>>, &str), String> {
    let (mut clauses, mut rest) = (Vec::new(), template);
    while let Some((before, clause)) = rest.split_once('%') {
        let precision =
            clause.strip_prefix('.').map(|after| &after[..after.bytes().take_while(u8::is_ascii_digit).count()]);
        let mut letters = clause[precision.map_or(0, |digits| digits.len() + 1)..].chars();
        let verb = letters.next().ok_or("unexpected end of string")?;
        if !"%sdboxXfe".contains(verb) {
            return Err(format!("could not parse formatting clause: unrecognized formatting clause \"{verb}\""));
        }
        let digits = precision.map_or(Some(6), |digits| digits.parse().ok()).filter(|digits| *digits <= MOST_DIGITS);
        let digits = digits.ok_or("could not parse formatting clause: error while parsing precision")?;
        clauses.push(Clause { before, digits, verb });
        rest = letters.as_str();
    }
    Ok((clauses, rest))
}

pub fn format(template: &str, operands: &[Datum]) -> Result<String, Fault> {
    let ((clauses, rest), mut text, mut used) = (clauses(template)?, String::new(), 0);
    for Clause { before, digits, verb } in clauses {
        text += before;
        if verb == '%' {
            text.push('%');
            continue;
        }
        text += &clause_of(verb, digits, operands.get(used).ok_or_else(|| format!("index {used} out of range"))?)?;
        used += 1;
        if text.len() > LONGEST_TEXT {
            return Err(Fault::TooCostly);
        }
    }
    Ok(text + rest)
}

fn clause_of(verb: char, digits: usize, operand: &Datum) -> Result<String, Fault> {
    let hexadecimal = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    let (sign, whole) = match operand {
        Int(number) => (if *number < 0 { "-" } else { "" }, Some(number.unsigned_abs())),
        Uint(number) => ("", Some(*number)),
        _ => ("", None),
    };
    Ok(match (verb, operand, whole) {
        ('s', ..) | ('d', _, Some(_)) => plain(operand)?,
        ('b', Bool(holds), _) => u8::from(*holds).to_string(),
        ('b', _, Some(whole)) => format!("{sign}{whole:b}"),
        ('o', _, Some(whole)) => format!("{sign}{whole:o}"),
        ('x', _, Some(whole)) => format!("{sign}{whole:x}"),
        ('x', Text(text), _) => hexadecimal(text.as_bytes()),
        ('x', Bytes(bytes), _) => hexadecimal(bytes),
        ('X', ..) => clause_of('x', digits, operand)?.to_uppercase(),
        ('f', Double(number), _) => with_thousands(&format!("{number:.digits$}")),
        ('e', Double(number), _) => with_raised_power(&format!("{number:.6e}")),
        _ => return Err(format!("error during formatting: %{verb} cannot print a {}", operand.type_name()).into()),
    })
}

/// Kubernetes prints these two clauses for an American reader.
fn with_thousands(number: &str) -> String {
    let (mut text, first) = (number.to_owned(), usize::from(number.starts_with('-')));
    let point = first + number[first..].bytes().take_while(u8::is_ascii_digit).count();
    (first + 1..point).rev().filter(|place| (point - place) % 3 == 0).for_each(|place| text.insert(place, ','));
    text
}

fn with_raised_power(number: &str) -> String {
    let Some((digits, power)) = number.split_once('e') else { return number.into() };
    let (sign, power) = power.strip_prefix('-').map_or(("", power), |power| ("⁻", power));
    let raise = |digit: u8| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth((digit - b'0').into());
    format!("{digits}×10{sign}{}", format!("{power:0>2}").bytes().filter_map(raise).collect::<String>())
}
