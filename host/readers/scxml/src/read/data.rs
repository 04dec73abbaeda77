//! `<datamodel>` and `<data>`.

use hil_model::{Diagnostic, Role, Symbol};
use itertools::Itertools;

use super::Reader;
use crate::chart::{Data, ROOT};
use crate::script::SYSTEM_VARIABLES;
use crate::xml::Element;

impl Reader<'_> {
    pub(super) fn data(&mut self, root: Element) {
        let known = ["null", "ecmascript"];
        if let Some(model) = root.attribute("datamodel").filter(|it| !known.contains(&it.trimmed()))
        {
            let help = match model.trimmed().starts_with("cplusplus") {
                true => {
                    "its expressions are C++ for Qt's compiler: write `ecmascript`, and \
                    declare the members that they use as <data>"
                }
                false => "write `ecmascript`, or `null` for a chart without data",
            };
            self.report_all([model.error("this data model is not supported", help)]);
        }
        let is_late = self.choice(root, "binding", ["early", "late"]);
        let mut declarations = Vec::new();
        for (state, element) in self.elements.clone().into_iter().enumerate() {
            for model in element.all("datamodel") {
                self.report_all(model.allow_children(&["data"]));
                let owner = (is_late && state != ROOT).then_some(element);
                declarations.extend(model.all("data").map(|data| (data, owner)));
            }
        }
        for (data, owner) in declarations.into_iter().sorted_by_key(|(data, _)| data.extent()) {
            if self.has_given_up() {
                return;
            }
            let declared = self.declare(data, owner);
            if self.report(declared).is_none() {
                self.scope.spoilt.extend(data.attribute("id").map(|id| id.trimmed().to_owned()));
            }
        }
    }

    /// `owner` is the state on whose first entry a late binding gives it its value.
    fn declare(&mut self, data: Element, owner: Option<Element>) -> Result<(), Diagnostic> {
        data.allow_attributes(&["id", "expr", "src"])?;
        let id = data.required("id")?;
        if SYSTEM_VARIABLES.contains(&id.trimmed()) {
            return Err(id.error("this is a system variable, which cannot be set", "rename it"));
        }
        if let Some(source) = data.attribute("src") {
            return Err(source.error("data are not read from other files", "give it an `expr`"));
        }
        let Some(text) = data.expression() else {
            let help = "its first value gives its type: add `expr=\"0\"` or `expr=\"false\"`";
            return Err(data.error(format!("`{}` has no value", id.trimmed()), help));
        };
        if let Some(&first) = self.scope.data.get(id.trimmed()) {
            let error = id.error(format!("`{}` is declared twice", id.trimmed()), "rename one");
            return Err(error.label(self.scope.symbols[first.index()].span, "the first"));
        }
        let (initial, ty) = self.scope.value(text, None)?;
        let read = initial.free_symbols();
        if read.iter().any(|it| self.scope.symbols[it.index()].role != Role::Variable) {
            let help = "assign it in an <onentry>";
            return Err(text.error("no state or event exists yet when data get their values", help));
        }
        // Within these limits nothing can tell a late binding from an early one.
        if owner.is_some() && !read.is_empty() {
            let help = "write a number, `true` or `false`, or use `binding=\"early\"`";
            return Err(text.error("a late binding may not depend on other data", help));
        }
        let symbol = Symbol { name: id.trimmed().into(), role: Role::Variable, ty, span: id.span };
        let symbol = self.scope.add(symbol);
        self.scope.data.insert(id.trimmed().to_owned(), symbol);
        self.scope.confined.extend(owner.map(|owner| (symbol, owner.extent())));
        self.chart.data.push(Data { symbol, initial });
        Ok(())
    }
}
