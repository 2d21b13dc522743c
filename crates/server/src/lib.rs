//! The live driver of towtank: HTTPS, credentials and the wall clock.
