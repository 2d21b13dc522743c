apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: page-operator
webhooks:
  - name: mutate.pages.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {namespace: default, name: page-operator, path: /mutate-example-com-v1-page}
    rules:
      - {apiGroups: [example.com], apiVersions: [v1], resources: [pages], operations: [CREATE, UPDATE]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: page-operator
webhooks:
  - name: validate.pages.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {namespace: default, name: page-operator, path: /validate-example-com-v1-page}
    rules:
      - {apiGroups: [example.com], apiVersions: [v1], resources: [pages], operations: [CREATE, UPDATE]}
