//! Filters, pages of long tables, and links: the state of each is in the URL.

use std::ops::Range;

use maud::{Markup, Render, html};
use towtank_model::selector::{LabelSelector, SelectorError};
use towtank_model::{Key, Object, Resource, Timestamp};
use towtank_views::{Tone, badge, number};

use crate::page::place::{Place, path, path_of};

const ROWS_A_PAGE: usize = 50;
const MOST_CHOICES: usize = 500;
const LONGEST_TEXT: usize = 2000;

/// What is typed into the search field: part of a name, or a label selector.
pub enum Search {
    Everything,
    Name(String),
    Labels(Result<LabelSelector, SelectorError>),
}

impl Search {
    pub fn of(place: &Place) -> Search {
        match place.get("q") {
            "" => Search::Everything,
            text if text.contains(['=', '!', '(']) => Search::Labels(text.parse()),
            text => Search::Name(text.to_lowercase()),
        }
    }

    pub fn finds(&self, object: &Object) -> bool {
        match self {
            Search::Everything => true,
            Search::Name(part) => object.name().contains(part.as_str()),
            Search::Labels(selector) => {
                selector.as_ref().is_ok_and(|selector| selector.matches(object.meta().labels()))
            }
        }
    }

    /// The search field, and after it the other filters.
    pub fn form(&self, place: &Place, others: Markup) -> Markup {
        let fault = html! { @if let Search::Labels(Err(error)) = self { (badge(Tone::Bad, error.to_string())) } };
        filters(place, "Name, or labels such as app=web", html! { (others) (fault) })
    }
}

pub fn filters(place: &Place, hint: &str, others: Markup) -> Markup {
    html! {
        form #filters.filters.row role="search" {
            input type="search" name="q" value=(place.get("q")) placeholder=(hint) aria-label="Search" autocomplete="off";
            (others)
        }
    }
}

/// A filter that is off while it shows `any`.
pub fn choice<'a>(
    place: &'a Place,
    [name, label, any]: [&str; 3],
    options: impl IntoIterator<Item = &'a str>,
) -> Markup {
    let chosen = place.get(name);
    let mut options: Vec<&str> = options.into_iter().filter(|option| !option.is_empty()).take(MOST_CHOICES).collect();
    options.extend((!chosen.is_empty() && !options.contains(&chosen)).then_some(chosen));
    html! {
        label {
            (label) " "
            select name=(name) {
                option value="" { (any) }
                @for option in options { option id={ (name) "-" (path(&[option])) } value=(option) selected[option == chosen] { (option) } }
            }
        }
    }
}

/// The rows to show of so many, and links to the others.
pub fn paged(place: &Place, total: usize) -> (Range<usize>, Markup) {
    let last = total.saturating_sub(1) / ROWS_A_PAGE;
    let page = place.get("page").parse().map_or(0, |page: usize| page.saturating_sub(1).min(last));
    let rows = page * ROWS_A_PAGE..total.min((page + 1) * ROWS_A_PAGE);
    let turn = |label, to: usize| html! { a.button id=(label) data-in-place href=(place.with("page", to + 1).link()) { (label) } };
    let pager = html! {
        @if last > 0 {
            div.pager.row {
                span.faint { (number(rows.start as f64 + 1.0)) " to " (number(rows.end as f64)) " of " (number(total as f64)) }
                @if page > 0 { (turn("Previous", page - 1)) }
                @if page < last { (turn("Next", page + 1)) }
            }
        }
    };
    (rows, pager)
}

pub fn link(key: &Key) -> Markup {
    html! { a href=(path_of(key)) { (key.name.as_str()) } }
}

pub fn node_link(name: &str) -> Markup {
    link(&Resource::NODES.key("", name))
}

pub fn clock(time: Timestamp) -> Markup {
    html! { time title=(time.to_string()) { (time.strftime("%H:%M:%S").to_string()) } }
}

/// A message can be a megabyte long.
pub fn shortened(text: &str) -> impl Render {
    match text.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
