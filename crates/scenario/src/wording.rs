//! Numbers in sentences.

/// Such as `1 Pod`, `2 Ingresses` or `3 NetworkPolicies`.
pub fn count(number: usize, noun: &str) -> String {
    let consonant_y = noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o']));
    match consonant_y {
        _ if number == 1 || noun == "Endpoints" => format!("{number} {noun}"),
        Some(stem) => format!("{number} {stem}ies"),
        None if noun.ends_with('s') => format!("{number} {noun}es"),
        None => format!("{number} {noun}s"),
    }
}
