//! Kubernetes' protobuf encoding, driven by the table of facts.
