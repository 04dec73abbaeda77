//! Lets machines share a firmware table: `firmware."door, tank" = { image = "{model}.elf" }`.

use std::collections::BTreeMap;

use serde::de::{Deserialize, Deserializer, Error};

use crate::settings::FirmwareSettings;

const PLACEHOLDER: &str = "{model}";

/// Gives each machine that a key names a table of its own.
pub fn by_machine<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<String, FirmwareSettings>, D::Error> {
    let mut by_machine = BTreeMap::new();
    for (key, shared) in BTreeMap::<String, FirmwareSettings>::deserialize(deserializer)? {
        for machine in key.split(',').map(str::trim) {
            if machine.is_empty() || machine.contains(char::is_whitespace) {
                let problem = format!("{key:?} is not machines' names with commas between them");
                return Err(Error::custom(problem));
            }
            if by_machine.insert(machine.to_owned(), filled_in(&shared, machine)).is_some() {
                return Err(Error::custom(format!("firmware for {machine:?} is given twice")));
            }
        }
    }
    Ok(by_machine)
}

fn filled_in(shared: &FirmwareSettings, machine: &str) -> FirmwareSettings {
    let mut own = shared.clone();
    own.image = shared.image.to_string_lossy().replace(PLACEHOLDER, machine).into();
    for word in own.build.iter_mut().flatten().chain(&mut own.args) {
        *word = word.replace(PLACEHOLDER, machine);
    }
    own
}

#[cfg(test)]
mod tests {
    use crate::TargetSettings;

    fn read(table: &str) -> Result<TargetSettings, String> {
        toml::from_str(table).map_err(|error| error.message().to_owned())
    }

    #[test]
    fn a_shared_table_means_one_for_each_machine() {
        let table = |key, name| {
            format!(
                "firmware.'{key}' = {{ image = '{name}.elf', build = ['make', '{name}'], args = ['-{name}'] }}\n"
            )
        };
        let apart = read(&(table("a", "a") + &table("b", "b"))).unwrap();
        assert_eq!(read(&table("a, b", "{model}")), Ok(apart));
    }

    #[test]
    fn slips_in_the_names_are_errors() {
        let twice = "firmware.'a,b'.image = 'x'\nfirmware.b.image = 'y'";
        assert!(read(twice).unwrap_err().contains("\"b\" is given twice"));
        assert!(read("firmware.'a b'.image = 'x'").unwrap_err().contains("commas"));
        assert!(read("firmware.'a,'.image = 'x'").unwrap_err().contains("commas"));
    }
}
