apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: beacon
spec:
  selector:
    matchLabels: {app: beacon}
  template:
    metadata:
      labels: {app: beacon}
    spec:
      containers:
        - {name: main, image: "beacon:1"}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ledger
spec:
  replicas: 3
  serviceName: ledger
  selector:
    matchLabels: {app: ledger}
  template:
    metadata:
      labels: {app: ledger}
    spec:
      containers:
        - {name: main, image: "ledger:1"}
