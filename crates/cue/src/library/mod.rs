//! The predeclared names and the standard library.

mod call;
mod crypto;
mod encoding;
mod lists;
mod marshal;
mod math;
mod net;
mod paths;
mod predeclared;
mod regexps;
mod strconv;
mod strings;
mod tabwriter;
mod template;
mod time;

pub use call::Builtin;
pub use paths::clean;
pub use predeclared::predeclared;

pub struct Package {
    pub path: &'static str,
    pub functions: &'static [Builtin],
    /// Constants and schemas, in CUE.
    pub declarations: &'static str,
}

const fn package(
    path: &'static str,
    functions: &'static [Builtin],
    declarations: &'static str,
) -> Package {
    Package {
        path,
        functions,
        declarations,
    }
}

pub static PACKAGES: &[Package] = &[
    package("crypto/hmac", crypto::HMAC, crypto::HMAC_NAMES),
    package("crypto/md5", crypto::MD5, "Size: 16, BlockSize: 64"),
    package("crypto/sha1", crypto::SHA1, "Size: 20, BlockSize: 64"),
    package(
        "crypto/sha256",
        crypto::SHA256,
        "Size: 32, Size224: 28, BlockSize: 64",
    ),
    package(
        "crypto/sha512",
        crypto::SHA512,
        "Size: 64, Size224: 28, Size256: 32, Size384: 48, BlockSize: 128",
    ),
    package("encoding/base64", encoding::BASE64, ""),
    package("encoding/csv", encoding::CSV, ""),
    package("encoding/hex", encoding::HEX, ""),
    package("encoding/json", marshal::JSON, ""),
    package("encoding/toml", marshal::TOML, ""),
    package("encoding/yaml", marshal::YAML, ""),
    package("html", template::HTML, ""),
    package("list", lists::LIST, lists::COMPARERS),
    package("math", math::MATH, math::CONSTANTS),
    package("math/bits", math::BITS, ""),
    package("net", net::NET, "IPv4len: 4, IPv6len: 16"),
    package(
        "path",
        paths::PATH,
        r#"Unix: "unix", Windows: "windows", Plan9: "plan9""#,
    ),
    package("regexp", regexps::REGEXP, ""),
    package("strconv", strconv::STRCONV, "IntSize: 64"),
    package("strings", strings::STRINGS, ""),
    package("struct", lists::STRUCT, ""),
    package("text/tabwriter", tabwriter::TABWRITER, ""),
    package("text/template", template::TEMPLATE, ""),
    package("time", time::TIME, time::CONSTANTS),
    package("uuid", crypto::UUID, crypto::UUID_NAMES),
];

/// The packages of CUE's library that are not here.
pub fn is_left_out(path: &str) -> bool {
    matches!(path, "crypto/ed25519" | "encoding/openapi" | "tool") || path.starts_with("tool/")
}

impl Package {
    pub fn name(&self) -> &'static str {
        self.path.rsplit('/').next().unwrap_or(self.path)
    }

    /// The functions that CUE has and this package lacks.
    pub fn left_out(&self) -> impl Iterator<Item = &'static str> {
        let names = match self.path {
            "html" => "Unescape",
            "math" => "Erfinv Erfcinv Jn Yn",
            "strconv" => "QuoteToGraphic QuoteRuneToGraphic IsGraphic",
            _ => "",
        };
        names.split_whitespace()
    }
}
