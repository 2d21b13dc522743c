# The pieces that generated CustomResourceDefinitions are made of.

# A valid schema, values that it admits, and values that break it. The first good value may become its default.
properties:
  - {schema: {type: string, title: Text, description: Any text, example: a}, good: [a, ""], bad: [1, [a]]}
  - {schema: {type: string, minLength: 2, maxLength: 4}, good: [ab, éééé], bad: [a, abcde]}
  - {schema: {type: string, pattern: "^[a-z]+\\d?$"}, good: [ab, c1], bad: [A, ""]}
  - {schema: {type: string, enum: [red, green]}, good: [red, green], bad: [blue, 1]}
  - {schema: {type: string, format: date-time}, good: ["2020-01-02T03:04:05Z"], bad: ["2020-01-02", noon]}
  - {schema: {type: string, format: date}, good: ["2020-01-02"], bad: ["2020-13-02"]}
  - {schema: {type: string, format: duration}, good: [1h, 3 days], bad: [soon]}
  - {schema: {type: string, format: byte}, good: [YQ==], bad: ["!"]}
  - {schema: {type: string, format: ipv4}, good: [192.0.2.1], bad: ["::1", 192.0.2]}
  - {schema: {type: string, format: cidr}, good: [192.0.2.0/24], bad: [192.0.2.0]}
  - {schema: {type: string, format: uuid}, good: [11111111-2222-4333-8444-555555555555], bad: ["1111"]}
  - {schema: {type: string, format: hostname}, good: [example.com], bad: [-a, "a b"]}
  - {schema: {type: string, format: email}, good: [a@example.com], bad: [a]}
  - {schema: {type: string, format: uri}, good: ["https://example.com/a"], bad: [a b]}
  - {schema: {type: string, format: unheard-of}, good: [a], bad: [true]}
  - {schema: {type: boolean, externalDocs: {description: More, url: "https://example.com"}}, good: [true, false], bad: ["true", 0]}
  - {schema: {type: integer, format: int32}, good: [1, -7], bad: [1.5, "1", 3000000000]}
  - {schema: {type: integer, minimum: 1, maximum: 10}, good: [1, 10], bad: [0, 11]}
  - {schema: {type: integer, multipleOf: 5}, good: [5, 0], bad: [7]}
  - {schema: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 1.5, exclusiveMaximum: true}, good: [0.5, 1], bad: [0, 1.5]}
  - {schema: {x-kubernetes-int-or-string: true}, good: [1, a], bad: [true, 1.5, {}]}
  - {schema: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], pattern: "^\\d+%$"}, good: [1, 5%], bad: [a, []]}
  - {schema: {x-kubernetes-preserve-unknown-fields: true}, good: [{a: {b: null}}, [1], 2], bad: []}
  - {schema: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: object}}}, good: [{b: 1}, {a: {pruned: 1}}], bad: [{a: 1}]}
  - schema: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
    good: [{apiVersion: v1, kind: Pod, metadata: {name: a}}, {apiVersion: a/v1, kind: B, metadata: {unknown: 1}, c: 1}]
    bad: [{kind: Pod}, {apiVersion: a/b/c, kind: "Not Valid"}, {apiVersion: v1, kind: Pod, metadata: {name: a/b, labels: {"!": a}}}]
  - {schema: {type: array, minItems: 1, maxItems: 2, items: {type: integer}}, good: [[1], [2, 2]], bad: [[], [1, 2, 3], [a], [null]]}
  - {schema: {type: array, x-kubernetes-list-type: set, items: {type: string}}, good: [[a, b], [c], []], bad: [[a, a]]}
  - {schema: {type: array, x-kubernetes-list-type: atomic, items: {type: string}}, good: [[a, a], [b]], bad: [a]}
  - schema:
      type: array
      x-kubernetes-list-type: map
      x-kubernetes-list-map-keys: [id, zone]
      items: {type: object, required: [id], properties: {id: {type: integer}, zone: {type: string, default: east}, size: {type: integer}}}
    good: [[{id: 1, zone: east}], [{id: 1, size: 2}, {id: 1, zone: west}]]
    bad: [[{id: 1}, {id: 1}], [{zone: west}]]
  - {schema: {type: object, minProperties: 1, maxProperties: 2, additionalProperties: {type: string}}, good: [{a: b}, {c: d, e: f}], bad: [{}, {a: a, b: b, c: c}, {a: 1}]}
  - {schema: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: integer}}, good: [{a: 1}, {b: 2}], bad: [[]]}
  - {schema: {type: object, required: [a], properties: {a: {type: string}, b: {type: integer, default: 3}}}, good: [{a: x}, {a: z, b: null}], bad: [{}, {a: null}]}
  - {schema: {type: object, properties: {a: {type: string}, b: {type: string}}, oneOf: [{required: [a]}, {required: [b]}]}, good: [{a: x}, {b: x}], bad: [{}, {a: x, b: x}]}
  - {schema: {type: integer, anyOf: [{maximum: 1}, {minimum: 9}]}, good: [0, 9], bad: [5]}
  - {schema: {type: string, allOf: [{minLength: 2}, {pattern: ^a}], not: {enum: [abc]}}, good: [ab], bad: [b, abc]}
  - {schema: {type: integer, x-kubernetes-validations: [{rule: self % 2 == 0}]}, good: [2, 4], bad: [3]}
  - {schema: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf, message: may not shrink}]}, good: [1, 2, 3], bad: [a]}
  - {schema: {type: integer, x-kubernetes-validations: [{rule: "oldSelf.hasValue() || self == 1", optionalOldSelf: true}]}, good: [1], bad: [2]}
  - schema: {type: string, maxLength: 20, x-kubernetes-validations: [{rule: "self.startsWith('a')", messageExpression: "'not ' + self", reason: FieldValueForbidden}]}
    good: [a, ab]
    bad: [b]
  - schema:
      type: object
      properties: {min: {type: integer}, max: {type: integer}}
      x-kubernetes-validations: [{rule: self.min <= self.max, fieldPath: .min, message: too large}]
    good: [{min: 1, max: 2}]
    bad: [{min: 3, max: 2}, {min: 1}]
  - {schema: {type: array, maxItems: 5, items: {type: integer}, x-kubernetes-validations: [{rule: "self.isSorted() && self.all(n, n > 0)"}]}, good: [[1, 2]], bad: [[2, 1], [0]]}
  - {schema: {type: string, maxLength: 20, x-kubernetes-validations: [{rule: "quantity(self).isLessThan(quantity('1Gi'))"}]}, good: [1Mi], bad: [2Gi, much]}

