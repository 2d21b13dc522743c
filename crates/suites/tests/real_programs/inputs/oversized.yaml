apiVersion: v1
kind: Pod
metadata:
  name: oversized
spec:
  containers:
    - name: solver
      image: ferry.example/solver:1.0
      resources:
        requests: {cpu: 100m, memory: 64Ti}
