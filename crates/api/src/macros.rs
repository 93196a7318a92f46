/// An enum that is spelled in `snake_case` on the wire, in flags and in the database.
macro_rules! keyword {
    ($(#[$meta:meta])* pub enum $name:ident { $($body:tt)* }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray, strum::VariantNames)]
        #[cfg_attr(feature = "sql", derive(diesel::expression::AsExpression, diesel::deserialize::FromSqlRow))]
        #[cfg_attr(feature = "sql", diesel(sql_type = diesel::sql_types::Text))]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case", ascii_case_insensitive)]
        $(#[$meta])*
        pub enum $name { $($body)* }

        impl $name {
            pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
            pub const NAMES: &[&str] = <Self as strum::VariantNames>::VARIANTS;

            pub fn as_str(self) -> &'static str {
                self.into()
            }
        }

        column!($name as Text, write str = |keyword| keyword.as_str(), read String = |text| text.parse()?);
    };
}

/// Lets a type be a database column, on any backend that can store what it is written as.
macro_rules! column {
    ($name:ident as $sql:ident,
     write $borrowed:ty = |$value:ident| $write:expr,
     read $owned:ty = |$stored:ident| $read:expr) => {
        #[cfg(feature = "sql")]
        const _: () = {
            use diesel::backend::Backend;
            use diesel::deserialize::{self, FromSql};
            use diesel::serialize::{self, Output, ToSql};
            use diesel::sql_types::$sql;

            impl<DB: Backend> ToSql<$sql, DB> for $name
            where
                $borrowed: ToSql<$sql, DB>,
            {
                fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, DB>) -> serialize::Result {
                    let $value = self;
                    <$borrowed>::to_sql($write, out)
                }
            }

            impl<DB: Backend> FromSql<$sql, DB> for $name
            where
                $owned: FromSql<$sql, DB>,
            {
                fn from_sql(raw: DB::RawValue<'_>) -> deserialize::Result<Self> {
                    let $stored = <$owned>::from_sql(raw)?;
                    Ok($read)
                }
            }
        };
    };
}