# Merged into some part of a schema, where most of them are wrong.
keywords:
  - {id: a}
  - {$schema: a}
  - {$ref: "#/a"}
  - {definitions: {a: {type: string}}}
  - {dependencies: {a: [b]}}
  - {patternProperties: {a: {type: string}}}
  - {additionalItems: true}
  - {additionalProperties: false}
  - {additionalProperties: true}
  - {uniqueItems: true}
  - {type: null}
  - {type: "null"}
  - {type: array}
  - {items: [{type: string}]}
  - {nullable: true}
  - {default: {unknown: 1}}
  - {default: 7}
  - {pattern: "("}
  - {anyOf: [{type: string, description: a, default: a}]}
  - {allOf: [{properties: {absent: {minimum: 1}}}]}
  - {properties: {metadata: {type: object, properties: {labels: {type: object}}}}}
  - {x-kubernetes-preserve-unknown-fields: false}
  - {x-kubernetes-embedded-resource: true}
  - {x-kubernetes-int-or-string: true}
  - {x-kubernetes-list-type: map}
  - {x-kubernetes-list-type: bag}
  - {x-kubernetes-list-map-keys: [absent]}
  - {x-kubernetes-map-type: granular}
  - {x-kubernetes-validations: [{rule: self.absent == 1}]}
  - {x-kubernetes-validations: [{rule: "1 +"}]}
  - {x-kubernetes-validations: [{rule: "7", message: " "}]}
  - {x-kubernetes-validations: [{rule: "true", messageExpression: "7", fieldPath: .absent, reason: Other}]}
  - {x-kubernetes-validations: [{rule: self == oldSelf}]}
