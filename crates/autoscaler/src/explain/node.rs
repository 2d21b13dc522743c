//! Why a Node is kept, and when it can go.

use std::fmt::{self, Display};

use serde::Serialize;
use towtank_model::{Str, Timestamp, time};
use towtank_store::Mirror;

use crate::clock::Clock;
use crate::group::Group;
use crate::picture::Member;
use crate::scale_down::{Standing, next_recheck};
use crate::{Autoscaler, Cause, Rule};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Keeping {
    group: Str,
    cause: Cause,
    until: Option<Timestamp>,
    utilisation: Option<Usage>,
    blocking_pod: Option<String>,
    subject: Option<Str>,
    recheck_at: Option<Timestamp>,
    unneeded_since: Option<Timestamp>,
    /// The first scan that could start its deletion, if nothing changes.
    removable_at: Option<Timestamp>,
    #[serde(skip)]
    remarks: Vec<String>,
}

#[derive(Serialize)]
struct Usage {
    resource: String,
    share: f64,
    threshold: f64,
}

impl Display for Keeping {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (group, cause, show) = (&self.group, self.cause, |time: Option<Timestamp>| time.map(time::format));
        let until = show(self.until).map(|until| format!(", until {until}")).unwrap_or_default();
        match cause {
            Cause::CurrentlyBeingDeleted => writeln!(formatter, "The autoscaler is removing it from group {group}."),
            _ => writeln!(formatter, "The autoscaler keeps it in group {group} because of {cause}{until}."),
        }?;
        let percent = |share: f64| (share * 10_000.0).round() / 100.0;
        let lines = [
            self.utilisation.as_ref().map(|Usage { resource, share, threshold }| {
                format!(
                    "{}% of its {resource} is requested; the threshold is {}%.",
                    percent(*share),
                    percent(*threshold)
                )
            }),
            self.blocking_pod.as_ref().zip(self.subject.as_ref()).map(|(pod, subject)| {
                match subject.split(' ').next() {
                    Some("Pod") => format!("The Pod is {pod}."),
                    Some("PodDisruptionBudget") => format!("The Pod is {pod}, under {subject}."),
                    _ => format!("The Pod is {pod}, of {subject}."),
                }
            }),
            show(self.recheck_at).map(|time| format!("The Node is next examined at {time}.")),
            show(self.unneeded_since).map(|time| format!("It has been unneeded since {time}.")),
        ];
        let last = show(self.removable_at).map(|time| format!("If nothing changes, its removal can begin at {time}."));
        let mut lines = lines.into_iter().flatten().chain(self.remarks.iter().cloned()).chain(last);
        lines.try_for_each(|line| writeln!(formatter, "  {line}"))
    }
}

impl Autoscaler {
    pub(super) fn keeping(&self, member: &Member, group: &Group, cluster: &Mirror, now: Timestamp) -> Keeping {
        let (verdict, obstacle) = (&member.verdict, member.obstacle());
        let recheck_at = match member.standing {
            Standing::Blocked { recheck_at, .. } => {
                obstacle.map(|_| next_recheck(recheck_at, now, self.grid, &self.flags))
            }
            _ => None,
        };
        let global = self.cool_downs.global(&Clock::at(now));
        let unneeded_since = member.standing.unneeded_since().filter(|_| verdict.cause != Cause::CurrentlyBeingDeleted);
        // A group's own cool-down has to end before the timer can start.
        let timer_from = unneeded_since.or(verdict.until.map(|until| self.grid.at_or_after(until)));
        let removable_at = timer_from.filter(|_| verdict.until.is_some()).map(|since| {
            let timer_end = self.grid.after(time::after(since, member.timer(&group.flags).1));
            let pauses = verdict.until.into_iter().chain(global.map(|(_, until)| until));
            pauses.fold(timer_end, |latest, until| latest.max(self.grid.at_or_after(until)))
        });
        let also_held =
            global.filter(|(after, _)| unneeded_since.is_some() && verdict.cause != Cause::CoolDown(*after));
        let also_held = also_held.map(|(after, until)| format!("{after} also holds, until {}.", time::format(until)));
        Keeping {
            group: group.name().clone(),
            cause: verdict.cause,
            until: verdict.until,
            utilisation: verdict.utilisation.as_ref().map(|found| Usage {
                resource: found.resource.as_str().into(),
                share: found.share,
                threshold: found.threshold,
            }),
            blocking_pod: obstacle.map(|obstacle| format!("{}/{}", obstacle.pod.namespace(), obstacle.pod.name())),
            subject: obstacle.map(|obstacle| obstacle.subject(cluster)),
            recheck_at,
            unneeded_since,
            removable_at,
            remarks: self.remark(member, group).into_iter().chain(also_held).collect(),
        }
    }

    fn remark(&self, member: &Member, group: &Group) -> Option<String> {
        Some(match member.verdict.cause {
            Cause::NodeGroupMinSizeReached => {
                format!("The group's size is {}, and its minimum {}.", group.pool.target(), group.spec.min)
            }
            Cause::CurrentlyBeingDeleted => {
                let (awaited, deadline) = self.deletions.describe(member.node.object.name())?;
                format!("It waits for {awaited}, until {} at the latest.", time::format(deadline))
            }
            Cause::CoolDown(_) if self.flags.cools_down_locally => {
                "The cool-down is the group's own, and the unneeded timer starts only after it.".into()
            }
            Cause::Blocked(Rule::UnmovableKubeSystemPod) => {
                let old_at = time::after(member.obstacle()?.pod.meta().created_at(), self.flags.system_pod_timeout);
                format!("The Pod stops blocking after {}.", time::format(old_at))
            }
            _ => return None,
        })
    }
}
