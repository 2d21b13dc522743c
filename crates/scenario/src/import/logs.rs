//! Takes the containers' logs out of what `kubectl cluster-info dump` prints.

const START: &str = "==== START logs for container ";

/// Older versions of kubectl end the stream with this line.
const FAREWELL: &str = "Cluster info dumped to ";

/// Leaves only the line breaks of each log, so that lines keep their numbers. Returns how many logs there were.
pub fn blank_out(text: &mut String) -> usize {
    if !text.contains(START) && !text.contains(FAREWELL) {
        return 0;
    }
    let (mut kept, mut logs) = (String::new(), 0);
    // A log may hold anything, other markers too, and the marker that ends it need not start a line.
    let mut awaited: Option<String> = None;
    for line in text.split_inclusive('\n') {
        match (&awaited, line.strip_prefix(START)) {
            (Some(end), _) if line.trim_end().ends_with(end) => awaited = None,
            (Some(_), _) => {}
            (None, Some(container)) => {
                awaited = Some(format!("==== END logs for container {}", container.trim_end()));
                logs += 1;
            }
            (None, None) if line.starts_with(FAREWELL) => {}
            (None, None) => {
                kept += line;
                continue;
            }
        }
        kept.push('\n');
    }
    *text = kept;
    logs
}
