//! How the reference tools' YAML libraries differ in typing scalars and in writing.

#[derive(Debug)]
pub struct Preset {
    /// Whether `yes`, `no`, `on`, `off`, `y` and `n` read as booleans. Every preset quotes them.
    pub(crate) old_booleans: bool,
    /// The column after which a scalar is folded at its next space.
    pub(crate) fold_after: usize,
    /// Whether a list's dashes stand further in than its key.
    pub(crate) indent_lists: bool,
    /// Whether a block scalar may hold a tab, which is otherwise escaped.
    pub(crate) tabs_in_blocks: bool,
    /// Whether, after a digit, a letter sorts before other characters.
    pub(crate) letters_end_numbers: bool,
    /// Whether `t`, `f` and all that resembles a time or a hexadecimal number are quoted too.
    pub(crate) quotes_warily: bool,
}

impl Preset {
    /// go-yaml v2, through which Kubernetes and Helm read everything, and `toYaml` writes.
    pub const KUBERNETES: Self = Self {
        old_booleans: true,
        fold_after: 80,
        indent_lists: false,
        tabs_in_blocks: false,
        letters_end_numbers: false,
        quotes_warily: false,
    };

    /// ytt's copy of go-yaml v2, which folds nothing.
    pub const YTT: Self = Self {
        fold_after: usize::MAX,
        ..Self::KUBERNETES
    };

    /// go-yaml v3 as kustomize sets it up.
    pub const KYAML: Self = Self {
        indent_lists: false,
        ..Self::GO_V3
    };

    /// go-yaml v3 with an indent of two, as in Helm's `toYamlPretty`.
    pub const GO_V3: Self = Self {
        old_booleans: false,
        fold_after: usize::MAX,
        indent_lists: true,
        tabs_in_blocks: true,
        letters_end_numbers: true,
        quotes_warily: false,
    };

    pub const CUE: Self = Self {
        quotes_warily: true,
        ..Self::GO_V3
    };
}
