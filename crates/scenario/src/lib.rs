//! Imports files, plays scenarios in virtual time and reports on them for towtank.
