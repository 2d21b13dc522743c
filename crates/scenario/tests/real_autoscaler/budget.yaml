apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: near-a}
spec: {minAvailable: 2, selector: {matchLabels: {app: near-a}}}
