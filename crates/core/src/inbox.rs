//! What each member hears of.
