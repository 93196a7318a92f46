mod binding;

pub use self::binding::*;
