//! How many nodes an overlay must match.

use base::{Result, bail};
use starlark::{Args, Thread, Value};

use crate::data::Item;

#[derive(Clone, Default)]
pub struct Expectation {
    pub expects: Option<Value>,
    pub missing_ok: Option<Value>,
    pub when: Option<Value>,
}

impl Expectation {
    pub fn or(self, defaults: &Self) -> Self {
        let Self {
            expects,
            missing_ok,
            when,
        } = defaults.clone();
        Self {
            expects: self.expects.or(expects),
            missing_ok: self.missing_ok.or(missing_ok),
            when: self.when.or(when),
        }
    }

    pub fn for_children_of(&self, item: &Item) -> Result<Self> {
        let Some(annotation) = item.annotation("overlay/match-child-defaults") else {
            return Ok(self.clone());
        };
        let [expects, missing_ok, when] = annotation.options(["expects", "missing_ok", "when"])?;
        Ok(Self {
            expects,
            missing_ok,
            when,
        }
        .or(self))
    }

    /// What was wanted, if `count` is not that.
    pub fn unmet(&self, thread: &Thread, count: usize) -> Result<Option<String>> {
        let wanted = match (&self.expects, &self.missing_ok, &self.when) {
            (None, Some(missing_ok), None) if missing_ok.as_bool()? => {
                return Ok((count > 1).then(|| "0 or 1".into()));
            }
            (None, _, None) => &Value::Int(1),
            (Some(wanted), None, None) | (None, None, Some(wanted)) => wanted,
            _ => bail!(
                "only one of `expects`, `missing_ok` and `when` may be given, counting those of @overlay/match-child-defaults"
            ),
        };
        if wanted.is_callable() {
            let is_met = thread.call(wanted, Args::of([count.into()]))?.as_bool()?;
            return Ok((!is_met).then(|| "as the function wants".into()));
        }
        let choices = if let Value::List(choices) = wanted {
            choices.read().clone()
        } else {
            vec![wanted.clone()]
        };
        let mut described = Vec::new();
        for choice in choices {
            let (is_met, description) = if let Value::Int(exactly) = choice {
                (exactly == count as i64, exactly.to_string())
            } else {
                let least = choice
                    .as_text()
                    .ok()
                    .and_then(|text| text.strip_suffix('+')?.parse::<i64>().ok());
                let least =
                    least.ok_or("a count must be an int, a string such as \"1+\", a list of those, or a function")?;
                (least <= count as i64, format!("at least {least}"))
            };
            if is_met {
                return Ok(None);
            }
            described.push(description);
        }
        Ok(Some(described.join(" or ")))
    }
}
