//! One run in detail, for people.

use std::fmt::{self, Formatter};

use towtank_model::time;

use super::{table, timeline};
use crate::report::{Findings, Outcome};

impl Outcome {
    pub(super) fn write_heading(&self, out: &mut Formatter) -> fmt::Result {
        let subject = self.name.as_ref().map_or("Played".into(), |name| format!("Variant {name}: played"));
        let duration = time::format_duration(self.duration());
        writeln!(out, "{subject} {duration} from {} with seed {}.", time::format(self.start), self.seed)
    }

    /// `tells_waits` is for a report whose answer does not.
    pub(super) fn write_detail(&self, out: &mut Formatter, tells_waits: bool) -> fmt::Result {
        let Findings { timeline, timeline_left_out, state, .. } = &self.findings;
        self.import.iter().try_for_each(|summary| writeln!(out, "{summary}"))?;
        self.rescheduled.iter().try_for_each(|rescheduled| writeln!(out, "{rescheduled}"))?;
        self.write_steps(out)?;
        timeline::write_timeline(out, timeline, self.start)?;
        if *timeline_left_out > 0 {
            writeln!(out, "  ... and {timeline_left_out} after those, which the report does not keep")?;
        }
        state.write(out, tells_waits)?;
        table::write(out, "Notices", &[], self.notices.iter().map(|notice| vec![notice.clone()]).collect())
    }

    fn write_steps(&self, out: &mut Formatter) -> fmt::Result {
        let mut rows = Vec::new();
        for step in &self.steps {
            rows.push(vec![time::format_duration(step.time.duration_since(self.start)), step.description.clone()]);
            let remarks = step.import.as_ref().map(|summary| summary.remarks().to_string()).unwrap_or_default();
            rows.extend(remarks.lines().skip(1).map(|remark| vec![String::new(), remark.into()]));
            let fit = step.fit.as_ref().map(ToString::to_string).unwrap_or_default();
            rows.extend(fit.lines().map(|line| vec![String::new(), format!("  {line}")]));
            rows.extend(step.warnings.iter().map(|warning| vec![String::new(), format!("  warning: {warning}")]));
        }
        table::write(out, "Steps", &[], rows)
    }
}
