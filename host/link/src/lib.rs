//! Links to targets.
