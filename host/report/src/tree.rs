//! The template tree, and the story of one template or test.

use std::fmt::Write;

use hil_generate::{Finding, Inspector, SplitCheck};
use hil_model::{Expr, Model};
use hil_suite::{Origin, Split, Status, Suite, Template, Test};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::text::{call_list, counted, inert};

/// In the tree, a template shows this many of its aims.
const AIMS_SHOWN: usize = 2;

pub struct Tree<'t, 'a> {
    model: &'a Model,
    suite: &'t Suite,
    inspector: Inspector<'a>,
    /// By the index of the parent.
    splits: Vec<Vec<Split>>,
}

/// What an id stands for.
#[derive(Clone, Copy)]
pub enum Subject {
    Template(usize),
    /// One whose id is not that of its class.
    Test(usize),
}

impl<'t, 'a> Tree<'t, 'a> {
    pub fn new(model: &'a Model, suite: &'t Suite, inspector: Inspector<'a>) -> Self {
        let mut splits: Vec<Vec<Split>> = suite.templates.iter().map(|_| Vec::new()).collect();
        suite.splits().into_iter().for_each(|split| splits[split.parent].push(split));
        Tree { model, suite, inspector, splits }
    }

    fn predicate(&self, conditions: &[Expr]) -> String {
        match conditions {
            [] => "any call".to_owned(),
            _ => self.model.printer().expr(&Expr::and(conditions.iter().cloned(), self.model.span)),
        }
    }

    fn status(&self, template: &Template) -> Option<Status> {
        template.class.map(|class| self.suite.classes[class].status)
    }

    /// Why it has no test, or else its oracle.
    fn expectation(&mut self, template: &Template) -> Option<(&'static str, String)> {
        match template.class.and_then(|class| self.suite.classes[class].reason.clone()) {
            Some(reason) => Some(("why:", reason)),
            None => Some(("oracle:", self.inspector.oracle(template)?)),
        }
    }

    fn check(&mut self, parent: usize, split: usize) -> Option<SplitCheck> {
        let split = &self.splits[parent][split];
        split.origin.is_partition().then(|| self.inspector.check(self.suite, split))
    }

