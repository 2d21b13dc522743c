//! The Kubernetes API's request pipeline for towtank.
