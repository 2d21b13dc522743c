apiVersion: ferry.example/v1
kind: Vessel
metadata:
  name: gannet
  labels: {route: island}
spec:
  seats: 240
---
apiVersion: ferry.example/v1
kind: Vessel
metadata:
  name: puffin
spec:
  seats: 80
