//! Who follows an issue.
