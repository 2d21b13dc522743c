//! A Kubernetes control plane in one binary, for tests and what-if questions.
