//! `.Release`.

use gotemplate::{Field, Map, Object, Value};
use stage::World;

use crate::Install;
use crate::dialect::Dialect;

struct Timestamp {
    seconds: i64,
    nanos: i64,
}

pub fn release_object(install: &Install, dialect: &Dialect, world: &dyn World) -> Map {
    let is_upgrade = install.revision != 1 || install.is_upgrade;
    let release = Map::from_iter([
        ("Name", install.name.as_str().into()),
        ("Namespace", install.namespace.as_str().into()),
        ("IsInstall", (!is_upgrade).into()),
        ("IsUpgrade", is_upgrade.into()),
        ("Revision", Value::int(install.revision)),
        ("Service", "Helm".into()),
    ]);
    if dialect.tiller_version.is_some() {
        let now = world.now();
        release.insert("Service", "Tiller");
        release.insert(
            "Time",
            Value::object(Timestamp {
                seconds: now.unix(go::duration::SECOND),
                nanos: now.civil().subsec_nanosecond().into(),
            }),
        );
    }
    release
}

impl Object for Timestamp {
    fn type_name(&self) -> &'static str {
        "*timestamp.Timestamp"
    }

    fn fields(&self) -> Vec<Field> {
        vec![
            Field::new("Seconds", Value::int64(self.seconds)),
            Field::new("Nanos", Value::int(self.nanos)),
        ]
    }

    fn printed(&self) -> Option<String> {
        Some(format!("seconds:{} nanos:{} ", self.seconds, self.nanos))
    }
}
