//! How far and how fast a recommendation is followed: stabilisation windows and policies.

use towtank_model::{Duration, Timestamp, Value};

const DOWN_WINDOW_SECONDS: i64 = 300;

/// A condition's reason and message.
pub type Remark = (&'static str, &'static str);

pub const READY: Remark = ("ReadyForNewScale", "recommended size matches current size");
pub const WITHIN_RANGE: Remark = ("DesiredWithinRange", "the desired count is within the acceptable range");
const HELD_UP: Remark = (
    "ScaleDownStabilized",
    "recent recommendations were higher than current one, applying the highest recent recommendation",
);
const HELD_DOWN: Remark = (
    "ScaleUpStabilized",
    "recent recommendations were lower than current one, applying the lowest recent recommendation",
);
const TOO_FAST_UP: Remark =
    ("ScaleUpLimit", "the desired replica count is increasing faster than the maximum scale rate");
const TOO_FAST_DOWN: Remark =
    ("ScaleDownLimit", "the desired replica count is decreasing faster than the maximum scale rate");
const TOO_MANY: Remark = ("TooManyReplicas", "the desired replica count is more than the maximum replica count");
const TOO_FEW: Remark = ("TooFewReplicas", "the desired replica count is less than the minimum replica count");

/// What one autoscaler remembers. As upstream, a restart forgets it.
#[derive(Default)]
pub struct History {
    /// Each recommendation, and when it was last made.
    recommendations: Vec<(Timestamp, i64)>,
    /// Replicas added or, if negative, removed.
    changes: Vec<(Timestamp, i64)>,
}

pub struct Decision {
    pub replicas: i64,
    pub stabilized: Option<Remark>,
    pub limited: Option<Remark>,
}

fn is_within(seconds: i64, time: Timestamp, now: Timestamp) -> bool {
    now.duration_since(time) < Duration::from_secs(seconds)
}

impl History {
    pub fn recommend(&mut self, replicas: i64, time: Timestamp) {
        self.recommendations.retain(|(_, earlier)| *earlier != replicas);
        self.recommendations.push((time, replicas));
    }

    pub fn is_blank(&self) -> bool {
        self.recommendations.is_empty()
    }

    pub fn record_change(&mut self, change: i64, time: Timestamp) {
        self.changes.push((time, change));
    }

    /// Whether the passing of time would change no decision.
    pub fn is_settled(&self) -> bool {
        self.recommendations.len() <= 1 && self.changes.is_empty()
    }

    pub fn decide(&mut self, spec: &Value, current: i64, recommended: i64, now: Timestamp) -> Decision {
        let (up, down) = (&spec["behavior"]["scaleUp"], &spec["behavior"]["scaleDown"]);
        let up_window = up["stabilizationWindowSeconds"].as_int().unwrap_or_default();
        let down_window = down["stabilizationWindowSeconds"].as_int().unwrap_or(DOWN_WINDOW_SECONDS);
        let periods = [up, down].into_iter().flat_map(|rules| rules["policies"].items());
        let longest_period = periods.filter_map(|policy| policy["periodSeconds"].as_int()).max().unwrap_or_default();
        self.changes.retain(|(time, _)| is_within(longest_period, *time, now));
        self.recommendations.retain(|(time, _)| is_within(up_window.max(down_window), *time, now));
        self.recommend(recommended, now);

        let recent = |window| {
            let recent = self.recommendations.iter().filter(move |(time, _)| is_within(window, *time, now));
            recent.map(|(_, replicas)| *replicas)
        };
        let (lowest, highest) =
            (recent(up_window).fold(recommended, i64::min), recent(down_window).fold(recommended, i64::max));
        let is_plain = spec["behavior"].is_null();
        let (stable, floor, ceiling) = if is_plain {
            (highest, 0, (2 * current).max(4))
        } else {
            let (floor, ceiling) = (self.limit(down, -1, current, now), self.limit(up, 1, current, now));
            (current.max(lowest).min(highest), floor, ceiling)
        };
        let (least, most) = bounds(spec);
        let (floor, below) = if least < floor { (floor, TOO_FAST_DOWN) } else { (least, TOO_FEW) };
        let (ceiling, above) = if most > ceiling { (ceiling, TOO_FAST_UP) } else { (most, TOO_MANY) };
        Decision {
            replicas: stable.min(ceiling).max(floor),
            stabilized: (stable != recommended).then_some(if stable > recommended { HELD_UP } else { HELD_DOWN }),
            limited: (stable < floor).then_some(below).or((stable > ceiling).then_some(above)),
        }
    }

    /// The furthest that the policies allow in a direction, which is 1 or -1.
    fn limit(&self, rules: &Value, direction: i64, current: i64, now: Timestamp) -> i64 {
        let reach = |policy: &Value| {
            let period = policy["periodSeconds"].as_int().unwrap_or_default();
            let recent = self.changes.iter().filter(|(time, _)| is_within(period, *time, now));
            let before = current - recent.map(|(_, change)| change).sum::<i64>();
            let step = direction * policy["value"].as_int().unwrap_or_default();
            let scaled = before as f64 * (1.0 + step as f64 / 100.0);
            let limit = match policy["type"].text() {
                "Pods" => before + step,
                _ if direction > 0 => scaled.ceil() as i64,
                _ => scaled as i64,
            };
            (limit - current) * direction
        };
        let reaches = rules["policies"].items().iter().map(reach);
        let chosen = match rules["selectPolicy"].text() {
            "Disabled" => None,
            "Min" => reaches.min(),
            _ => reaches.max(),
        };
        current + direction * chosen.unwrap_or_default().max(0)
    }
}

/// `minReplicas` and `maxReplicas`.
pub fn bounds(spec: &Value) -> (i64, i64) {
    (spec["minReplicas"].as_int().unwrap_or(1), spec["maxReplicas"].as_int().unwrap_or_default())
}
