# Half an hour in a small shop's cluster. Play it with:
#
#   towtank run examples/shop/scenario.yaml
duration: 30m
load: [shop.yaml]

nodeGroups:
  - name: general
    size: 3
    allocatable: {cpu: 4, memory: 16Gi}

steps:
  # A new version rolls out, a quarter of the Pods at a time.
  - at: 5m
    patch: deployment/web
    with: {spec: {template: {spec: {containers: [{name: web, image: "shop/web:2"}]}}}}

  # A sale begins. The Nodes have no room for the last two Pods, which wait...
  - {at: 10m, scale: deployment/web, replicas: 20}

  # ...until the workers are gone.
  - {at: 14m, delete: deployment/worker}

  # This Pod asks for more memory than any Node has. The report says so.
  - {at: 20m, apply: analytics.yaml}
