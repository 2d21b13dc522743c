//! The autoscaler's part of `towtank why`: why a Node is kept and when it can go, and why no group grew for a Pod.

use std::fmt::{self, Display};

use serde::Serialize;
use towtank_controllers::Explanation;
use towtank_model::views::Pod;
use towtank_model::{Object, Resource, Str, Timestamp, time};
use towtank_store::Mirror;

use crate::clock::Clock;
use crate::group::Group;
use crate::picture::{Member, is_unschedulable};
use crate::provider::MachineState;
use crate::scale_down::{Standing, next_recheck};
use crate::scale_up::Outlook;
use crate::{Autoscaler, Cause, Rule};

/// The facts go under one key, beside those of other components.
#[derive(Serialize)]
struct Section<T> {
    autoscaler: T,
}

impl<T: Display> Display for Section<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.autoscaler.fmt(formatter)
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Keeping {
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

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Prospects {
    summary: String,
    /// The Node that has room for it, or will have.
    node: Option<Str>,
    ready_at: Option<Timestamp>,
    groups: Vec<GroupProspect>,
}

#[derive(Serialize)]
struct GroupProspect {
    name: Str,
    /// In cluster-autoscaler's words.
    reasons: Vec<String>,
    text: String,
}

impl Display for Prospects {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "Autoscaler: {}{}", self.summary, if self.groups.is_empty() { "." } else { ":" })?;
        towtank_controllers::write_some(
            formatter,
            self.groups.iter().map(|group| format!("{} {}", group.name, group.text)),
        )
    }
}

impl Autoscaler {
    /// For a Node of a group, or a Pod that the scheduler has turned down.
    pub fn explain(&self, object: &Object, cluster: &Mirror, now: Timestamp) -> Option<Explanation> {
        if *object.resource() == Resource::PODS {
            return Some(Explanation::of(&Section { autoscaler: self.prospects(object)? }));
        }
        let member =
            self.picture.members.get(object.name()).filter(|member| member.node.object.key() == object.key())?;
        let group = &self.groups[member.node.group.filter(|_| !self.is_silent)?];
        Some(Explanation::of(&Section { autoscaler: self.keeping(member, group, cluster, now) }))
    }

    /// What it does for a pending Pod, in one line.
    pub fn outlook(&self, pod: &Object) -> Option<String> {
        const MOST_GROUPS: usize = 3;
        let Prospects { summary, groups, .. } = self.prospects(pod)?;
        let named = groups.iter().take(MOST_GROUPS).map(|group| format!("{} {}", group.name, group.text));
        let rest = (groups.len() > MOST_GROUPS).then(|| format!("and {} more", groups.len() - MOST_GROUPS));
        let details: Vec<String> = named.chain(rest).collect();
        Some(if details.is_empty() { summary } else { format!("{summary} ({})", details.join("; ")) })
    }

    fn keeping(&self, member: &Member, group: &Group, cluster: &Mirror, now: Timestamp) -> Keeping {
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

    fn prospects(&self, object: &Object) -> Option<Prospects> {
        let pod = Some(object.view::<Pod>()).filter(|pod| !self.is_silent && is_unschedulable(*pod))?;
        let mut prospects = Prospects::default();
        prospects.summary = match self.found.outlooks.get(object.key()) {
            _ if pod.spec().priority() < self.flags.priority_cutoff => {
                format!("no group grows for a Pod whose priority is below {}", self.flags.priority_cutoff)
            }
            _ if self.found.is_halted => "no group grows, as too few of the cluster's Nodes are ready".into(),
            None | Some(Outlook::Waiting) => "a group may grow for it at the next scan".into(),
            Some(Outlook::Fits(node)) => return Some(self.room_on(node)),
            Some(Outlook::Nominated(node)) => format!("no group grows, as it is nominated for {node}"),
            Some(Outlook::Daemon) => "no group grows for a DaemonSet's Pod".into(),
            Some(Outlook::TooNew { until }) => format!("it is too new for a scale-up until {}", time::format(*until)),
            Some(Outlook::ClusterFull) => format!("no group can grow, as max-nodes-total is {}", self.flags.max_nodes),
            Some(Outlook::Hindered(groups)) => {
                prospects.groups.extend(groups.iter().map(|(name, hindrance)| GroupProspect {
                    name: name.clone(),
                    reasons: hindrance.reasons(),
                    text: hindrance.to_string(),
                }));
                "no group can grow for it".into()
            }
        };
        Some(prospects)
    }

    fn room_on(&self, node: &Str) -> Prospects {
        let coming = self.groups.iter().find_map(|group| {
            Some((group.name(), group.pool.machines.iter().find(|machine| machine.name == *node)?.state))
        });
        let (summary, ready_at) = match coming {
            Some((group, MachineState::Booting { ready_at })) => (
                format!("{node} is coming for it in group {group}, ready at {}", time::format(ready_at)),
                Some(ready_at),
            ),
            Some((group, MachineState::OutOfStock)) => {
                (format!("{node} was asked for, but group {group} is out of stock"), None)
            }
            Some((group, _)) => (
                format!(
                    "it waits for {node} of group {group}, which will not join, until max-node-provision-time ends"
                ),
                None,
            ),
            None => (format!("no group grows, as {node} has room for it or will have once it is ready"), None),
        };
        Prospects { summary, node: Some(node.clone()), ready_at, groups: Vec::new() }
    }
}
