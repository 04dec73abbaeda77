//! Steps 5 and 6 of the method: the test machines, in which each class is an operation.
//!
//! Animating one gives members of the classes. They declare all that they use.

mod context;

use std::collections::BTreeSet;
use std::fmt::Write;

use hil_model::{Comparison, Constant, Expr, Instance, Model, Printer, SymbolId};
use hil_suite::{Class, Kind, Suite};
use itertools::Itertools;

use self::context::{Clauses, Context};
use crate::partition::Relevance;

/// Typing clauses share a line up to this many characters.
const LINE_WIDTH: usize = 90;
/// What the operations of one machine may spend on repeating the invariant. `hil` reads up to 8 MiB.
const MAX_BYTES: usize = 4 << 20;

/// The name and text of the machine of the valid classes, or of all the others.
pub fn test_machine(instance: &Instance, suite: &Suite, is_valid: bool) -> (String, String) {
    let model = &*instance.model;
    let which = if is_valid { "valid" } else { "invalid" };
    let name = format!("{}_{which}", identifier(&model.name));
    let mut names = Names::new(model);
    model.constants.iter().chain(&model.variables).for_each(|&symbol| names.declare(model, symbol));

    let classes = suite.classes.iter().filter(|class| (class.kind == Kind::Valid) == is_valid);
    let invariant = Clauses::new(model, &names.printer);
    let room = MAX_BYTES / classes.clone().count().max(1);
    let mut operations = Vec::new();
    for (index, classes) in &classes.chunk_by(|class| class.operation) {
        let operation = &model.operations[index];
        let relevant = Relevance::of(instance, index).variables;
        operation.parameters.iter().for_each(|&parameter| names.declare(model, parameter));
        operations.extend(classes.map(|class| {
            let context = invariant.context(model, class, &relevant, room);
            test_operation(model, &names.printer, &context, class)
        }));
        operation.parameters.iter().for_each(|&parameter| names.release(parameter));
    }

    let printer = &names.printer;
    let mut text = format!(
        "/* The {which} classes of {}, one operation each. Written by `hil gen`: do not edit. */\nMACHINE {}\n",
        identifier(&model.name),
        printer.spelled(&name)
    );
    let bounds = [
        format!("SET_PREF_MININT == {}", model.bounds.min_int),
        format!("SET_PREF_MAXINT == {}", model.bounds.max_int),
    ];
    let sets = model.sets.iter().map(|set| {
        let elements = set.elements.iter().map(|element| printer.spelled(element)).join(", ");
        format!("{} = {{{elements}}}", printer.spelled(&set.name))
    });
    let properties = model.constants.iter().zip(&instance.constants).map(|(&symbol, constant)| {
        let value = match constant {
            Constant::Value(value) => Expr::literal(value.clone(), model.span),
            Constant::Formula(formula) => formula.clone(),
        };
        format!(
            "{} & {}",
            printer.expr(&typing(model, symbol)),
            printer.expr(&Expr::symbol(symbol, model.span).compare(Comparison::Equal, &value))
        )
    });
    for (clause, items, separator) in [
        ("DEFINITIONS", bounds.into(), ";\n"),
        ("SETS", sets.collect_vec(), ";\n"),
        (
            "ABSTRACT_CONSTANTS",
            model.constants.iter().map(|&it| declared(printer, it)).collect(),
            ",\n",
        ),
        ("PROPERTIES", properties.collect(), " &\n"),
        ("OPERATIONS", operations, ";\n\n"),
    ] {
        if !items.is_empty() {
            let _ = writeln!(
                text,
                "{clause}\n{}",
                items.iter().map(|item| format!("    {item}")).join(separator)
            );
        }
    }
    (name, text + "END\n")
}

fn test_operation(model: &Model, printer: &Printer, context: &Context, class: &Class) -> String {
    let parameters = &model.operations[class.operation].parameters;
    let inputs = [&parameters[..], &context.variables].concat();
    let conjunct = |clause: &Expr| printer.conjunct(clause);
    let types = parameters.iter().map(|&symbol| conjunct(&typing(model, symbol)));
    let title = if context.is_whole { "invariant" } else { "invariant: its nearest clauses" };
    let sections = [
        ("types", wrapped(types.chain(context.types.iter().map(|&it| it.to_owned())), " &")),
        (title, context.clauses.iter().map(|&it| it.to_owned()).collect()),
        ("class", class.conditions.iter().map(conjunct).collect()),
    ];
    let section = |(title, lines): &(&str, Vec<String>)| {
        format!("        /* {title} */\n        {}", lines.join(" &\n        "))
    };
    let precondition =
        sections.iter().filter(|(_, lines)| !lines.is_empty()).map(section).join(" &\n");
    let parameters =
        wrapped(inputs.iter().map(|&symbol| declared(printer, symbol)), ",").join(",\n        ");
    let parameters =
        if inputs.is_empty() { String::new() } else { format!("(\n        {parameters})") };
    let body = if precondition.is_empty() {
        "skip".to_owned()
    } else {
        format!("PRE\n{precondition}\n    THEN skip END")
    };
    format!(
        "/* {}, {} */\n    {}{parameters} =\n    {body}",
        class.kind.name(),
        class.status.name(),
        printer.spelled(&identifier(&class.id))
    )
}

fn declared(printer: &Printer, symbol: SymbolId) -> String {
    printer.spelled(printer.name(symbol)).into_owned()
}

fn typing(model: &Model, symbol: SymbolId) -> Expr {
    Expr::symbol(symbol, model.span)
        .compare(Comparison::Member, &model[symbol].ty.carrier(model.span))
}

/// Joins items into lines, with `separator` between the items of a line.
fn wrapped(items: impl Iterator<Item = String>, separator: &str) -> Vec<String> {
    let fits = |line: String, item: String| match line.len() + item.len() < LINE_WIDTH {
        true => Ok(format!("{line}{separator} {item}")),
        false => Err((line, item)),
    };
    items.coalesce(fits).collect()
}

fn identifier(name: &str) -> String {
    let start = if name.starts_with(char::is_alphabetic) { "" } else { "m" };
    start.to_owned() + &name.replace(|character: char| !character.is_alphanumeric(), "_")
}

/// Names without dots that clash with nothing else in the machine.
struct Names<'a> {
    printer: Printer<'a>,
    taken: BTreeSet<String>,
}

impl<'a> Names<'a> {
    fn new(model: &'a Model) -> Self {
        let taken = model.sets.iter().flat_map(|set| set.elements.iter().chain([&set.name]));
        Names {
            printer: model.printer().for_prob(),
            taken: taken.map(ToString::to_string).collect(),
        }
    }

    fn declare(&mut self, model: &Model, symbol: SymbolId) {
        let mut name = identifier(&model[symbol].name);
        while !self.taken.insert(name.clone()) {
            name.push('_');
        }
        self.printer.rename(symbol, name);
    }

    /// Lets another symbol have its name.
    fn release(&mut self, symbol: SymbolId) {
        self.taken.remove(self.printer.name(symbol));
    }
}
