//! What one version of a model says of the classes of one operation.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hil_b::FormulaReader;
use hil_generate::Inspector;
use hil_model::{ActionKind, Diagnostic, Instance, Model};
use hil_suite::{Class, Kind, Origin, Status, Template, Test};

use super::{ClassChange, Edit, Version};

/// A class, and the text of each of its conditions.
pub type Conditions<'c> = (&'c Class, BTreeSet<String>);

/// A version that has read the valid classes which only the other version's suite tests. Any edit
/// may make the generator combine choices differently, and that alone is no change of behaviour.
pub struct Host<'a> {
    version: Version<'a>,
    /// With the symbols that the guests bind.
    instance: Instance,
    /// By their ids.
    guests: BTreeMap<String, Class>,
}

impl<'a> Host<'a> {
    pub fn new(version: Version<'a>, other: Version) -> Self {
        let own: BTreeSet<&str> = version.suite.classes.iter().map(|class| &*class.id).collect();
        let mut model = Model::clone(&version.instance.model);
        let (mut reader, theirs) = (FormulaReader::new(&mut model), &other.instance.model);
        let read = |class: &Class| {
            let operation =
                reader.model().operation_named(&theirs.operations[class.operation].name)?;
            let predicate = theirs.printer().expr(&class.predicate());
            let predicate = reader.predicate("class", &predicate, operation).ok()?;
            let (conditions, span) = (predicate.conjuncts(), predicate.span());
            Some((class.id.clone(), Class { operation, conditions, span, ..class.clone() }))
        };
        let is_guest = |it: &&Class| {
            (it.kind, it.status) == (Kind::Valid, Status::Tested) && !own.contains(&*it.id)
        };
        let guests = other.suite.classes.iter().filter(is_guest).filter_map(read).collect();
        Host { version, instance: version.instance.with_model(Arc::new(model)), guests }
    }

    pub fn inspector(&self) -> Result<Inspector<'_>, Diagnostic> {
        Inspector::new(&self.instance, self.version.suite.options.effort)
    }
}

pub struct Side<'s, 'a> {
    pub version: Version<'a>,
    host: &'a Host<'a>,
    inspector: &'s mut Inspector<'a>,
    /// That of the operation, if this version has it.
    index: Option<usize>,
}

impl<'s, 'a> Side<'s, 'a> {
    pub fn new(host: &'a Host<'a>, inspector: &'s mut Inspector<'a>, operation: &str) -> Self {
        let index = host.instance.model.operation_named(operation);
        Side { version: host.version, host, inspector, index }
    }

    /// Whether `class`, which only the suite of its `home` has, is the same in this model.
    pub fn agrees(&mut self, home: &mut Side, class: &Class) -> bool {
        self.host.guests.get(&class.id).is_some_and(|guest| {
            self.context() == home.context()
                && self.inspector.admits(self.version.suite, guest)
                && (self.text() == home.text()
                    || self.expectation(guest) == home.expectation(class))
        })
    }

    fn operation(&self) -> Option<&'a hil_model::Operation> {
        self.index.map(|index| &*self.version.instance.model.operations[index])
    }

    pub fn classes(&self) -> Vec<&'a Class> {
        self.version.suite.classes.iter().filter(|it| Some(it.operation) == self.index).collect()
    }

    pub fn conditions(&self, class: &'a Class) -> Conditions<'a> {
        let printer = self.version.instance.model.printer();
        (class, class.conditions.iter().map(|it| printer.conjunct(it)).collect())
    }

    /// Whether it has a test. One that is unreachable may, from an injected state.
    pub fn tests(&self, class: &Class) -> bool {
        let suite = self.version.suite;
        let is_injected = |test: &Test| test.is_injected && test.id == class.id;
        class.status == Status::Tested || suite.tests.iter().any(is_injected)
    }

    pub fn text(&self) -> Option<String> {
        self.operation().map(|operation| self.version.instance.model.signed(operation))
    }

    /// What its steps depend on besides its text: the constants that it reads, and its timing.
    pub fn context(&self) -> BTreeSet<String> {
        let given = self.version.given(self.operation().into_iter().flat_map(|it| it.body.reads()));
        let timing = self.version.timing(self.index).map(|it| {
            let [earliest, deadline, hold] =
                [it.earliest_us, it.deadline_us, it.hold_us].map(|us| f64::from(us) / 1e3);
            format!("an answer in {earliest} to {deadline} ms, held for {hold} ms")
        });
        given.into_iter().chain(timing).collect()
    }

    /// The parts of a valid class's oracle. Where that only names a called operation, a hash of
    /// what it calls is one of them.
    pub fn expectation(&mut self, class: &Class) -> BTreeSet<String> {
        let model = &self.version.instance.model;
        let template = Template {
            id: class.id.clone(),
            operation: class.operation,
            kind: class.kind,
            conditions: class.conditions.clone(),
            parent: None,
            origin: Origin::Root,
            aims: Vec::new(),
            class: None,
        };
        let text = self.inspector.oracle(&template).unwrap_or_default();
        let is_assignment =
            |part: &str| part.split(' ').nth(1) == Some(":=") && !part.contains("; ");
        let is_flat = text.split(" || ").all(is_assignment);
        let mut parts: BTreeSet<String> = match is_flat {
            true => text.split(" || ").map(str::to_owned).collect(),
            false => [text.clone()].into(),
        };
        model.operations[class.operation].body.walk(&mut |action| {
            if let ActionKind::Call { operation, .. } = &action.kind
                && text.contains(&*operation.name)
            {
                let hash = hil_model::digest(&model.signed(operation));
                parts.insert(format!("{} /* {} */", operation.name, &hash[..8]));
            }
        });
        parts
    }

    pub fn change(&self, edit: Edit, class: &Class) -> ClassChange {
        let model = &self.version.instance.model;
        ClassChange {
            edit,
            id: class.id.clone(),
            old_id: None,
            operation: model.operations[class.operation].name.to_string(),
            kind: class.kind,
            status: class.status,
            predicate: model.printer().expr(&class.predicate()),
            differences: Vec::new(),
        }
    }
}
