# The shape of a scenario, for editors. `schema.rs` completes it, and tests hold it to the reader, which alone checks
# limits, files, and what one field asks of another.
$schema: http://json-schema.org/draft-07/schema#
title: towtank scenario
type: object
additionalProperties: false
# And each property of `variant`.
properties:
  version: {description: The format's version., enum: [1]}
  variants:
    description: Each is merged over the rest of the file, and the report shows them side by side.
    type: object
    additionalProperties: {$ref: "#/definitions/variant"}
  sweep: {$ref: "#/definitions/sweep"}
  seeds:
    description: How many seeds to play, counted up from `seed`, or a list of them.
    type: [integer, array]
    minimum: 1
    minItems: 1
    uniqueItems: true
    items: {$ref: "#/definitions/count"}
  expect:
    description: Bounds on the report's figures. The exit code is 1 if one fails.
    type: array
    items: {$ref: "#/definitions/expectation"}
anyOf: [{required: [duration]}, {required: [variants]}, {required: [sweep]}]

definitions:
  variant:
    type: object
    additionalProperties: false
    properties:
      start: {description: An RFC 3339 time. By default the newest in what is loaded., type: string, examples: ["2026-01-05T00:00:00Z"]}
      duration: {description: How long to play., $ref: "#/definitions/duration"}
      seed: {description: Decides all that is random., $ref: "#/definitions/count"}
      load: {description: Files and folders to import before anything runs., $ref: "#/definitions/paths"}
      replay: {description: The path of a recording of kube-scheduler-simulator., type: string}
      schedulerConfig: {description: The path of a KubeSchedulerConfiguration., type: string}
      reschedule: {description: Schedules the loaded Pods afresh., type: boolean}
      nodeGroups: {description: Groups of like Nodes., type: array, items: {$ref: "#/definitions/nodeGroup"}}
      autoscaler: {description: The cluster autoscaler's flags., $ref: "#/definitions/flags"}
      steps: {description: What happens when., type: array, items: {$ref: "#/definitions/step"}}
      demand: {description: Named sources of load over time., type: object, additionalProperties: {$ref: "#/definitions/source"}}

  sweep:
    description: Nests as the file does, with a list of values to try in place of each value.
    type: object
    additionalProperties: false
  axis: {type: [array, object], minItems: 1, additionalProperties: {$ref: "#/definitions/axis"}}

  nodeGroup:
    type: object
    additionalProperties: false
    required: [name]
    properties:
      name: {description: "New Nodes are NAME-1, NAME-2 and so on.", type: string}
      min: {description: The fewest Nodes that the autoscaler leaves., $ref: "#/definitions/count"}
      max: {description: The most Nodes that the autoscaler makes., $ref: "#/definitions/count"}
      size: {description: How many Nodes are ready at the start. By default `min`., $ref: "#/definitions/count"}
      bootTime: {description: From the request for a Node until it is Ready., $ref: "#/definitions/duration"}
      pricePerHour: {description: "Of one Node, in any currency.", type: number, minimum: 0}
      allocatable: {description: What each Node offers., $ref: "#/definitions/resources"}
      capacity: {description: What the machine has. By default `allocatable`., $ref: "#/definitions/resources"}
      gpus: {description: Short for nvidia.com/gpu in `allocatable`., $ref: "#/definitions/count"}
      labels: {description: Added to a kubelet's usual labels., $ref: "#/definitions/texts"}
      taints: {description: Those of each Node., type: array, items: {$ref: "#/definitions/taint"}}
      zones: {description: A new Node goes to the zone in which the group has fewest., type: array, items: {type: string}}
      nodeSelector: {description: Selects the group's loaded Nodes., type: [string, object], additionalProperties: {type: string}}
      nodes: {description: The names of the group's loaded Nodes., type: array, items: {type: string}}
      autoscaler: {description: The flags that this group sets for itself., $ref: "#/definitions/groupFlags"}
      faults: {description: How often the provider fails., $ref: "#/definitions/faults"}
  taint:
    type: object
    additionalProperties: false
    required: [key, effect]
    properties:
      key: {type: string}
      value: {type: string}
      effect: {}
  faults:
    type: object
    additionalProperties: false
    properties:
      refuse: {description: The chance that a request for Nodes is refused., $ref: "#/definitions/chance"}
      outOfStock: {description: The chance that a request finds no stock., $ref: "#/definitions/chance"}
      neverDeliver: {description: The chance that what was ordered never comes., $ref: "#/definitions/chance"}
      failDeletion: {description: The chance that a deletion fails., $ref: "#/definitions/chance"}
      reclaimsPerNodeHour: {description: How often the provider takes a Node back., type: number, minimum: 0}

  step:
    type: object
    additionalProperties: false
    required: [at]
    properties:
      at: {description: Counted from the start., $ref: "#/definitions/duration"}
      namespace: {description: By default `default`., type: string}
      apply: {description: Imports files and folders., $ref: "#/definitions/paths"}
      scale: {description: Sets a workload's `replicas`., $ref: "#/definitions/object"}
      replicas: {description: For `scale`., $ref: "#/definitions/count"}
      patch: {description: Changes an object `with` a patch., $ref: "#/definitions/object"}
      with: {description: "A merge patch, or a list of JSON patch operations.", type: [object, array]}
      delete: {description: As kubectl delete., $ref: "#/definitions/object"}
      fit: {description: Reports how many more of its Pods fit., $ref: "#/definitions/object"}
      fail: {description: Silences node/NAME or zone/NAME., $ref: "#/definitions/object"}
      restore: {description: Brings node/NAME or zone/NAME back., $ref: "#/definitions/object"}
      outOfStock: {description: The node group that runs out of stock., type: string}
      refuse: {description: The node group that refuses to grow., type: string}
      neverDeliver: {description: The node group that gets no Node that it orders., type: string}
      failDeletion: {description: The node group that fails to delete Nodes., type: string}
      for: {description: How long the fault lasts. By default to the end., $ref: "#/definitions/duration"}
      reclaim: {description: The node group whose Nodes the provider takes back., type: string}
      nodes: {description: For `reclaim`. By default one., $ref: "#/definitions/count"}

  source:
    type: object
    additionalProperties: false
    properties:
      scale: {description: The workload whose `replicas` follow a series., $ref: "#/definitions/object"}
      replicas: {$ref: "#/definitions/series"}
      hpa: {description: The HorizontalPodAutoscaler that gets the `total` of a metric., type: string}
      metric: {description: By default cpu., type: string}
      total: {$ref: "#/definitions/series"}
      perHour: {description: The rate at which tasks arrive at random., $ref: "#/definitions/series"}
      runFor: {description: A task's length or its distribution., anyOf: [{$ref: "#/definitions/duration"}, {$ref: "#/definitions/lengths"}]}
      tasks: {description: The path of a CSV trace., type: string}
      priorities: {description: The priority for each word of that column., type: object, additionalProperties: {type: integer}}
      requests: {description: Added to each task's first container., $ref: "#/definitions/resources"}
      template: {description: "A Pod or a Job, or its path.", anyOf: [{type: string}, {$ref: "#/definitions/template"}]}
      nodes: {description: The path of a CSV list of nodes., type: string}
      group: {description: "Fields for each of their groups, as in `nodeGroups`.", type: object}
      pricePerHour: {description: "The price of each resource: a core, a GiB, a GPU.", $ref: "#/definitions/resources"}
      fixed: {description: Makes every row a Node from start to end., type: boolean}
      namespace: {description: By default `default`., type: string}
      repeat: {description: The period of a series., $ref: "#/definitions/duration"}
      columns: {description: Which column of the CSV file holds what., $ref: "#/definitions/columns"}
      timeUnit: {description: What a bare number counts in the CSV file., $ref: "#/definitions/duration"}
      decimalMark: {description: That of the CSV file., enum: [".", ","]}
  series:
    description: A constant, a map of times to values, or the path of a CSV file.
    type: [number, string, object]
    minimum: 0
    additionalProperties: {$ref: "#/definitions/amount"}
  lengths:
    type: object
    additionalProperties: false
    properties:
      mean: {description: Exponential., $ref: "#/definitions/duration"}
      min: {description: "Uniform, with `max`.", $ref: "#/definitions/duration"}
      max: {description: "Uniform, with `min`.", $ref: "#/definitions/duration"}
      median: {description: "Log-normal, with `p90`.", $ref: "#/definitions/duration"}
      p90: {description: "Log-normal, with `median`.", $ref: "#/definitions/duration"}
  template:
    type: object
    additionalProperties: false
    properties: {apiVersion: {type: string}, kind: {enum: [Pod, Job]}, metadata: {type: object}, spec: {type: object}}
  columns:
    type: object
    additionalProperties: false
    properties:
      time: {description: Of a series., type: string}
      value: {description: Of a series., type: string}
      name: {description: A task's name., type: string}
      arrive: {description: When a task is submitted., type: string}
      start: {description: When it started in the trace., type: string}
      end: {description: When it ended., type: string}
      runFor: {description: Its length., type: string}
      priority: {description: "A number, or a word of `priorities`.", type: string}
      requests: {description: "For each resource, a product such as memory_mib * 1Mi.", $ref: "#/definitions/texts"}
      allocatable: {description: "For each resource, a product such as memory_mib * 1Mi.", $ref: "#/definitions/texts"}
      labels: {description: The column of each label., $ref: "#/definitions/texts"}
      nodeLabels: {description: The column of each label that a task's Node must have., $ref: "#/definitions/texts"}

  # And a bound for each relation.
  expectation:
    type: object
    additionalProperties: false
    required: [figure]
    properties:
      figure: {description: "Such as cost, cost/GROUP or unused/cpu.", type: string}
      variants: {description: Those that it is about. By default all., type: [string, array], minItems: 1, items: {type: string}}
  bound:
    description: A number, a duration or a percentage that every seed must keep to, or another variant's mean.
    type: [number, string, object]
    minimum: 0
    additionalProperties: false
    required: [variant]
    properties: {variant: {type: string}}

  duration:
    type: [string, integer]
    pattern: ^\+?(0|([0-9.]+(ns|us|µs|μs|ms|s|m|h|d))+)$
    minimum: 0
    maximum: 0
    examples: [90s, 10m, 1h30m, 2d]
  count: {type: integer, minimum: 0}
  chance: {type: number, minimum: 0, maximum: 1}
  amount: {type: [number, string], minimum: 0}
  resources: {type: object, additionalProperties: {$ref: "#/definitions/amount"}}
  texts: {type: object, additionalProperties: {type: string}}
  paths: {type: [string, array], items: {type: string}}
  object: {type: string, pattern: "^[^/]+/.+$"}
  flagValue: {type: [string, number, boolean, array], items: {type: [string, number, boolean]}}
