//! What generation gives: classes, each with its status, and their tests.

use hil_model::{
    Diagnostic, Expr, Instance, Model, Outcome, Runs, State, TraceStep, Value, digest,
};
use hil_search::{Route, is_carried};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::class::{Class, ID_DIGITS, Status};
use crate::guarantee::Guarantee;
use crate::options::SuiteOptions;
use crate::tree::{Split, Template};

/// The hexadecimal digits after the class, in the id of a test that was saved from the animator.
pub const SAVED_DIGITS: usize = 6;
/// In the id of a test whose arguments wrap, this follows the id of the test that it stands for.
pub const WRAP_MARK: &str = ".wrap-";

#[derive(Clone, Debug, Default)]
pub struct Suite {
    pub options: SuiteOptions,
    /// Empty in a suite that was read from a file.
    pub templates: Vec<Template>,
    pub classes: Vec<Class>,
    pub tests: Vec<Test>,
    /// Shortest first.
    pub faults: Vec<ModelFault>,
    /// What a limit left out, in words.
    pub omissions: Vec<String>,
    pub warnings: Vec<Diagnostic>,
    /// `None` unless the generator has made the whole of it.
    pub guarantee: Option<Guarantee>,
}

impl Suite {
    pub fn count(&self, status: Status) -> usize {
        self.classes.iter().filter(|class| class.status == status).count()
    }

    /// Whether all its tests were saved from the animator. It then stands for nothing but those.
    pub fn is_saved_steps(&self) -> bool {
        let is_saved = |test: &Test| {
            let rest = test.id.strip_prefix(&self.classes[test.class].id);
            rest.and_then(|it| it.strip_prefix('.')).is_some_and(|it| it.len() == SAVED_DIGITS)
        };
        !self.tests.is_empty() && self.tests.iter().all(is_saved)
    }

    pub(crate) fn tests_from_reset(&self) -> usize {
        self.tests.iter().filter(|test| test.is_from_reset).count()
    }

    pub fn steps(&self) -> usize {
        self.tests.iter().map(Test::steps).sum()
    }

    /// With the steps that tests have in common from the start counted once.
    pub fn distinct_steps(&self) -> usize {
        // By the runs before it and its call, the longest that a run is.
        let (mut nodes, mut longest) = (FxHashMap::default(), FxHashMap::default());
        for test in &self.tests {
            let calls: Runs<_> =
                self.calls(test).map(|it| ((it.operation, it.arguments), it.times)).collect();
            calls.runs().iter().fold(0, |node, &(call, times)| {
                let (most, next) = (longest.entry((node, call)).or_insert(0), nodes.len() + 1);
                *most = times.max(*most);
                *nodes.entry((node, call, times)).or_insert(next)
            });
        }
        longest.into_values().sum()
    }

    /// If the arguments of `test` wrap into valid ones, the test whose place it takes. It has that
    /// one's class and oracle, though its own arguments lie further out.
    pub fn original_of(&self, test: &Test) -> Option<&Test> {
        let (id, _) = test.id.split_once(WRAP_MARK)?;
        self.tests.iter().find(|it| it.id == id)
    }

    /// Leaves out each test that holds a value which the interface cannot carry.
    pub fn keep_what_is_carried(&mut self, instance: &Instance) {
        self.keep_carried(|test, class| {
            test.route.is_carried(instance, class.operation)
                && test.identification.iter().all(|step| is_carried(instance, step))
        });
    }

    /// The same for an interface that takes only the tests that are `is_kept`.
    pub fn keep_carried(&mut self, is_kept: impl Fn(&Test, &Class) -> bool) {
        let dropped =
            self.tests.extract_if(.., |it| !is_kept(it, &self.classes[it.class])).collect_vec();
        for index in dropped.iter().flat_map(Test::classes) {
            let class = &mut self.classes[index];
            if class.status == Status::Tested
                && !self.tests.iter().any(|test| test.classes().contains(&index))
            {
                let reason = "its test held a value that the interface cannot carry";
                (class.status, class.reason) = (Status::Infeasible, Some(reason.to_owned()));
            }
        }
    }

