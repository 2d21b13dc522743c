schema:
  type: object
  required: [count]
  properties:
    count: {type: integer}
    ratio: {type: number}
    name: {type: string, maxLength: 20}
    free: {type: string}
    mode: {type: string, enum: [fast, careful]}
    absent: {type: string, maxLength: 8}
    nothing: {type: string, nullable: true}
    port: {x-kubernetes-int-or-string: true}
    secret: {type: string, format: byte, maxLength: 40}
    timeout: {type: string, format: duration}
    since: {type: string, format: date-time}
    day: {type: string, format: date}
    x-y: {type: integer}
    namespace: {type: string, maxLength: 10}
    numbers: {type: array, maxItems: 10, items: {type: integer}}
    words: {type: array, maxItems: 5, items: {type: string, maxLength: 12}}
    tags: {type: array, maxItems: 4, x-kubernetes-list-type: set, items: {type: string, maxLength: 6}}
    labels: {type: object, maxProperties: 6, additionalProperties: {type: string, maxLength: 16}}
    loose: {type: object, x-kubernetes-preserve-unknown-fields: true}
    ports:
      type: array
      maxItems: 8
      x-kubernetes-list-type: map
      x-kubernetes-list-map-keys: [name]
      items:
        type: object
        required: [name]
        properties: {name: {type: string, maxLength: 15}, number: {type: integer}}
    unbounded: {type: array, items: {type: object, required: [id], properties: {id: {type: integer}}}}
object:
  count: 3
  ratio: 2
  name: héllo wörld
  free: a,b,,c
  mode: fast
  nothing: null
  port: 80%
  secret: aGk=
  timeout: 1h30m
  since: "2026-03-08T06:30:15.250Z"
  day: "2026-02-28"
  x-y: 7
  namespace: shop
  numbers: [3, 1, 2]
  words: [a, bb, ccc]
  tags: [red, blue]
  labels: {app: web, tier: front}
  loose: {a: 1}
  ports: [{name: http, number: 80}, {name: metrics}]
  unbounded: [{id: 1}]
