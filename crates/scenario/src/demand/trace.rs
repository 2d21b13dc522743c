//! Tasks from a CSV trace.

use std::collections::BTreeMap;

use towtank_model::{Duration, names};

use super::cell::{self, Cell};
use super::mapping::{Amounts, Labels};
use super::table::{Row, Table};
use super::{Load, Reading, Task, Template};
use crate::Problem;
use crate::file::Field;
use crate::wording::count;

const COLUMNS: [&str; 9] = ["name", "arrive", "start", "end", "runFor", "requests", "labels", "nodeLabels", "priority"];

const NUMBERED: &str = "without `name` in `columns`, tasks are numbered";

/// What a user's PriorityClass may have.
const PRIORITIES: std::ops::RangeInclusive<f64> = -1e9..=1e9;

struct Mapping<'a> {
    table: &'a Table,
    time_unit: Duration,
    arrive: usize,
    name: Option<usize>,
    start: Option<usize>,
    end: Option<usize>,
    run_for: Option<usize>,
    requests: Amounts,
    labels: Labels,
    node_labels: Labels,
    priority: Option<usize>,
    /// By the cell's text in lower case.
    priorities: BTreeMap<String, i32>,
}

pub(super) fn read(source: &Field, reading: &mut Reading) -> Result<Option<Load>, Problem> {
    let table = Table::read(source, "tasks")?;
    let mapping = Mapping::read(source, &table)?;
    let mut tasks = table.rows.iter().map(|row| mapping.task(row)).collect::<Result<Vec<_>, _>>()?;
    mapping.check_names(&tasks)?;
    let arrivals = tasks.iter().zip(&table.rows).map(|(task, row)| (task.at, table.cell(row, mapping.arrive)));
    let origin = cell::origin(arrivals, source, reading.start)?;
    tasks.iter_mut().for_each(|task| task.at -= origin);
    tasks.retain(|task| (Duration::ZERO..=reading.duration).contains(&task.at));
    if let outside @ 1.. = table.rows.len() - tasks.len() {
        reading.notice(format!("left out {} from before the start or after the end", count(outside, "task")));
    }
    tasks.sort_by(|first, second| (first.at, &first.name).cmp(&(second.at, &second.name)));
    Ok(Some(Load::Trace { template: Template::read(source, reading.name)?, tasks }))
}

impl<'a> Mapping<'a> {
    fn read(source: &Field, table: &'a Table) -> Result<Mapping<'a>, Problem> {
        let columns = source.get("columns");
        columns.allow_only(&COLUMNS)?;
        let column = |key| columns.get(key).optional(|name| table.column(name));
        let mapping = Mapping {
            table,
            time_unit: cell::time_unit(source)?,
            arrive: table.column(&columns.get("arrive"))?,
            name: column("name")?,
            start: column("start")?,
            end: column("end")?,
            run_for: column("runFor")?,
            requests: Amounts::read(&columns.get("requests"), table)?,
            labels: Labels::read(&columns.get("labels"), table)?,
            node_labels: Labels::read(&columns.get("nodeLabels"), table)?,
            priority: column("priority")?,
            priorities: source.get("priorities").entries()?.iter().map(read_priority).collect::<Result<_, _>>()?,
        };
        if mapping.end.is_some() == mapping.run_for.is_some() || mapping.start.is_some() && mapping.end.is_none() {
            return Err(columns.problem("a task's length needs either runFor, or end and perhaps start"));
        }
        if mapping.priority.is_none() && !mapping.priorities.is_empty() {
            return Err(columns.get("priority").expected("the column whose values `priorities` lists"));
        }
        Ok(mapping)
    }

    fn cell(&self, row: &'a Row, column: Option<usize>) -> Option<Cell<'a>> {
        self.table.cell(row, column?).filled()
    }

    fn task(&self, row: &'a Row) -> Result<Task, Problem> {
        let at = self.table.cell(row, self.arrive).moment(self.time_unit)?;
        Ok(Task {
            at,
            name: self.name.map(|column| read_name(self.table.cell(row, column))).transpose()?,
            run_for: self.length(row, at)?,
            requests: self.requests.of(self.table, row)?,
            labels: self.labels.of(self.table, row)?,
            node_labels: self.node_labels.choices_of(self.table, row)?,
            priority: self.cell(row, self.priority).map(|cell| self.priority(cell)).transpose()?,
        })
    }

    /// A task that never started in the trace runs for as long as it was there.
    fn length(&self, row: &'a Row, arrival: Duration) -> Result<Option<Duration>, Problem> {
        let Some(end) = self.cell(row, self.end) else {
            return self.cell(row, self.run_for).map(|cell| cell.length(self.time_unit)).transpose();
        };
        let start = self.cell(row, self.start).map_or(Ok(arrival), |cell| cell.moment(self.time_unit))?;
        let length = end.moment(self.time_unit)? - start;
        if length.is_negative() { Err(end.problem("the task ends before it starts")) } else { Ok(Some(length)) }
    }

    fn priority(&self, cell: Cell) -> Result<i32, Problem> {
        if let Some(priority) = self.priorities.get(&cell.text.to_lowercase()) {
            return Ok(*priority);
        }
        let number = cell.number()?.filter(|number| number.fract() == 0.0 && PRIORITIES.contains(number));
        let unknown = || cell.expected("a priority").help("list other values in the source: `priorities: {high: 100}`");
        number.map(|number| number as i32).ok_or_else(unknown)
    }

    fn check_names(&self, tasks: &[Task]) -> Result<(), Problem> {
        let Some(column) = self.name else { return Ok(()) };
        let mut lines = BTreeMap::new();
        for (task, row) in tasks.iter().zip(&self.table.rows) {
            if let Some(line) = lines.insert(&task.name, row.line) {
                let problem = self.table.cell(row, column).problem(format!("line {line} has this name too"));
                return Err(problem.help(NUMBERED));
            }
        }
        Ok(())
    }
}

fn read_name(cell: Cell) -> Result<String, Problem> {
    let name = cell.text.to_lowercase().replace([' ', '_'], "-");
    let name = Some(name).filter(|name| names::dns_subdomain(name).is_empty());
    name.ok_or_else(|| cell.expected("a name of Latin letters, digits, '-' and '.'").help(NUMBERED))
}

fn read_priority((text, field): &(String, Field)) -> Result<(String, i32), Problem> {
    let priority = field.value.as_int().filter(|priority| PRIORITIES.contains(&(*priority as f64)));
    Ok((text.to_lowercase(), priority.ok_or_else(|| field.expected("a whole number of at most a billion"))? as i32))
}
