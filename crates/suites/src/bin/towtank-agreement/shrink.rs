//! Makes a generated case smaller for as long as it shows the same difference.

use anyhow::Result;
use serde_json::Value;

use crate::case::Case;
use crate::compare::Difference;
use crate::generate::pointers;
use crate::sides::Sides;

const ROUNDS: usize = 12;
const CANDIDATES: usize = 40;

pub async fn shrink(sides: &mut Sides<'_>, mut case: Case, mut difference: Difference) -> Result<(Case, Difference)> {
    // A cut that lost the difference once is not tried again.
    let mut needed = Vec::new();
    for _ in 0..ROUNDS {
        let fresh = cuts(&case, difference.request).into_iter().filter(|cut| !needed.contains(cut));
        let tried: Vec<_> = fresh.take(CANDIDATES).collect();
        let candidates: Vec<_> = tried.iter().map(|cut| without(&case, cut)).collect();
        if candidates.is_empty() {
            break;
        }
        let mut kept = Vec::new();
        for ((outcome, candidate), cut) in sides.outcomes(&candidates).await?.into_iter().zip(candidates).zip(tried) {
            match outcome.differences.into_iter().find(|found| found.signature == difference.signature) {
                Some(found) => kept.push((candidate, found)),
                None => needed.push(cut),
            }
        }
        if let Some(smallest) = kept.into_iter().min_by_key(|(candidate, _)| candidate.text().len()) {
            if smallest.0.requests.len() != case.requests.len() {
                needed.retain(|cut| cut.0 == 0);
            }
            (case, difference) = smallest;
        }
    }
    Ok((case, difference))
}

/// A request, and a JSON pointer into its body. The empty pointer stands for the whole request.
type Cut = (usize, String);

fn cuts(case: &Case, last: usize) -> Vec<Cut> {
    let mut cuts = Vec::new();
    for (place, request) in case.requests.iter().enumerate().take(last + 1) {
        if place != last && !request.has("needed") && request.awaited().next().is_none() {
            cuts.push((place, String::new()));
        }
        // A patch's operations are only of use whole, and the name keeps the case apart from others.
        if let Ok(body @ Value::Object(_)) = serde_json::from_str(&request.body) {
            let is_fixed = |pointer: &str| ["/apiVersion", "/kind", "/metadata", "/metadata/name"].contains(&pointer);
            cuts.extend(
                pointers(&body).into_iter().filter(|pointer| !is_fixed(pointer)).map(|pointer| (place, pointer)),
            );
        }
    }
    cuts.sort_by_key(|(_, pointer)| pointer.matches('/').count());
    cuts
}

fn without(case: &Case, (place, pointer): &Cut) -> Case {
    let mut case = case.clone();
    match serde_json::from_str(&case.requests[*place].body) {
        Ok(mut body) if !pointer.is_empty() => {
            crate::generate::remove(&mut body, pointer);
            case.requests[*place].body = body.to_string();
        }
        _ => drop(case.requests.remove(*place)),
    }
    case
}
