//! What `demand` makes of files and seeds, read from the journal.

use std::fs;

use towtank_model::codec::json;
use towtank_model::{Value, time};
use towtank_scenario::{Outputs, Report, read_scenario};

const WEB: &str = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
    template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web, resources: {requests: {cpu: 100m}}}]}}}}
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web},
    spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 9, targetCPUUtilizationPercentage: 50}}";

/// A change: its second, its type and its object.
type Line = (i64, String, Value);

fn play(scenario: &str, data: &[u8]) -> Result<Vec<Line>, String> {
    let folder = tempfile::tempdir().unwrap();
    let [path, journal] = ["scenario.yaml", "journal"].map(|name| folder.path().join(name));
    fs::write(&path, format!("duration: 1h\nload: [web.yaml]\n{scenario}")).unwrap();
    fs::write(folder.path().join("web.yaml"), WEB).unwrap();
    fs::write(folder.path().join("data.csv"), data).unwrap();
    let outputs = Outputs { journal: Some(&journal), ..Outputs::default() };
    let outcome = read_scenario(&path, None).and_then(|mut variants| variants.remove(0).play(outputs));
    outcome.map_err(|problem| problem.to_string().replace(&format!("{}/", folder.path().display()), ""))?;
    let start = time::parse("2026-01-05T00:00:00Z").unwrap();
    let read = |text: &str| {
        let line = json::decode(text.as_bytes()).unwrap().value;
        let second = time::parse(line["time"].text()).unwrap().duration_since(start).as_secs();
        (second, line["type"].text().into(), line["object"].clone())
    };
    Ok(fs::read_to_string(journal).unwrap().lines().map(read).collect())
}

/// Each new value of a field of one kind, as `second:value`.
fn history(journal: &[Line], kind: &str, field: fn(&Value) -> &Value) -> String {
    let mut values: Vec<_> =
        journal.iter().filter(|line| line.2["kind"] == kind).map(|line| (line.0, field(&line.2))).collect();
    values.retain(|(_, value)| !value.is_null());
    values.dedup_by_key(|(_, value)| *value);
    values.iter().map(|(second, value)| format!("{second}:{value}")).collect::<Vec<_>>().join(" ")
}

/// When objects of a kind come and go.
fn lives(journal: &[Line], kind: &str) -> String {
    let tasks = journal.iter().filter(|(_, _, object)| object["metadata"]["labels"].get("towtank/task-of").is_some());
    let ends = tasks.filter(|(_, change, object)| change != "MODIFIED" && object["kind"] == kind);
    let word = |(second, change, object): &Line| {
        format!("{second}{}{}", if change == "ADDED" { '+' } else { '-' }, object["metadata"]["name"].text())
    };
    ends.map(word).collect::<Vec<_>>().join(" ")
}

fn totals(options: &str, data: &[u8]) -> Result<String, String> {
    let journal = play(&format!("demand: {{web: {{hpa: web, total: data.csv, {options}}}}}"), data)?;
    let annotation: fn(&Value) -> &Value = |object| &object["metadata"]["annotations"]["towtank/demand"];
    Ok(history(&journal, "HorizontalPodAutoscaler", annotation).replace(['"'], "").replace("cpu=", ""))
}

#[test]
fn a_series_reads_alike_however_it_was_saved() {
    let clean = "time,cpu\n0,0.5\n90,1234\n600,2\n";
    let wide: Vec<u8> =
        "\u{feff}time\tcpu\r\n0\t0,5\r\n90\t1.234\r\n600\t2".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (options, data) in [
        ("", clean.as_bytes()),
        ("", &wide),
        ("", "\u{feff}sep=;\r\n Time ;CPU\r\n;\r\n600;2\r\n\r\n0;0,5\r\n90;1 234\r\n".as_bytes()),
        ("", b"Load of web\n\n\"cpu\",\"time\",\n500m,0s\n\"1,234.0\",1m30s\n,2m\n2,10m\n"),
        ("", b"at,cpu\n0:00,.5\n0:01:30,1234\n0:10,2\n"),
        ("", b"at,cpu\n2025-03-01T08:00:00Z,.5\n2025-03-01 08:01:30,1234\n2025-03-01T09:10:00+01:00,2\n"),
        ("", b"at,cpu\n1740816000,.5\n1740816090,1234\n1740816600,2\n"),
        ("timeUnit: 1m, decimalMark: '.'", b"at,cpu\n0,500m\n1.5,\"1,234\"\n10,2\n"),
        (
            "columns: {time: Begin At, value: milli * 1m}",
            b"note,begin_at,milli\n\"a,\nb\",0,500\n,90,1234000\n,600,2000",
        ),
    ] {
        assert_eq!(totals(options, data).as_deref(), Ok("0:500m 90:1234 600:2"), "{}", String::from_utf8_lossy(data));
    }
}

