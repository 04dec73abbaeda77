//! A suite, to look through.

use hil_generate::{Inspector, test_machine};
use hil_model::{Expr, Instance};
use hil_report::tree::Tree;
use hil_suite::{Kind, Origin};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::error::Error;
use crate::generate::suite::Suite;
use crate::stack::on_large_stack;

impl Suite {
    /// What it costs, in all and by operation.
    pub fn cost(&self) -> Value {
        let (instance, suite) = &*self.0;
        let mut costs = vec![(0, 0); instance.model.operations.len()];
        for test in &suite.tests {
            let (tests, steps) = &mut costs[suite.classes[test.class].operation];
            (*tests, *steps) = (*tests + 1, *steps + test.steps());
        }
        let operations = instance.model.operations.iter().zip(costs).map(
            |(it, (tests, steps))| json!({ "name": &*it.name, "tests": tests, "steps": steps }),
        );
        let mut cost = hil_report::json::suite(suite);
        cost["operations"] = operations.collect();
        cost
    }

    /// A row for each template, in the order of the tree, and one for each test. The rows are
    /// lists, as there may be very many.
    pub fn rows(&self) -> Result<Value, Error> {
        let (instance, suite) = &*self.0;
        on_large_stack(|| {
            let (model, printer) = (&instance.model, instance.model.printer());
            let test = |test: &hil_suite::Test| {
                let class = &suite.classes[test.class];
                let call = printer.call(class.operation, &test.route.arguments);
                json!([test.id, class.operation, class.kind, test.steps(), call])
            };
            let warnings = hil_report::suite::warnings(model, suite);
            Ok(json!({
                "operations": model.operations.iter().map(|it| &*it.name).collect_vec(),
                "templates": templates(instance, suite),
                "tests": suite.tests.iter().map(test).collect_vec(),
                "warnings": hil_report::diagnostics::json(&warnings, &model.sources),
            }))
        })
    }

    /// As [`Project::explain`](crate::Project::explain) has it, for the whole id of a template or a test.
    pub fn explanation(&self, id: &str) -> Result<Value, Error> {
        let (instance, suite) = &*self.0;
        on_large_stack(|| {
            let inspector = Inspector::new(instance, suite.options.effort)
                .map_err(|it| instance.model.sources.reject(it))?;
            let mut tree = Tree::new(&instance.model, suite, inspector);
            let (_, subject) = tree.ids().find(|it| it.0 == id).ok_or_else(|| {
                Error::new(
                    format!("the suite has no class or test {id:?}"),
                    "pick one that is listed",
                )
            })?;
            Ok(tree.explanation_json(subject))
        })
    }

    /// The name of the file of the B machine of the valid or the invalid tests, and its text.
    pub fn machine(&self, is_valid: bool) -> Result<(String, String), Error> {
        let (instance, suite) = &*self.0;
        let (name, text) = on_large_stack(|| Ok(test_machine(instance, suite, is_valid)))?;
        Ok((name + ".mch", text))
    }
}

fn templates(instance: &Instance, suite: &hil_suite::Suite) -> Vec<Value> {
    let (model, children, mut rows) = (&instance.model, suite.children(), Vec::new());
    let roots = suite.templates.iter().positions(|it| it.parent.is_none());
    let roots = roots.sorted_by_key(|&root| suite.templates[root].operation);
    let mut waiting = roots.rev().map(|root| (root, 0)).collect_vec();
    let mut valid: &[Expr] = &[];
    while let Some((index, depth)) = waiting.pop() {
        let template = &suite.templates[index];
        let mut own = suite.own_conditions(template);
        match template.origin {
            Origin::Root => valid = &template.conditions,
            // These all start with the valid calls' conditions, which would fill their rows.
            _ if template.kind == Kind::BrokenInvariant => own.retain(|it| !valid.contains(it)),
            _ => {}
        }
        let conditions = match own {
            none if none.is_empty() => String::new(),
            own => model.printer().expr(&Expr::and(own, model.span)),
        };
        let status = template.class.map(|class| suite.classes[class].status);
        let hil_suite::Template { id, operation, kind, origin, .. } = template;
        rows.push(json!([id, operation, kind, depth, origin.name(), conditions, status]));
        waiting.extend(children[index].iter().rev().map(|&child| (child, depth + 1)));
    }
    rows
}
