//! The mappings that the design promises to read as they are written.

use hil_tests::boards::repository;
use hil_tests::peers::{Library, ModbusServer};

use crate::shell::{Shell, Tank};
use crate::{bench, run_tank};

#[test]
#[ignore = "needs ../shared"]
fn the_designs_two_mappings_work_as_written() {
    let design = std::fs::read_to_string(repository().join("../shared/DESIGN.md")).unwrap();
    let mut mappings = design.split("```toml\n").skip(1).map(|it| it.split("```").next().unwrap());

    let folder = bench(mappings.next().unwrap());
    folder.edit("tank.mch", ";\n\n    low <-- is_low = low := bool(level < 10)", "");
    run_tank(&folder, &Shell::tank(Tank::RIGHT).address).exits(0);

    folder.write("device.toml", mappings.next().unwrap());
    let model =
        folder.read("tank.mch").replace("VARIABLES", "SETS MODE = {manual, auto} VARIABLES");
    folder
        .write("tank.mch", &(model.split(";\n\n    /* Gives").next().unwrap().to_owned() + " END"));
    for (fault, status) in [("none", 0), ("overfills", 1)] {
        run_tank(&folder, &ModbusServer::start(Library::Libmodbus, None, fault).address())
            .exits(status);
    }
}
