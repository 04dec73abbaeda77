//! Whether a stored suite was made under the settings as they are now.

use std::collections::BTreeMap;

use hil_model::{Instance, Rejected};
use hil_suite::{StoredSuite, Suite};
use itertools::Itertools;

use crate::settings::{Flags, ModelSettings, Project};

/// Those that a flag of `hil gen` can stand in for.
const OPTIONS: [&str; 6] = ["level", "strategies", "members", "seed", "max_classes", "effort"];

impl ModelSettings {
    /// Those that decide which tests are made, by their keys. Constants, sizes of sets and the range
    /// of integers are part of the model. Times, tolerances and policies apply only as tests run.
    pub(crate) fn bearing_on_tests(&self) -> BTreeMap<String, String> {
        let mut all = BTreeMap::new();
        let mut add = |key: String, items: Vec<String>| {
            all.extend((!items.is_empty()).then(|| (key, items.join(", "))));
        };
        fn texts<T: ToString>(items: impl IntoIterator<Item = T>) -> Vec<String> {
            items.into_iter().map(|item| item.to_string()).collect()
        }
        let options = [
            texts(self.level.map(|level| format!("{level:?}").to_lowercase())),
            texts(self.strategies.iter().flatten()),
            texts(self.members),
            texts(self.seed),
            texts(self.max_classes),
            texts(self.effort),
        ];
        OPTIONS.into_iter().zip(options).for_each(|(key, value)| add(key.into(), value));
        add("hidden".into(), texts(self.hidden.iter().sorted().dedup()));
        add("binding.inject".into(), texts(self.binding.inject.then_some(true)));
        for (name, size) in &self.max_sizes {
            add(format!("max_sizes.{name}"), texts([size]));
        }
        for (name, calls) in &self.scenarios {
            add(format!("scenarios.{name}"), texts(calls));
        }
        for (name, own) in &self.operations {
            let chains = own.strategies.iter().flat_map(|it| it.get_ref());
            add(format!("operations.{name}.strategies"), texts(chains));
            add(format!("operations.{name}.derive"), texts(&own.derive));
            for (purpose, predicate) in &own.purposes {
                add(format!("operations.{name}.purposes.{purpose}"), texts([predicate]));
            }
        }
        all
    }
}

impl Project {
    /// Reads a stored suite, unless the model or the settings now ask for other tests. `origin`
    /// names its file. The instance that is returned also has the symbols that the suite binds.
    pub fn stored_suite(
        &self,
        stored: &StoredSuite,
        origin: &str,
        instance: &Instance,
    ) -> Result<(Instance, Suite), Rejected> {
        let mut options = stored.options();
        let instance = self.guide(instance, &mut options, &Flags::default())?;
        if self.options(stored.options()) == stored.options() {
            // The suite has what these ask for, whether a flag or a setting gave it that.
            let now = options.guidance.settings.get_or_insert_default();
            for key in OPTIONS {
                now.remove(key);
                now.extend(stored.setting(key).map(|then| (key.to_owned(), then.to_owned())));
            }
        }
        Ok(hil_generate::load_current(stored, origin, &instance, &options.guidance)?)
    }
}
