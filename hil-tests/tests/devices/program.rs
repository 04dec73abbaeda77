//! A program of the user's.

use hil_tests::command::{Finished, Folder};
use hil_tests::peers::{Library, ModbusServer};

use crate::{PROGRAM_FAULTS, bench, example};

fn with_edit((old, new): (&str, &str)) -> Folder {
    let folder = bench(&example("program.toml"));
    folder.write("tank.py", &example("tank.py"));
    folder.edit("tank.py", old, new);
    folder
}

fn run(folder: &Folder) -> Finished {
    folder.hil("run tank.mch --mapping device.toml --allow-invalid")
}

#[test]
fn a_correct_tank_passes_and_each_faulty_one_fails() {
    let chatty = "print('pump', request, file=sys.stderr, flush=True)\n    print(json.dumps({'id': 0}))\n    print(json";
    run(&with_edit(("print(json", chatty))).exits(0);
    for fault in PROGRAM_FAULTS {
        run(&with_edit(fault)).exits(1).says("FAILED");
    }
}

#[test]
fn a_program_that_fails_is_the_rigs_fault() {
    let run = |folder: &Folder| {
        folder.hil("run tank.mch --mapping device.toml --level quick --operation is_low")
    };
    run(&with_edit(("level < 10", "1 / 0"))).exits(3).says("ZeroDivisionError");
    let reports = "answer[\"results\"] = {\"low\": level < 10}";
    run(&with_edit((reports, "answer['error'] = 'no relay'"))).exits(3).says("no relay");
    run(&bench("format = 1\nprotocol = 'program'\ncommand = ['./absent']"))
        .exits(3)
        .says("cannot start");
}

#[test]
fn one_mapping_mixes_two_kinds() {
    let relay = "import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if 'call' in request: print(request['call'], request['arguments'], file=open('relay.log', 'a'))
    print(json.dumps({'id': request['id']}), flush=True)";
    let folder = bench(
        &(example("modbus.toml")
            + "[connections.relay]\nprotocol = 'program'\ncommand = ['python3', 'relay.py']"),
    );
    folder.write("relay.py", relay);
    folder.edit("device.toml", "is_low = []", "is_low = [{ via = 'relay', call = 'lamp', arguments = { ms = '2 * 5' } }, { wait_ms = 1 }]");
    let server = ModbusServer::start(Library::Libmodbus, None, "none");
    crate::run_tank(&folder, &server.address()).exits(0);
    assert!(folder.read("relay.log").starts_with("lamp {'ms': 10}\n"));
}
