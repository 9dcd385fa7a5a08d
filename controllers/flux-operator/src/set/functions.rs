//! The functions of a ResourceSet's templates: those of slim-sprig that read neither the clock nor the environment,
//! and the operator's own.

use std::sync::LazyLock;

use gotemplate::{Library, Text};

/// The length of a label's value.
const MAX_SLUG: usize = 63;
const ONLY_IN_SPRIG: [&str; 7] = [
    "abbrev abbrevboth camelcase initials kebabcase nospace shuffle snakecase swapcase untitle wrap wrapWith",
    "add1f addf divf mulf subf semver semverCompare",
    "deepCopy mustDeepCopy merge mustMerge mergeOverwrite mustMergeOverwrite",
    "bcrypt htpasswd derivePassword encryptAES decryptAES sha512sum genPrivateKey buildCustomCert",
    "genCA genCAWithKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey",
    "now date dateInZone date_in_zone dateModify date_modify htmlDate htmlDateInZone",
    "randAlpha randAlphaNum randAscii randBytes randNumeric uuidv4",
];

pub fn library() -> &'static Library {
    static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
        let mut library = Library::standard();
        gotemplate::sprig::register(&mut library);
        for names in ONLY_IN_SPRIG {
            library.remove(names);
        }
        library.add("inputs", sets::parameters);
        library.add("toYaml mustToYaml", sets::to_yaml);
        library.add("slugify", |text: Text| {
            sets::slug(&text.lossy(), MAX_SLUG, true)
        });
        library
    });
    &LIBRARY
}
