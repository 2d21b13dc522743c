//! The runs that a scenario file asks for: its variants, crossed with its sweep, each with every seed.

use std::collections::BTreeSet;
use std::path::Path;

use parking_lot::Mutex;
use towtank_model::{Seed, Value};

use super::sweep::{self, Axis};
use super::{Field, Files, SETTINGS, Variant, expect, read_seed, read_variant};
use crate::Problem;
use crate::report::Expectation;

const MOST_VARIANTS: usize = 1_000;
pub const MOST_RUNS: usize = 10_000;

/// A file that has been checked. A variant is built again for each run, so that a large sweep holds only those in play.
pub struct Scenario {
    pub(crate) file: Field,
    recipes: Vec<Recipe>,
    /// Each run's place in `recipes`, and its seed.
    runs: Vec<(usize, Seed)>,
    pub(crate) expectations: Vec<Expectation>,
    pub(super) files: Mutex<Files>,
    pub(super) only: Option<String>,
    pub(super) seed: Option<Seed>,
}

/// The file as one variant has it.
pub(super) struct Recipe {
    pub name: Option<String>,
    /// Its name under `variants`.
    base: Option<String>,
    /// Which of the sweep's combinations it has.
    pub point: usize,
    swept: Vec<(String, String)>,
    file: Field,
}

impl Scenario {
    /// `only` keeps the variants of that name, and `seed` stands in for the file's `seed` and `seeds`.
    pub fn read(path: &Path, only: Option<&str>, seed: Option<Seed>) -> Result<Scenario, Problem> {
        let file = Field::read(path)?;
        check_outline(&file)?;
        let mut recipes = read_recipes(&file)?;
        let expectations = expect::read(&file.get("expect"), &recipes)?;
        if let Some(only) = only {
            Recipe::check_known(only, &recipes, &file.get("variants"))?;
            recipes.retain(|recipe| recipe.answers_to(only));
        }
        let mut runs = Vec::new();
        for (index, recipe) in recipes.iter().enumerate() {
            let seeds = read_seeds(&recipe.file, MOST_RUNS / recipes.len())?;
            runs.extend(seed.map_or(seeds, |seed| vec![seed]).into_iter().map(|seed| (index, seed)));
        }
        let scenario =
            Scenario { file, recipes, runs, expectations, files: Mutex::default(), only: only.map(Into::into), seed };
        scenario.check(only.is_none())?;
        Ok(scenario)
    }

    /// So that a slip in the last variant does not cost the runs before it. A lone one is checked as it is built.
    fn check(&self, has_all_variants: bool) -> Result<(), Problem> {
        let mut expectations = self.expectations.iter().filter(|one| has_all_variants && one.depends_on_groups());
        if self.recipes.len() == 1 && expectations.clone().next().is_none() {
            return Ok(());
        }
        let mut groups = BTreeSet::new();
        for recipe in &self.recipes {
            let own = read_variant(None, &recipe.file, &mut self.files.lock())?.node_groups.into_iter();
            groups.extend(own.map(|group| (group.name.to_string(), group.price_per_hour.is_some())));
        }
        expectations.try_for_each(|expectation| expectation.check_groups(&groups))
    }

    /// Nothing for a file without variants and a sweep.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.recipes.iter().filter_map(|recipe| recipe.name.as_deref())
    }

    /// How many runs there are. They are numbered by variant, and then by seed.
    pub fn runs(&self) -> usize {
        self.runs.len()
    }

    /// What one run plays.
    pub fn variant(&self, run: usize) -> Result<Variant, Problem> {
        let (recipe, seed) = self.runs[run];
        let recipe = &self.recipes[recipe];
        Ok(Variant { seed, ..read_variant(recipe.name.clone(), &recipe.file, &mut self.files.lock())? })
    }

    /// Each setting of the sweep, with its value in a run.
    pub(crate) fn swept(&self, run: usize) -> &[(String, String)] {
        &self.recipes[self.runs[run].0].swept
    }

    /// The place of a run's variant among all, if this is its first seed.
    pub(crate) fn opens_variant(&self, run: usize) -> Option<usize> {
        Some(self.runs[run].0).filter(|recipe| run == 0 || self.runs[run - 1].0 != *recipe)
    }
}

impl Recipe {
    pub fn answers_to(&self, name: &str) -> bool {
        [&self.name, &self.base].iter().any(|own| own.as_deref() == Some(name))
    }

    pub fn check_known(name: &str, recipes: &[Recipe], blamed: &Field) -> Result<(), Problem> {
        let is_known = recipes.iter().any(|recipe| recipe.answers_to(name));
        if is_known { Ok(()) } else { Err(Recipe::unknown(name, recipes, blamed)) }
    }

