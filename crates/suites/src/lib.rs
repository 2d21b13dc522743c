//! Tests that drive towtank with real programs.
