//! A cluster's version, such as `v1.31.2-gke.100`.

use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KubeVersion {
    /// As it was given.
    pub text: String,
    /// At least two.
    pub numbers: Vec<u64>,
}

impl KubeVersion {
    /// Without the `v` and without what a vendor appended: `1.31.2`.
    pub fn numbers_only(&self) -> String {
        self.numbers
            .iter()
            .map(u64::to_string)
            .collect::<Vec<_>>()
            .join(".")
    }

    /// As kapp-controller reports it: exactly three numbers.
    pub fn cut(&self) -> Self {
        let numbers = (0..3)
            .map(|place| self.numbers.get(place).copied().unwrap_or(0))
            .collect();
        let cut = Self {
            text: String::new(),
            numbers,
        };
        Self {
            text: cut.numbers_only(),
            ..cut
        }
    }
}

impl FromStr for KubeVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bare = text.strip_prefix('v').unwrap_or(text);
        let digits = bare
            .split(|c: char| c != '.' && !c.is_ascii_digit())
            .next()
            .unwrap_or_default();
        let numbers: Vec<u64> = digits
            .split('.')
            .map_while(|part| part.parse().ok())
            .collect();
        if numbers.len() < 2 {
            return Err(format!(
                "`{text}` is not a Kubernetes version such as 1.34.0"
            ));
        }
        Ok(Self {
            text: text.to_owned(),
            numbers,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vendors_suffix_is_cut() {
        assert_eq!(
            "v1.31.2-gke.1".parse::<KubeVersion>().unwrap().cut().text,
            "1.31.2"
        );
        assert_eq!("1.31+".parse::<KubeVersion>().unwrap().cut().text, "1.31.0");
        assert!("1".parse::<KubeVersion>().is_err());
    }
}