    /// Every step of a test, in order.
    pub fn calls<'t>(&self, test: &'t Test) -> impl Iterator<Item = Call<'t>> + use<'t> {
        let valid = |step: &'t TraceStep| {
            (step.operation, &step.arguments[..], Some(&step.outcome), step.times)
        };
        let route = &test.route;
        let body = (self.classes[test.class].operation, &route.arguments[..], route.outcome(), 1);
        let steps = route
            .preamble
            .iter()
            .map(valid)
            .chain([body])
            .chain(test.identification.iter().map(valid));
        steps.scan(&route.start, |state, (operation, arguments, outcome, times)| {
            let before = std::mem::replace(state, outcome.map_or(*state, |it: &Outcome| &it.state));
            Some(Call { before, operation, arguments, outcome, times })
        })
    }

    /// The splits of the template tree, in the order in which they were made.
    pub fn splits(&self) -> Vec<Split> {
        let mut splits = indexmap::IndexMap::<_, Vec<usize>>::new();
        for (index, template) in self.templates.iter().enumerate() {
            template.parent.into_iter().for_each(|parent| {
                splits.entry((parent, template.origin)).or_default().push(index)
            });
        }
        splits
            .into_iter()
            .map(|((parent, origin), children)| Split { parent, origin, children })
            .collect()
    }

    /// The template, then its ancestors.
    pub fn lineage(&self, template: usize) -> impl Iterator<Item = &Template> {
        std::iter::successors(Some(&self.templates[template]), |it| {
            Some(&self.templates[it.parent?])
        })
    }

    /// For each template, the indices of its children.
    pub fn children(&self) -> Vec<Vec<usize>> {
        let mut children = vec![Vec::new(); self.templates.len()];
        for (index, template) in self.templates.iter().enumerate() {
            template.parent.into_iter().for_each(|parent| children[parent].push(index));
        }
        children
    }

    /// The conditions that a template adds to those of its parent.
    pub fn own_conditions(&self, template: &Template) -> Vec<Expr> {
        let inherited =
            template.parent.map_or(&[][..], |parent| &self.templates[parent].conditions);
        template.conditions.iter().filter(|it| !inherited.contains(it)).cloned().collect()
    }
}

/// A step of a test. An invalid one has no outcome.
#[derive(Clone, Copy)]
pub struct Call<'t> {
    /// The state before the first of its calls.
    pub before: &'t State,
    pub operation: usize,
    pub arguments: &'t [Value],
    /// That of the last of its calls.
    pub outcome: Option<&'t Outcome>,
    /// How often the call is made in a row.
    pub times: usize,
}

#[derive(Clone, Debug)]
pub struct Test {
    pub id: String,
    /// The index in [`Suite::classes`].
    pub class: usize,
    /// Further classes, of the same operation and kind, that the body lies in.
    pub also: Vec<usize>,
    pub route: Route,
    /// How many of the preamble's last steps must run as planned, directly before the body. The
    /// steps before them only set up a state, and any other path to that state will do.
    pub essential: usize,
    /// The steps after the body that would show a wrong hidden state.
    pub identification: Vec<TraceStep>,
    /// The purpose of a further test of a class. `None` for the first.
    pub aim: Option<String>,
    /// Its start is no initial state. The binding puts the controller there.
    pub is_injected: bool,
    /// What it shows rests on there being no other call since the reset.
    pub is_from_reset: bool,
}

impl Test {
    /// Whether it is a piece of a random walk.
    pub fn is_walk(&self) -> bool {
        self.id.contains(".walk-")
    }

    pub fn new(id: String, class: usize, route: Route) -> Test {
        Test {
            id,
            class,
            also: Vec::new(),
            route,
            essential: 0,
            identification: Vec::new(),
            aim: None,
            is_injected: false,
            is_from_reset: false,
        }
    }

    /// One more test of the class at `index`. Its id depends on its calls.
    pub fn further(model: &Model, class: &Class, index: usize, route: Route, aim: String) -> Test {
        let mut calls = model.printer().calls(&route.preamble);
        calls.push(model.printer().call(class.operation, &route.arguments), 1);
        let text = calls.listed().join(";");
        let id = format!("{}.{}", class.id, &digest(&text)[..ID_DIGITS]);
        Test { aim: Some(aim), ..Test::new(id, index, route) }
    }

    /// Whether it is kept out of chains.
    pub fn runs_alone(&self) -> bool {
        self.is_injected || self.is_from_reset
    }

    pub fn classes(&self) -> impl Iterator<Item = usize> {
        std::iter::once(self.class).chain(self.also.iter().copied())
    }

    /// The number of calls from a reset.
    pub fn steps(&self) -> usize {
        self.route.preamble_calls() + 1 + TraceStep::count(&self.identification)
    }
}

/// A way in which the model breaks its own invariant.
#[derive(Clone, Debug)]
pub struct ModelFault {
    pub clause: Expr,
    /// Empty where the initialisation breaks it.
    pub trace: Vec<TraceStep>,
}
