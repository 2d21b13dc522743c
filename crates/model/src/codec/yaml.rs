//! YAML 1.1, as kubectl and the API server read it.
