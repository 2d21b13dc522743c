//! ConfigMaps.

use super::Rules;

pub(super) struct ConfigMaps;

impl Rules for ConfigMaps {}