#[test]
fn a_bad_series_is_refused_with_its_place() {
    for (data, start) in [
        (
            "time;cpu\n\n\n0;1,234",
            r#"data.csv:4:2: column "cpu": the mark in "1,234" may set off decimals or thousands"#,
        ),
        ("time,cpu\n0,0,5", "data.csv:2:3: the header has only 2 columns"),
        ("time,cpu\n0,-1", r#"data.csv:2:2: column "cpu": expected an amount"#),
        ("time,cpu\n0,NaN", r#"data.csv:2:2: column "cpu": expected an amount"#),
        ("time,cpu\n0,1e300", r#"data.csv:2:2: column "cpu": the amount is too large"#),
        ("time,cpu\n1e300,1", r#"data.csv:2:1: column "time": expected a time"#),
        ("time,cpu\n01/02/2025,1", r#"data.csv:2:1: column "time": expected a time"#),
        ("time,cpu\n0,1\n2025-01-01,1", r#"data.csv:3:1: column "time": this is a date, and other rows count"#),
        ("time,cpu\n0,1\n0s,2", r#"data.csv:3:1: column "time": line 2 gives another value"#),
        ("time,cpu\n46082.5,1", r#"data.csv:2:1: column "time": 46082.5 may be seconds, or a spreadsheet's"#),
        ("time,cpu\n0,1\nTotal,1", r#"data.csv:3:1: column "time": the last row seems to sum up the others"#),
        ("time,cpu\n0,", r#"data.csv:1:2: column "cpu": no row has a value"#),
        ("0,1\n60,2", "data.csv: the first row must name the columns"),
        ("time,cpu\n", "data.csv: expected a header and 1 to"),
        ("\n", "data.csv: the file is empty"),
    ] {
        let problem = totals("", data.as_bytes()).unwrap_err();
        assert!(problem.starts_with(start), "{problem}");
    }
}

#[test]
fn replicas_follow_a_series_or_an_autoscaler() {
    for (source, expected) in [
        ("{scale: deploy/web, replicas: {0s: 2, 10m: 5}, repeat: 40m}", "0:1 0:2 600:5 2400:2 3000:5"),
        ("{hpa: web, total: {0s: 50m, 10m: 300m, 20m: 100m}}", "0:1 615:4 630:6 1500:2"),
    ] {
        let journal = play(&format!("nodeGroups: [{{name: a, size: 1}}]\ndemand: {{web: {source}}}"), b"").unwrap();
        assert_eq!(history(&journal, "Deployment", |object| &object["spec"]["replicas"]), expected);
    }
}

const TRACE: &str = "name,milli,gpus,model,class,created,started,ended
Second,1500,0.5,T4|V100,low,20,50,110
first,500,1,,high,10,10,110
unstarted,100,0,,low,30,,35
endless,100,,,7,40,40,
";

#[test]
fn a_task_that_waits_ends_later() {
    let scenario = "
nodeGroups: [{name: a, size: 1, labels: {model: T4}, allocatable: {nvidia.com/gpu: 1}}]
demand:
  trace:
    tasks: data.csv
    namespace: batch
    priorities: {high: 100, low: 0}
    columns: {name: name, arrive: created, start: started, end: ended, priority: class, labels: {class: class},
      nodeLabels: {model: model}, requests: {cpu: milli * 1m, nvidia.com/gpu: gpus}}";
    let journal = play(scenario, TRACE.as_bytes()).unwrap();
    assert_eq!(lives(&journal, "Pod"), "10+first 20+second 30+unstarted 35-unstarted 40+endless 110-first 170-second");
    let pod = |name: &str| &journal.iter().find(|line| line.2["metadata"]["name"] == name).unwrap().2;
    let resources = r#"{"limits":{"nvidia.com/gpu":"1"},"requests":{"cpu":"1500m","nvidia.com/gpu":"1"}}"#;
    assert_eq!(pod("second")["spec"]["containers"][0]["resources"].to_string(), resources);
    assert!(
        pod("second")["spec"]["affinity"]
            .to_string()
            .contains(r#"{"key":"model","operator":"In","values":["T4","V100"]}"#)
    );
    assert_eq!(pod("second")["metadata"]["labels"]["class"], "low");
    assert_eq!(["first", "endless"].map(|name| pod(name)["spec"]["priority"].as_int()), [Some(100), Some(7)]);
}

#[test]
fn node_rows_become_a_group_for_each_shape() {
    let scenario = "demand: {pool: {nodes: data.csv, fixed: true,
        columns: {allocatable: {cpu: cores, memory: mib * 1Mi, nvidia.com/gpu: gpus}, labels: {model: model}}}}";
    let journal = play(scenario, b"cores,mib,gpus,model\n8,32768,2,Tesla T4\n4,16384,0,\n8,32768,2,Tesla T4").unwrap();
    let expected = r#"0:"pool-8c-32g-2x-tesla-t4-1" 0:"pool-8c-32g-2x-tesla-t4-2" 0:"pool-4c-16g-1""#;
    let added: Vec<Line> = journal.into_iter().filter(|line| line.1 == "ADDED").collect();
    assert_eq!(history(&added, "Node", |node| &node["metadata"]["name"]), expected);
}

#[test]
fn arrivals_depend_on_the_seed_and_on_nothing_else() {
    let arrivals = |settings: &str, other: &str| {
        let source = "{perHour: 12, runFor: {mean: 2m}, requests: {cpu: 1}, template: {kind: Job}}";
        lives(&play(&format!("{settings}\ndemand: {{batch: {source}, {other}}}"), b"").unwrap(), "Job")
    };
    let usual = arrivals("nodeGroups: [{name: a, size: 3}]", "");
    assert!(usual.contains("+batch-3") && usual.contains("-batch-3"), "{usual}");
    assert_eq!(usual, arrivals("nodeGroups: [{name: b, size: 9}]", "another: {perHour: 5, runFor: 1m}"));
    assert_ne!(usual, arrivals("nodeGroups: [{name: a, size: 3}]\nseed: 2", ""));
}

#[test]
fn the_trace_example_plays_a_small_trace() {
    let folder = tempfile::tempdir().unwrap();
    let tasks = "name,cpu_milli,memory_mib,num_gpu,gpu_spec,creation_time,deletion_time,scheduled_time
        a,1000,1024,1,T4,0,3600,0
        b,1000,0,1,T4,4200,4500,";
    for (name, text) in [
        ("scenario.yaml", include_str!("../../../examples/gpu-trace/scenario.yaml")),
        ("openb_node_list_all_node.csv", "cpu_milli,memory_mib,gpu,model\n8000,32768,1,T4\n8000,32768,1,P100"),
        ("openb_pod_list_default.csv", tasks),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let figures = read_scenario(&folder.path().join("scenario.yaml"), None).unwrap().into_iter().map(|variant| {
        let report = serde_json::to_value(Report::from(variant.play(Outputs::default()).unwrap())).unwrap();
        ["nodesAdded", "meanWait", "cost/pool-8c-32g-1x-p100"]
            .map(|name| report["runs"][0]["figures"][name].as_f64().unwrap())
    });
    // The second task finds the first one's Node only if that is kept for ten minutes.
    let [patient, hasty] = figures.collect::<Vec<_>>()[..] else { panic!("expected two variants") };
    assert_eq!([patient[0], hasty[0], patient[2]], [1.0, 2.0, 0.0]);
    assert!(hasty[1] > patient[1] + 90.0, "{patient:?} {hasty:?}");
}

#[test]
fn a_bad_source_is_refused() {
    for (source, cause) in [
        ("{perHour: 2M, runFor: 1m}", "this makes 2000000 tasks"),
        ("{perHour: {0s: 1}, repeat: 1ms, runFor: 1m}", "more than 1000000 points"),
        ("{perHour: 60, runFor: {min: 2m, max: 1m}}", "max is less than min"),
        ("{perHour: 60, runFor: 1m, template: {spec: {nodeSelectr: {}}}}", "unknown field \"spec.nodeSelectr\""),
        ("{perHour: 60, runFor: 1m, template: {spec: {restartPolicy: Always}}}", "would never end"),
        ("{perHour: 60, runFor: 1m, requests: {gpu: 1}}", "must be a standard resource"),
        ("{scale: deploy/wbe, replicas: 2}", "there is no deploy/wbe"),
        ("{scale: deploy/web, replicas: 2.5}", "a whole number"),
        ("{hpa: web, metric: memory, total: 1Gi}", "hpa/web has no metric \"memory\""),
        ("{tasks: data.csv, columns: {arrive: creatd, end: ended}}", "data.csv:1 has no column \"creatd\""),
        ("{tasks: data.csv, columns: {arrive: ended, end: created}}", "the task ends before it starts"),
        ("{tasks: data.csv, columns: {arrive: created, end: ended, name: class}}", "line 2 has this name too"),
        ("{task: data.csv}", "did you mean \"tasks\""),
    ] {
        let problem = play(&format!("demand: {{bad: {source}}}"), TRACE.as_bytes()).map(drop).unwrap_err();
        assert!(problem.contains(cause), "{problem}");
    }
}
