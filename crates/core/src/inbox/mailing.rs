//! Mails what has stayed unread.

use std::time::Duration;

/// Time to see it in the app first, and for a burst to become one message.
pub(super) const DELAY: Duration = Duration::from_secs(5 * 60);