    fn of<'o>(
        &self,
        operations: &'o [usize],
    ) -> impl Iterator<Item = (usize, &'t Template)> + use<'t, 'o> {
        self.suite.templates.iter().enumerate().filter(|it| operations.contains(&it.1.operation))
    }

    pub fn text(&mut self, operations: &[usize]) -> String {
        let mut text = String::new();
        for (root, template) in self.of(operations).filter(|it| it.1.parent.is_none()) {
            if template.origin == Origin::Root {
                let _ = writeln!(text, "\n{}", self.model.operations[template.operation].name);
            }
            self.write(root, ("  ", "  "), &mut text);
        }
        inert(text.trim_start())
    }

    /// `margins` are for the template's first line, and for those below it.
    fn write(&mut self, index: usize, margins: (&str, &str), text: &mut String) {
        let (template, below) = (&self.suite.templates[index], margins.1);
        let status = self.status(template).map_or(String::new(), |it| format!(" [{}]", it.name()));
        let kind = if template.parent.is_none() {
            format!(" {}:", template.kind.name())
        } else {
            String::new()
        };
        let own = self.predicate(&self.suite.own_conditions(template));
        let _ = writeln!(text, "{}{}{status}{kind} {own}", margins.0, template.id);
        let aims = template.aims.iter().map(|it| &it.0).unique().collect_vec();
        let more = (aims.len() > AIMS_SHOWN).then(|| format!("{} more", aims.len() - AIMS_SHOWN));
        if !template.origin.is_partition() && template.origin != Origin::Root {
            let _ = writeln!(
                text,
                "{below}  for:    {}",
                aims.into_iter().take(AIMS_SHOWN).chain(&more).join("; ")
            );
        }
        if let Some((word, what)) = self.expectation(template) {
            let _ = writeln!(text, "{below}  {word:7} {what}");
        }
        for split in 0..self.splits[index].len() {
            let verdict = self
                .check(index, split)
                .map_or(String::new(), |it| format!(": {}", self.verdict(template, &it)));
            let Split { origin, children, .. } = &self.splits[index][split];
            let _ = writeln!(
                text,
                "{below}  by {}, {}{verdict}",
                origin.name(),
                counted(children.len(), "template")
            );
            for (position, child) in children.clone().into_iter().with_position() {
                let is_last =
                    matches!(position, itertools::Position::Last | itertools::Position::Only);
                let (first, rest) = if is_last { ("└─ ", "   ") } else { ("├─ ", "│  ") };
                self.write(
                    child,
                    (&format!("{below}  {first}"), &format!("{below}  {rest}")),
                    text,
                );
            }
        }
    }

    fn verdict(&self, parent: &Template, check: &SplitCheck) -> String {
        let cover = match &check.gap {
            Finding::None => "they cover it".to_owned(),
            Finding::Witness(route) => format!(
                "they DO NOT COVER it, as {} lies in none",
                route.witness(self.model, parent.operation)
            ),
            Finding::Undecided => "it is not known whether they cover it".to_owned(),
        };
        let overlap = match &check.overlap {
            Finding::None => "they are disjoint".to_owned(),
            Finding::Witness(route) => {
                let ids =
                    check.overlapping.iter().map(|&it| &self.suite.templates[it].id).join(" and ");
                format!(
                    "they OVERLAP, as {} lies in {ids}",
                    route.witness(self.model, parent.operation)
                )
            }
            Finding::Undecided => "it is not known whether they are disjoint".to_owned(),
        };
        format!("{cover}; {overlap}")
    }

    pub fn json(&mut self, operations: &[usize]) -> Value {
        let templates =
            self.of(operations).map(|(index, _)| self.template_json(index)).collect_vec();
        json!({ "format": crate::json::FORMAT, "model": &*self.model.name, "templates": templates })
    }

    fn template_json(&mut self, index: usize) -> Value {
        let template = &self.suite.templates[index];
        let finding = |model, finding: &Finding| match finding {
            Finding::None => (json!(true), None),
            Finding::Witness(route) => {
                (json!(false), Some(route.witness(model, template.operation)))
            }
            Finding::Undecided => (Value::Null, None),
        };
        let count = self.splits[index].len();
        let split = |split: usize| {
            let check = self.check(index, split);
            let Split { origin, children, .. } = &self.splits[index][split];
            let ids = |templates: &[usize]| {
                templates.iter().map(|&it| &self.suite.templates[it].id).collect_vec()
            };
            let mut json = json!({ "strategy": origin.name(), "children": ids(children) });
            if let Some(check) = check {
                let ((covers, gap), (disjoint, overlap)) =
                    (finding(self.model, &check.gap), finding(self.model, &check.overlap));
                (json["covers"], json["gap"]) = (covers, json!(gap));
                (json["disjoint"], json["overlap"], json["overlapping"]) =
                    (disjoint, json!(overlap), json!(ids(&check.overlapping)));
            }
            json
        };
        let splits = (0..count).map(split).collect_vec();
        let aim = |(text, span): &(String, _)| json!({ "text": text, "place": self.model.sources.place(*span).to_string() });
        json!({
            "id": template.id,
            "operation": &*self.model.operations[template.operation].name,
            "kind": template.kind,
            "parent": template.parent.map(|it| &self.suite.templates[it].id),
            "strategy": template.origin.name(),
            "aims": template.aims.iter().map(aim).collect_vec(),
            "predicate": self.model.printer().expr(&Expr::and(template.conditions.iter().cloned(), self.model.span)),
            "status": self.status(template),
            "reason": template.class.and_then(|class| self.suite.classes[class].reason.as_ref()),
            "oracle": self.inspector.oracle(template),
            "splits": splits,
        })
    }

    /// The ids of templates and tests, each with what it stands for.
    pub fn ids(&self) -> impl Iterator<Item = (&'t str, Subject)> + use<'t> {
        let templates =
            self.suite.templates.iter().enumerate().sorted_by_key(|it| it.1.class.is_none());
        let templates = templates.map(|(index, it)| (&*it.id, Subject::Template(index)));
        let tests =
            self.suite.tests.iter().enumerate().map(|(index, it)| (&*it.id, Subject::Test(index)));
        templates.chain(tests).unique_by(|it| it.0)
    }

    /// The templates with the subject's id, or its class's, and the tests that lie in them.
    fn story(&self, subject: Subject) -> (Vec<usize>, Vec<&'t Test>) {
        let suite = self.suite;
        let id = match subject {
            Subject::Template(index) => &suite.templates[index].id,
            Subject::Test(index) => &suite.classes[suite.tests[index].class].id,
        };
        let tests = match subject {
            Subject::Test(index) => vec![&suite.tests[index]],
            _ => suite
                .tests
                .iter()
                .filter(|test| test.classes().any(|it| suite.classes[it].id == *id))
                .collect(),
        };
        (suite.templates.iter().positions(|it| it.id == *id).collect(), tests)
    }

    pub fn explanation(&mut self, subject: Subject) -> String {
        let ((templates, tests), mut text) = (self.story(subject), String::new());
        if let Some(first) = templates
            .iter()
            .map(|&it| &self.suite.templates[it])
            .min_by_key(|it| it.class.is_none())
        {
            let status = self.status(first).map_or("split further", Status::name);
            let _ = writeln!(
                text,
                "{}: {}, {status}\n  class:  {}",
                first.id,
                first.kind.name(),
                self.predicate(&first.conditions)
            );
            if let Some((word, what)) = self.expectation(first) {
                let _ = writeln!(text, "  {word:7} {what}");
            }
        }
        for &index in &templates {
            let chain = self
                .suite
                .lineage(index)
                .map(|it| it.origin.name())
                .collect_vec()
                .into_iter()
                .rev()
                .join(" > ");
            let _ = writeln!(text, "\nderived by {chain}");
            for (aim, span) in self.suite.templates[index].aims.iter().unique_by(|it| &it.0) {
                let _ = writeln!(text, "  {}: {aim}", self.model.sources.place(*span));
            }
            for split in &self.splits[index] {
                let _ = writeln!(
                    text,
                    "  split by {} into {}",
                    split.origin.name(),
                    counted(split.children.len(), "template")
                );
            }
        }
        tests.into_iter().for_each(|test| text += &self.test_text(test));
        inert(&text)
    }

    /// The calls of its preamble, its body and its identification.
    fn calls(&self, test: &Test) -> [Vec<String>; 3] {
        let (printer, route) = (self.model.printer(), &test.route);
        let body = printer.call(self.suite.classes[test.class].operation, &route.arguments);
        [
            printer.calls(&route.preamble).listed(),
            vec![body],
            printer.calls(&test.identification).listed(),
        ]
    }

    fn test_text(&self, test: &Test) -> String {
        let mut text = format!(
            "\ntest {}{}\n",
            test.id,
            test.aim.as_ref().map_or(String::new(), |it| format!(": {it}"))
        );
        for (role, calls) in ["preamble", "body", "identification"].iter().zip(&self.calls(test)) {
            if !calls.is_empty() {
                let _ = writeln!(text, "  {role}: {}", call_list(calls).join("; "));
            }
        }
        if !test.also.is_empty() {
            let _ = writeln!(
                text,
                "  it serves {}",
                test.classes().map(|it| &self.suite.classes[it].id).join(", ")
            );
        }
        text
    }

    pub fn explanation_json(&mut self, subject: Subject) -> Value {
        let (templates, tests) = self.story(subject);
        let test = |test: &Test| {
            let calls = self.calls(test);
            let classes = test.classes().map(|it| &self.suite.classes[it].id);
            json!({ "id": test.id, "aim": test.aim, "classes": classes.collect_vec(), "calls": calls.concat(), "body": calls[0].len() })
        };
        let tests = tests.into_iter().map(test).collect_vec();
        let templates = templates.into_iter().map(|it| self.template_json(it)).collect_vec();
        json!({ "format": crate::json::FORMAT, "templates": templates, "tests": tests })
    }
}
