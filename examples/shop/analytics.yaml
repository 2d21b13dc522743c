apiVersion: v1
kind: Pod
metadata:
  name: analytics
spec:
  containers:
    - name: analytics
      image: shop/analytics:1
      resources:
        requests: {cpu: 500m, memory: 24Gi}
