//! Enums that are spelled the same in Rust, JSON, storage and on the command line.

/// Defines an enum with `as_str`, `Display`, `FromStr` and serde, all from one list of words.
#[macro_export]
#[doc(hidden)]
macro_rules! words {
    ($(#[$doc:meta])* pub enum $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            #[doc(hidden)]
            pub const WORDS: &[&str] = &[$($word),+];

            /// The word for it in JSON and on the command line.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(word: &str) -> Result<Self, $crate::Error> {
                match word {
                    $($word => Ok(Self::$variant),)+
                    _ => Err($crate::Error::new(
                        $crate::ErrorCode::InvalidInput,
                        format!("expected one of {}, found {word:?}", Self::WORDS.join(", ")),
                    )),
                }
            }
        }
    };
}
