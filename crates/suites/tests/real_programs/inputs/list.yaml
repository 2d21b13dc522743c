apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: fares
    data:
      adult: "12"
  - apiVersion: v1
    kind: Service
    metadata:
      name: fares
    spec:
      ports:
        - port: 80
