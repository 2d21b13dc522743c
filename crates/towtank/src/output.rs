//! Standard output carries a command's result, and standard error all else. Either may be a pipe whose reader has left.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anyhow::Context;

pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        // Whoever reads only the head has what they wanted.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        printed => printed.context("cannot write to standard output"),
    }
}

/// A line on standard error. If that is closed, there is nowhere to say so.
pub fn remark(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

pub fn notice(text: impl Display) {
    remark(format_args!("notice: {text}"));
}
