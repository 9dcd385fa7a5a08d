//! The flags that set single values, in Helm's manner and in ytt's.

use clap::Args;
use engine::ValueFlag;

#[derive(Args, Clone)]
pub struct ValueFlags {
    /// Set values in Helm's syntax: a.b=1,c[0]=x,d={y,z}
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Values")]
    set: Vec<String>,
    /// Like --set, but every value is a string
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Values")]
    set_string: Vec<String>,
    /// Like --set, but every value is JSON. A JSON object by itself is merged like a values file
    #[arg(long, value_name = "KEY=JSON", help_heading = "Values")]
    set_json: Vec<String>,
    /// Like --set, but every value is the text of a file
    #[arg(long, value_name = "KEY=FILE", help_heading = "Values")]
    set_file: Vec<String>,
    /// Set one string value exactly as given, without splitting or escaping
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Values")]
    set_literal: Vec<String>,

    /// Set a string data value of the first ytt stage, as in a.b=text
    #[arg(short = 'v', long, value_name = "KEY=VALUE", help_heading = "ytt")]
    data_value: Vec<String>,
    /// Like --data-value, but the value is YAML
    #[arg(long, value_name = "KEY=YAML", help_heading = "ytt")]
    data_value_yaml: Vec<String>,
    /// Like --data-value, but the value is the text of a file
    #[arg(long, value_name = "KEY=FILE", help_heading = "ytt")]
    data_value_file: Vec<String>,
    /// Read data values from plain YAML: a file, a folder or `-` for stdin
    #[arg(long, value_name = "PATH", help_heading = "ytt")]
    data_values_file: Vec<String>,
    /// Read string data values from the environment, where PREFIX_a__b=text sets a.b
    #[arg(long, value_name = "PREFIX", help_heading = "ytt")]
    data_values_env: Vec<String>,
    /// Like --data-values-env, but the values are YAML
    #[arg(long, value_name = "PREFIX", help_heading = "ytt")]
    data_values_env_yaml: Vec<String>,
}

impl ValueFlags {
    /// The one that wins comes last.
    pub fn in_order(self) -> Vec<(ValueFlag, String)> {
        let mut lists = [
            (ValueFlag::Set, self.set),
            (ValueFlag::SetString, self.set_string),
            (ValueFlag::SetJson, self.set_json),
            (ValueFlag::SetFile, self.set_file),
            (ValueFlag::SetLiteral, self.set_literal),
            (ValueFlag::DataValue, self.data_value),
            (ValueFlag::DataValueYaml, self.data_value_yaml),
            (ValueFlag::DataValueFile, self.data_value_file),
            (ValueFlag::DataValuesFile, self.data_values_file),
            (ValueFlag::DataValuesEnv, self.data_values_env),
            (ValueFlag::DataValuesEnvYaml, self.data_values_env_yaml),
        ];
        lists.sort_by_key(|(flag, _)| *flag);
        let each =
            |(flag, list): (ValueFlag, Vec<String>)| list.into_iter().map(move |text| (flag, text));
        lists.into_iter().flat_map(each).collect()
    }
}