    pub fn unknown(name: &str, recipes: &[Recipe], blamed: &Field) -> Problem {
        let mut seen = BTreeSet::new();
        let known = recipes.iter().flat_map(|recipe| [&recipe.base, &recipe.name]).flatten().map(String::as_str);
        blamed.problem(format!("no variant is named {name:?}")).suggest(name, known.filter(|name| seen.insert(*name)))
    }

    fn new(base: Option<&str>, file: &Field, axes: &[Axis], point: usize) -> Result<Recipe, Problem> {
        let values = sweep::point(axes, point);
        let file = values.iter().try_fold(file.clone(), |file, (axis, value)| axis.apply(value, &file))?;
        let swept: Vec<_> = values.iter().map(|(axis, value)| axis.label(value)).collect();
        let base = base.map(str::to_owned);
        let settings = swept.iter().map(|(setting, value)| format!("{setting}={value}"));
        let parts: Vec<String> = base.iter().cloned().chain(settings).collect();
        Ok(Recipe { name: (!parts.is_empty()).then(|| parts.join(",")), base, point, swept, file })
    }
}

fn check_outline(file: &Field) -> Result<(), Problem> {
    if file.value.get("apiVersion").is_some() {
        let problem = file.problem("this is a Kubernetes manifest, not a scenario");
        return Err(
            problem.help("a scenario names it: {duration: 1h, load: [FILE], nodeGroups: [{name: general, size: 3}]}")
        );
    }
    file.allow_only(&[&["version", "variants", "sweep", "seeds", "expect"], &SETTINGS[..]].concat())?;
    match file.value["version"] {
        Value::Null | Value::Int(1) => Ok(()),
        _ => Err(file.get("version").expected("1")),
    }
}

/// In the order of the file.
fn read_recipes(file: &Field) -> Result<Vec<Recipe>, Problem> {
    let (mut overlays, axes) = (file.get("variants").entries()?, sweep::read(&file.get("sweep"))?);
    let blamed = file.get(if axes.is_empty() { "variants" } else { "sweep" });
    let total = sweep::count(&axes).saturating_mul(overlays.len().max(1));
    if total > MOST_VARIANTS {
        let total = if total == usize::MAX { "countless".into() } else { total.to_string() };
        return Err(blamed.problem(format!("this makes {total} variants, and the limit is {MOST_VARIANTS}")));
    }
    overlays.sort_by_cached_key(|(_, overlay)| overlay.position());
    overlays.iter().try_for_each(|(_, overlay)| overlay.allow_only(&SETTINGS))?;
    let mut bases: Vec<_> = overlays.iter().map(|(name, overlay)| (Some(&**name), file.merged_with(overlay))).collect();
    if bases.is_empty() {
        bases.push((None, file.clone()));
    }
    let (mut recipes, mut names) = (Vec::new(), BTreeSet::new());
    for (base, file) in &bases {
        for point in 0..sweep::count(&axes) {
            let recipe = Recipe::new(*base, file, &axes, point)?;
            if let Some(name) = recipe.name.as_ref().filter(|name| !names.insert(name.to_string())) {
                return Err(blamed.problem(format!("this makes the variant {name:?} twice")));
            }
            recipes.push(recipe);
        }
    }
    Ok(recipes)
}

/// A count runs upwards from `seed`.
fn read_seeds(file: &Field, most: usize) -> Result<Vec<Seed>, Problem> {
    let (first, seeds) = (file.get("seed").optional(read_seed)?.unwrap_or(Seed(1)), file.get("seeds"));
    let count = match &seeds.value {
        Value::Null => 1,
        Value::Int(count @ 1..) => *count as u64,
        Value::List(list) if !list.is_empty() => list.len() as u64,
        Value::List(_) => return Err(seeds.problem("this list has no seeds")),
        _ => return Err(seeds.expected("a count from 1 up, or a list of seeds")),
    };
    if count > most as u64 {
        let problem = seeds.problem(format!("{count} seeds for each variant make over {MOST_RUNS} runs"));
        return Err(problem.help(format!("this scenario can take {most}")));
    }
    if seeds.value.as_list().is_none() {
        return Ok((first.0..first.0 + count).map(Seed).collect());
    }
    if file.get("seed").is_given() {
        return Err(file.get("seed").problem("seed has no effect beside a list of seeds"));
    }
    let mut seen = BTreeSet::new();
    let read = |item: &Field| match read_seed(item)? {
        seed if seen.insert(seed.0) => Ok(seed),
        seed => Err(item.problem(format!("the seed {} is given twice", seed.0))),
    };
    seeds.items()?.iter().map(read).collect()
}
