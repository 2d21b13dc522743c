//! Regular expressions in Go's dialect, respelt for the `regex` crate. There `\w` and its like take in all of Unicode,
//! `&&`, `--` and `[` mean something inside a class, and a lone `{` is an error.

use regex::{Regex, RegexBuilder};

const UNSUPPORTED: &str = "invalid or unsupported Perl syntax";
const MOST_REPEATS: u32 = 1_000;
/// Enough for `\p{L}{1,256}`.
const MOST_COMPILED_BYTES: usize = 64 << 20;

pub struct Pattern {
    source: String,
    regex: Regex,
}

impl Pattern {
    /// The error is in Go's words, for the common faults.
    pub fn new(source: &str) -> Result<Pattern, String> {
        match RegexBuilder::new(&respell(source)?).size_limit(MOST_COMPILED_BYTES).build() {
            Ok(regex) => Ok(Pattern { source: source.into(), regex }),
            Err(regex::Error::CompiledTooBig(_)) => Err(refusal(("expression too large", source))),
            Err(_) => Err(refusal((UNSUPPORTED, source))),
        }
    }

    /// Far cheaper than compiling it.
    pub fn check(source: &str) -> Result<(), String> {
        let respelt = respell(source)?;
        let parsed = regex_syntax::Parser::new().parse(&respelt);
        parsed.map(drop).map_err(|_| refusal((UNSUPPORTED, source)))
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// Anywhere in the text.
    pub fn is_match(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }

    pub(crate) fn matches<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.regex.find_iter(text).map(|found| found.as_str())
    }
}

/// A cause, and the part of the source that has it.
type Complaint<'a> = (&'static str, &'a str);

fn refusal((cause, part): Complaint) -> String {
    format!("error parsing regexp: {cause}: `{part}`")
}

fn respell(source: &str) -> Result<String, String> {
    Respeller { source, rest: source, respelt: String::new() }.respell().map_err(refusal)
}

struct Respeller<'a> {
    source: &'a str,
    rest: &'a str,
    respelt: String,
}

/// What came just before, which decides whether a repetition may follow.
#[derive(Clone, Copy)]
enum Last<'a> {
    Nothing,
    Operand,
    /// With the source from there on.
    Repetition(&'a str),
}

impl<'a> Respeller<'a> {
    fn take(&mut self) -> Option<char> {
        let mut letters = self.rest.chars();
        let letter = letters.next();
        self.rest = letters.as_str();
        letter
    }

    /// Copies the start of the rest as it is.
    fn keep(&mut self, length: usize) {
        let kept;
        (kept, self.rest) = self.rest.split_at(length);
        self.respelt += kept;
    }

    fn literal(&mut self, letter: char) {
        self.respelt += &regex::escape(letter.encode_utf8(&mut [0; 4]));
    }

    fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    fn respell(mut self) -> Result<String, Complaint<'a>> {
        let (mut depth, mut last) = (0_usize, Last::Nothing);
        loop {
            if let Some(repetition) = self.repetition(last)? {
                last = repetition;
                continue;
            }
            let start = self.rest;
            last = if start.starts_with(['(', '|']) { Last::Nothing } else { Last::Operand };
            match self.take() {
                None if depth > 0 => return Err(("missing closing )", self.source)),
                None => return Ok(self.respelt),
                Some('(') => depth += self.group(start)?,
                Some(')') => {
                    depth = depth.checked_sub(1).ok_or(("unexpected )", self.source))?;
                    self.respelt.push(')');
                }
                Some('[') => self.class(start)?,
                Some('\\') => drop(self.escape(start)?),
                Some(operator @ ('|' | '^' | '$' | '.')) => self.respelt.push(operator),
                Some(letter) => self.literal(letter),
            }
        }
    }

    fn repetition(&mut self, last: Last<'a>) -> Result<Option<Last<'a>>, Complaint<'a>> {
        let start = self.rest;
        let counted = counts(start);
        let Some(length) = counted.map(|(length, ..)| length).or(start.starts_with(['*', '+', '?']).then_some(1))
        else {
            return Ok(None);
        };
        self.keep(length + usize::from(start[length..].starts_with('?')));
        match (last, counted) {
            (Last::Repetition(earlier), _) => Err(("invalid nested repetition operator", self.since(earlier))),
            (_, Some((_, least, most))) if most > MOST_REPEATS || least > most => {
                Err(("invalid repeat count", self.since(start)))
            }
            (Last::Nothing, _) => Err(("missing argument to repetition operator", self.since(start))),
            (Last::Operand, _) => Ok(Some(Last::Repetition(start))),
        }
    }

    /// Says how many groups it has opened: flags alone open none.
    fn group(&mut self, start: &'a str) -> Result<usize, Complaint<'a>> {
        self.respelt.push('(');
        let Some(after) = self.rest.strip_prefix('?') else { return Ok(1) };
        if let Some(named) = after.strip_prefix("P<").or(after.strip_prefix('<')) {
            let (name, rest) = named.split_once('>').ok_or(("invalid named capture", start))?;
            self.rest = rest;
            let is_word =
                !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
            return if is_word { Ok(1) } else { Err(("invalid named capture", self.since(start))) };
        }
        let end = after.trim_start_matches(['i', 'm', 's', 'U', '-']);
        self.keep(self.rest.ceil_char_boundary(self.rest.len() - end.len() + 1));
        match end.chars().next() {
            Some(':') => Ok(1),
            Some(')') => Ok(0),
            _ => Err((UNSUPPORTED, self.since(start))),
        }
    }

    fn class(&mut self, start: &'a str) -> Result<(), Complaint<'a>> {
        self.respelt.push('[');
        self.keep(self.rest.starts_with('^').into());
        loop {
            let item = self.rest;
            let low = self.member(start)?;
            if let Some(low) = low.filter(|_| self.rest.starts_with('-') && !self.rest.starts_with("-]")) {
                self.keep(1);
                if self.member(start)?.is_none_or(|high| high < low) {
                    return Err(("invalid character class range", self.since(item)));
                }
            }
            if self.rest.starts_with(']') {
                self.keep(1);
                return Ok(());
            }
        }
    }

    /// The character, if the member is a single one.
    fn member(&mut self, class: &'a str) -> Result<Option<char>, Complaint<'a>> {
        let start = self.rest;
        let is_in_name = |letter: char| letter.is_ascii_lowercase() || letter == '^';
        if let Some(end) =
            start.strip_prefix("[:").and_then(|name| name.trim_start_matches(is_in_name).strip_prefix(":]"))
        {
            self.keep(start.len() - end.len());
            return Ok(None);
        }
        match self.take().ok_or(("missing closing ]", class))? {
            '\\' => self.escape(start),
            letter => {
                self.literal(letter);
                Ok(Some(letter))
            }
        }
    }

    /// The character, if the escape stands for a single one.
    fn escape(&mut self, start: &'a str) -> Result<Option<char>, Complaint<'a>> {
        let letter = self.take().ok_or(("trailing backslash at end of expression", ""))?;
        let single = match letter {
            'x' => u32::from_str_radix(self.argument(2), 16).ok().and_then(char::from_u32),
            '0'..='7' => {
                let more = self.rest.bytes().take(2).take_while(|digit| (b'0'..=b'7').contains(digit)).count();
                self.rest = &self.rest[more..];
                u8::from_str_radix(&self.since(start)[1..], 8)
                    .ok()
                    .filter(|_| letter == '0' || more > 0)
                    .map(char::from)
            }
            _ if letter.is_ascii() && !letter.is_ascii_alphanumeric() => Some(letter),
            _ => "afnrtv".find(letter).map(|place| char::from(b"\x07\x0c\n\r\t\x0b"[place])),
        };
        if let Some(single) = single {
            self.literal(single);
            return Ok(Some(single));
        }
        let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
        let respelt = match letter {
            'd' | 'D' => format!("[{negation}0-9]"),
            'w' | 'W' => format!("[{negation}0-9A-Za-z_]"),
            's' | 'S' => format!("[{negation}\\t\\n\\f\\r ]"),
            'p' | 'P' => format!("[{negation}\\p{{{}}}]", self.argument(1)),
            'b' | 'B' => format!("(?-u:\\{letter})"),
            'A' | 'z' => format!("\\{letter}"),
            'Q' => {
                let quoted;
                (quoted, self.rest) = self.rest.split_once("\\E").unwrap_or((self.rest, ""));
                regex::escape(quoted)
            }
            _ => return Err(("invalid escape sequence", self.since(start))),
        };
        self.respelt += &respelt;
        Ok(None)
    }

    /// What is in braces, or else so many bytes.
    fn argument(&mut self, length: usize) -> &'a str {
        let braced = self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        let argument;
        (argument, self.rest) = braced.unwrap_or_else(|| self.rest.split_at(self.rest.ceil_char_boundary(length)));
        argument
    }
}

/// The length of a leading `{2}`, `{2,}` or `{2,5}`, and its two counts.
fn counts(text: &str) -> Option<(usize, u32, u32)> {
    let inside = text.strip_prefix('{')?;
    let length = inside.find(|letter: char| !letter.is_ascii_digit() && letter != ',')?;
    let (least, most) = inside[..length].split_once(',').unwrap_or((&inside[..length], ""));
    let least = least.parse().ok().filter(|_| inside[length..].starts_with('}'))?;
    Some((length + 2, least, if most.is_empty() { least } else { most.parse().ok()? }))
}
