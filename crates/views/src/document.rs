//! A whole HTML document with its styles and scripts inside, and the policy that lets nothing else load or run.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use ring::digest::{SHA256, digest};

const STYLE: &str = include_str!("../assets/style.css");
const CHARTS: &str = include_str!("../assets/charts.js");

pub static REPORT: LazyLock<Assets> = LazyLock::new(|| Assets::new(&[STYLE], &[CHARTS], "'none'"));

pub static LIVE: LazyLock<Assets> = LazyLock::new(|| {
    const SCRIPTS: &[&str] = &[
        CHARTS,
        include_str!("../assets/updates.js"),
        include_str!("../assets/actions.js"),
        include_str!("../assets/node-map.js"),
    ];
    Assets::new(&[STYLE, include_str!("../assets/live.css")], SCRIPTS, "'self'")
});

pub struct Assets {
    styles: &'static [&'static str],
    scripts: &'static [&'static str],
    /// For the `Content-Security-Policy` header. The document repeats it.
    pub policy: String,
}

fn hashes(sources: &[&str]) -> String {
    let hash = |source: &&str| format!("'sha256-{}'", BASE64_STANDARD.encode(digest(&SHA256, source.as_bytes())));
    sources.iter().map(hash).collect::<Vec<_>>().join(" ")
}

impl Assets {
    fn new(styles: &'static [&'static str], scripts: &'static [&'static str], reachable: &str) -> Assets {
        let policy = format!(
            "default-src 'none'; style-src {}; script-src {}; img-src data:; connect-src {reachable}; \
             form-action {reachable}; base-uri {reachable}",
            hashes(styles),
            hashes(scripts)
        );
        Assets { styles, scripts, policy }
    }

    /// Relative links start from `base`.
    pub fn document(&self, title: &str, base: Option<&str>, body: Markup) -> String {
        let document = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(self.policy);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    @if let Some(base) = base { base href=(base); }
                    title { (title) " · towtank" }
                    link rel="icon" href="data:,";
                    @for style in self.styles { style { (PreEscaped(style)) } }
                    @for script in self.scripts { script type="module" { (PreEscaped(script)) } }
                }
                body {
                    (body)
                    aside aria-label="Under the pointer" { div #tip role="status" {} }
                }
            }
        };
        document.into_string()
    }
}
