# Only `web` is a good one to add load to.
apiVersion: apps/v1
kind: DeploymentList
items:
  - metadata: {name: web, namespace: shop, uid: web}
    spec:
      selector: {matchLabels: {app: web}}
      template: {metadata: {labels: {app: web}}, spec: {containers: [{name: a, image: a, resources: {limits: {cpu: 1}}}]}}
  - metadata: {name: cache, namespace: shop, uid: cache}
    spec:
      replicas: 0
      selector: {matchLabels: {app: cache}}
      template:
        metadata: {labels: {app: cache}}
        spec: {containers: [{name: a, image: a, resources: {requests: {cpu: 2}}}], volumes: [{name: a, emptyDir: {}}]}
