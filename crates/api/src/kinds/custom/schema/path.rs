//! The paths with which a definition names its own fields, such as `.spec.labels['app.kubernetes.io/name']`.

use super::Schema;

impl Schema {
    /// The path as a refusal prints it, and the schema there.
    pub fn follow(&self, path: &str, takes_brackets: bool) -> Result<(String, &Schema), String> {
        let (mut schema, mut printed, mut rest) = (self, String::new(), path);
        while !rest.is_empty() {
            let name;
            (name, rest) = next_name(rest, takes_brackets)?;
            let is_property = !schema.properties.is_empty();
            printed += &if is_property { format!(".{name}") } else { format!("[{name}]") };
            schema = schema.of_entry(&name).ok_or("does not refer to a valid field")?;
        }
        Ok((printed.trim_start_matches('.').into(), schema))
    }
}

fn next_name(path: &str, takes_brackets: bool) -> Result<(String, &str), String> {
    let word = |text: &str| text.find(['.', '[', ']']).unwrap_or(text.len());
    match (path.strip_prefix('.'), path.strip_prefix('[')) {
        (Some(""), _) => Err("unexpected end of JSON path".into()),
        (Some(after), _) => Ok((after[..word(after)].into(), &after[word(after)..])),
        (_, Some(_)) if !takes_brackets => Err("array notation is not allowed".into()),
        (_, Some(after)) => {
            let quoted = after.strip_prefix('\'').and_then(|quoted| quoted.split_once("']"));
            let (name, rest) = quoted.ok_or("expected single quoted string")?;
            Ok((name.replace("\\'", "'").replace("\\\\", "\\"), rest))
        }
        _ => Err(format!("expected [ or . but got: {}", &path[..word(path).max(1)])),
    }
}
