//! The examples that end each command's `--help`.

/// By command: each a comment and a line for the shell.
const EXAMPLES: &[(&str, &[(&str, &str)])] = &[
    (
        "towtank",
        &[
            ("Get an example's files", "towtank example cool-downs"),
            ("See what one flag of the autoscaler costs", "towtank run examples/cool-downs/scenario.yaml"),
            ("Serve a cluster of three Nodes for kubectl", "towtank up --nodes 3 --kubeconfig tank.kubeconfig"),
        ],
    ),
    (
        "up",
        &[
            (
                "Three Nodes, with some manifests loaded",
                "towtank up --nodes 3 -f manifests/ --kubeconfig tank.kubeconfig",
            ),
            ("The API alone, kept on disk", "towtank up --components none --data-dir tank"),
            ("Node groups that scale", "towtank up --node-groups groups.yaml --scale-down-unneeded-time 1m"),
        ],
    ),
    (
        "init",
        &[
            ("Write scenario.yaml for a folder of exported objects", "towtank init export/"),
            ("Print it instead", "towtank init nodes.json workloads.json -o -"),
        ],
    ),
    (
        "run",
        &[
            ("Compare the variants, and write a page to pass on", "towtank run scenario.yaml --html report.html"),
            (
                "Record every change of one run",
                "towtank run scenario.yaml --variant patient --seed 1 --journal run.jsonl",
            ),
            ("Play the first quarter of a sweep", "towtank run scenario.yaml --shard 1/4 > part-1.json"),
        ],
    ),
    (
        "merge",
        &[
            ("The report of all shards", "towtank merge part-*.json"),
            ("As a table and as a page", "towtank merge part-*.json -o csv --html report.html"),
        ],
    ),
    (
        "why",
        &[
            ("Why a Pod is pending, or is where it is", "towtank why pod/analytics --kubeconfig tank.kubeconfig"),
            ("What fills a Node, as JSON", "towtank why node/node-a-1 -o json"),
        ],
    ),
    (
        "fit",
        &[
            ("How many more replicas fit", "towtank fit deployment/web -n shop"),
            ("How many of a Pod that is not in the cluster", "towtank fit -f pod.yaml"),
        ],
    ),
    ("fail", &[("Lose one Node", "towtank fail node/node-a-1"), ("Lose a zone", "towtank fail zone/b")]),
    ("restore", &[("Bring a zone back", "towtank restore zone/b")]),
    (
        "envtest",
        &[("Run an operator's suite on towtank", "KUBEBUILDER_ASSETS=$(towtank envtest bin/towtank) go test ./...")],
    ),
    ("example", &[("List them", "towtank example"), ("Write examples/shop", "towtank example shop")]),
    (
        "schema",
        &[(
            "Then begin a scenario with: # yaml-language-server: $schema=scenario.schema.json",
            "towtank schema > scenario.schema.json",
        )],
    ),
    (
        "completion",
        &[
            ("In ~/.bashrc", "eval \"$(towtank completion bash)\""),
            ("In ~/.zshrc, after compinit", "source <(towtank completion zsh)"),
            ("For fish", "towtank completion fish > ~/.config/fish/completions/towtank.fish"),
        ],
    ),
];

fn examples_of(command: &clap::Command) -> &'static [(&'static str, &'static str)] {
    EXAMPLES.iter().find(|(name, _)| *name == command.get_name()).map_or(&[], |(_, examples)| examples)
}

pub fn with_examples(command: clap::Command) -> clap::Command {
    let examples = examples_of(&command).iter().map(|(comment, line)| format!("\n  # {comment}\n  {line}"));
    let heading = command.get_styles().get_header();
    let text = format!("{heading}Examples:{heading:#}{}", examples.collect::<Vec<_>>().join("\n"));
    command.after_help(text).mut_subcommands(with_examples)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_has_examples_that_it_accepts() {
        let program = crate::command_line();
        for command in program.get_subcommands().chain([&program]) {
            assert!(!examples_of(command).is_empty(), "{command} has no example");
            for (_, line) in examples_of(command) {
                let own_part = line[line.find("towtank ").unwrap()..].split([')', '>']).next().unwrap();
                let matches = program.clone().try_get_matches_from(own_part.split_whitespace());
                let matches = matches.unwrap_or_else(|error| panic!("{line}: {error}"));
                assert!([matches.subcommand_name().unwrap(), "towtank"].contains(&command.get_name()), "{line}");
            }
        }
    }
}
