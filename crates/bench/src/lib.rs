//! Measures towtank beside any other control plane.
