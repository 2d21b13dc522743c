# A property of a CRD's schema, and what kube-apiserver publishes for it. Without `v3`, that version has it as given.
- given: {type: integer, minimum: 0, default: 1, description: How many.}
  v2: {type: integer, minimum: 0, description: How many.}
- given: {type: object, required: [size, note], properties: {size: {type: integer}, note: {type: string, nullable: true}}}
  v2: {type: object, required: [size], properties: {size: {type: integer}, note: {}}}
- given: {type: object, additionalProperties: {type: string, nullable: true}}
  v2: {type: object, additionalProperties: {}}
- given: {type: object, properties: {a: {type: string}}, oneOf: [{required: [a]}]}
  v2: {type: object, properties: {a: {type: string}}}
- given: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: string}}}
  v2: {x-kubernetes-preserve-unknown-fields: true}
- given: {type: array, x-kubernetes-preserve-unknown-fields: true, items: {type: string}}
  v2: {x-kubernetes-preserve-unknown-fields: true}
- given: {x-kubernetes-int-or-string: true}
  v3: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
  v2: {x-kubernetes-int-or-string: true}
- given: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
  v3:
    type: object
    required: [kind, apiVersion]
    properties:
      apiVersion: {type: string}
      kind: {type: string}
      metadata: {allOf: [{$ref: "#/components/schemas/io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"}]}
    x-kubernetes-embedded-resource: true
    x-kubernetes-preserve-unknown-fields: true
  v2: {x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
