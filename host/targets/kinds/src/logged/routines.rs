//! Tells a call from its actions: a mapping, read backwards.

use hil_model::{Domain, Value};
use itertools::Itertools;

use super::traffic::Sent;
use crate::mapping::{Act, Address, Conversion, Formula, Mapping, Raw, Routine};

/// A formula of one argument is undone by trying so many values. With more, the argument is not known.
const MAX_TRIED: u64 = 4_096;

/// Follows one routine through the actions in a log.
pub struct Recogniser<'a> {
    /// The index of its operation. `None` is the reset.
    pub operation: Option<usize>,
    pub routine: &'a Routine,
    actions: Vec<(Address, &'a Conversion, Vec<Slot>)>,
    /// How many of them have been seen, where the first was, and what they have given.
    done: usize,
    pub start: u64,
    pub arguments: Vec<Option<Value>>,
}

/// What one value of an action says.
enum Slot {
    Constant(Raw),
    /// It is the argument with this index.
    Argument(usize, Domain),
    /// It is a function of that argument, with this graph.
    Function(usize, Vec<(Raw, Value)>),
    Nothing,
}

impl<'a> Recogniser<'a> {
    /// Only the actions on `connections` are looked for. `None` if there are none.
    pub fn new(
        mapping: &Mapping,
        operation: Option<usize>,
        routine: &'a Routine,
        connections: &[usize],
    ) -> Option<Self> {
        let action = |act: &'a Act| match act {
            Act::Send { at, formulas, conversion } if connections.contains(&at.connection) => {
                Some((
                    *at,
                    conversion,
                    formulas.iter().map(|it| Slot::new(mapping, routine, it, conversion)).collect(),
                ))
            }
            _ => None,
        };
        let actions = routine.actions.iter().filter_map(action).collect_vec();
        (!actions.is_empty()).then_some(Recogniser {
            operation,
            routine,
            actions,
            done: 0,
            start: 0,
            arguments: Vec::new(),
        })
    }

    pub fn is_under_way(&self) -> bool {
        self.done > 0
    }

    pub fn is_complete(&self) -> bool {
        self.done == self.actions.len()
    }

    pub fn start_again(&mut self) {
        self.done = 0;
    }

    /// Returns the one of `candidates` that is its next action, or else its first. They stand at `place`.
    pub fn take<'s>(&mut self, candidates: &'s [Sent], place: u64) -> Option<&'s Sent> {
        let (step, sent, arguments) = [self.done, 0].into_iter().dedup().find_map(|step| {
            let (at, conversion, slots) = &self.actions[step];
            let sent = candidates.iter().find(|it| it.at == *at)?;
            let mut arguments = if step == 0 {
                vec![None; self.routine.parameters.len()]
            } else {
                self.arguments.clone()
            };
            let fits = slots
                .iter()
                .zip(&sent.values)
                .all(|(slot, seen)| slot.fits(seen, conversion, &mut arguments));
            fits.then_some((step, sent, arguments))
        })?;
        (self.done, self.arguments) = (step + 1, arguments);
        self.start = if step == 0 { place } else { self.start };
        Some(sent)
    }
}

impl Slot {
    fn new(
        mapping: &Mapping,
        routine: &Routine,
        formula: &Formula,
        conversion: &Conversion,
    ) -> Slot {
        let (instance, symbols) = (&mapping.instance, formula.expr.free_symbols());
        let mut evaluator = instance.evaluator();
        let index =
            match routine.parameters.iter().positions(|it| symbols.contains(it)).at_most_one() {
                Ok(Some(index)) => index,
                Ok(None) => {
                    return formula
                        .raw(&mut evaluator, conversion)
                        .map_or(Slot::Nothing, Slot::Constant);
                }
                Err(_) => return Slot::Nothing,
            };
        let parameter = routine.parameters[index];
        if formula.expr.as_symbol().is_some() && formula.path.is_empty() {
            return Slot::Argument(index, instance.domain(parameter).clone());
        }
        let point = |value: Value| {
            evaluator.load(&[parameter], std::slice::from_ref(&value));
            Some((formula.raw(&mut evaluator, conversion).ok()?, value))
        };
        let graph = instance
            .domain(parameter)
            .values(MAX_TRIED)
            .map(|all| all.into_iter().filter_map(point).collect());
        graph.map_or(Slot::Nothing, |graph| Slot::Function(index, graph))
    }

    /// Whether it can be `seen`. What that says of an argument is noted.
    fn fits(&self, seen: &Raw, conversion: &Conversion, arguments: &mut [Option<Value>]) -> bool {
        let is = |wanted: &Raw| {
            let is_truth =
                matches!(wanted, Raw::Named { name, .. } if name == "TRUE" || name == "FALSE");
            seen.is_same(wanted) || (is_truth && seen.integer() == wanted.integer())
        };
        let (index, value) = match self {
            Slot::Nothing => return true,
            Slot::Constant(constant) => return is(constant),
            Slot::Argument(index, domain) => match conversion.decode(seen, domain) {
                Ok(value) => (*index, value),
                Err(_) => return false,
            },
            Slot::Function(index, graph) => match graph.iter().filter(|it| is(&it.0)).at_most_one()
            {
                Ok(Some((_, value))) => (*index, value.clone()),
                Ok(None) => return false,
                Err(_) => return true,
            },
        };
        *arguments[index].get_or_insert_with(|| value.clone()) == value
    }
}
