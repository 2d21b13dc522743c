apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: vessels.ferry.example
spec:
  group: ferry.example
  scope: Namespaced
  names: {kind: Vessel, plural: vessels, singular: vessel, shortNames: [vsl]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                seats: {type: integer, description: How many passengers it may carry.}
            status:
              type: object
              properties:
                harbour: {type: string}
