//! Finds out which schema is the state, which the initialisation, and which are operations.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use hil_model::{Diagnostic, Name, did_you_mean};
use indexmap::IndexMap;
use itertools::Itertools;

use crate::check::NamedSchema;
use crate::syntax::{Role, StatedRole};

type Names<'a> = BTreeSet<&'a str>;

pub struct Roles<'a> {
    /// Its predicate is the invariant.
    pub state: Option<&'a NamedSchema>,
    /// The names of the variables, and a schema that declares them, perhaps with primes.
    pub variables: Option<(Names<'a>, &'a NamedSchema)>,
    /// Each initialises other variables.
    pub inits: Vec<&'a NamedSchema>,
    pub operations: Vec<&'a NamedSchema>,
}

/// A schema, and what its signature says about it.
struct Shape<'a> {
    named: &'a NamedSchema,
    name: &'a str,
    /// Components without a stroke.
    before: Names<'a>,
    /// Those with a prime, named without it.
    after: Names<'a>,
    /// Those that are there both before and after.
    changed: Names<'a>,
    communicates: bool,
}

impl<'a> Shape<'a> {
    fn of(named: &'a NamedSchema) -> Self {
        let names = || named.schema.components.keys().map(|name| &**name);
        let before: Names = names().filter(|name| !name.ends_with(['\'', '?', '!'])).collect();
        let after: Names = names().filter_map(|name| name.strip_suffix('\'')).collect();
        let (changed, communicates) =
            (&before & &after, names().any(|it| it.ends_with(['?', '!'])));
        Shape { named, name: &named.ident.name, before, after, changed, communicates }
    }

    fn is_plain(&self) -> bool {
        self.after.is_empty() && !self.communicates && !self.before.is_empty()
    }

    /// What it would give values to, as an initialisation.
    fn initialised(&self) -> &Names<'a> {
        if self.after.is_empty() { &self.before } else { &self.after }
    }

    /// `Init`, `InitTank`, `TankInit` and `InitialTank` are such names. `InitiateCall` is too.
    fn is_named_init(&self) -> bool {
        self.name.to_lowercase().contains("init")
            && self.name.split(['_', ' ']).any(|word| {
                word.starts_with("init") || word.contains("Init") || word.contains("INIT")
            })
    }

    fn is_the_init(&self) -> bool {
        ["init", "initialisation", "initialization"].contains(&&*self.name.to_lowercase())
    }

    fn is_init_of(&self, state: &str) -> bool {
        let rest = self.name.replace(state, "").replace('_', "").to_lowercase();
        rest == "init" || rest == "initial"
    }
}

struct Schemas<'a> {
    /// Without those that define `\Delta S` and `\Xi S`.
    shapes: Vec<Shape<'a>>,
    all: &'a IndexMap<Name, NamedSchema>,
    stated: &'a [StatedRole],
}

pub fn find<'a>(
    all: &'a IndexMap<Name, NamedSchema>,
    stated: &'a [StatedRole],
    warnings: &mut Vec<Diagnostic>,
) -> Result<Roles<'a>, Diagnostic> {
    let shapes = all.values().filter(|it| !it.ident.name.contains(' ')).map(Shape::of).collect();
    let schemas = Schemas { shapes, all, stated };
    let (candidates, roots) = match schemas.stated(Role::Init)? {
        stated if stated.is_empty() => (schemas.possible_inits(), schemas.roots()),
        stated => (stated, schemas.roots()),
    };
    let roots = roots
        .into_iter()
        .filter(|root| candidates.iter().all(|it| it.name != root.name))
        .collect_vec();
    let state = match schemas.stated(Role::State)?.pop() {
        None => schemas.state(&candidates, &roots),
        stated => stated,
    };
    let widest = roots
        .iter()
        .filter(|root| !root.changed.is_empty())
        .min_by_key(|it| Reverse(it.changed.len()));
    let variables = (state.map(|state| (state.before.clone(), state.named)))
        .or(widest.map(|root| (root.changed.clone(), root.named)))
        .or(candidates.first().map(|init| (init.initialised().clone(), init.named)));
    let names = variables.as_ref().map_or(Names::new(), |(names, _)| names.clone());

    let (mut inits, mut initialised) = (Vec::new(), Names::new());
    let used_by_inits = schemas.used_by(&candidates);
    for init in candidates.iter().filter(|init| !init.initialised().is_disjoint(&names)) {
        if init.initialised().is_disjoint(&initialised) {
            initialised.extend(init.initialised());
            inits.push(init.named);
        } else if !used_by_inits.contains(init.name) {
            let warning =
                Diagnostic::warning(format!("`{}` is not used as the initialisation", init.name));
            warnings.push(
                warning
                    .at(init.named.ident.span)
                    .help(format!("to use it, add the line `% hil: init {}`", init.name)),
            );
        }
    }

    let stated = schemas.stated(Role::Operations)?;
    let is_stated = !stated.is_empty();
    let mut operations = Vec::new();
    for shape in if is_stated { stated } else { roots } {
        let Some(missing) = names.iter().find(|name| !shape.changed.contains(*name)) else {
            operations.push(shape.named);
            continue;
        };
        let prime = if shape.before.contains(missing) { "'" } else { "" };
        let message = format!(
            "`{}` is no operation, since it does not declare `{missing}{prime}`",
            shape.name
        );
        let state = state.map_or("S", |state| state.name);
        let help = format!(
            r"include `\Delta {state}` or `\Xi {state}`; or if that is not the state, add a line `% hil: state …`"
        );
        match is_stated {
            true => return Err(Diagnostic::error(message).at(shape.named.ident.span).help(help)),
            false => {
                warnings.push(Diagnostic::warning(message).at(shape.named.ident.span).help(help))
            }
        }
    }
    Ok(Roles { state: state.map(|state| state.named), variables, inits, operations })
}

impl<'a> Schemas<'a> {
    fn stated(&self, role: Role) -> Result<Vec<&Shape<'a>>, Diagnostic> {
        let idents = self.stated.iter().filter(|it| it.role == role).flat_map(|it| &it.schemas);
        let shapes = idents.unique_by(|ident| &ident.name).map(|ident| {
            self.shapes.iter().find(|shape| *shape.name == *ident.name).ok_or_else(|| {
                let help = did_you_mean(&ident.name, self.shapes.iter().map(|shape| shape.name));
                Diagnostic::error(format!("there is no schema `{}`", ident.name))
                    .at(ident.span)
                    .help(help.unwrap_or_else(|| "name a schema that is not generic".to_owned()))
            })
        });
        shapes.collect()
    }

    /// The schemas that `users` are built from, at any depth.
    fn used_by(&self, users: &[&Shape<'a>]) -> Names<'a> {
        let mut pending = users.iter().flat_map(|user| &user.named.uses).collect_vec();
        let mut used = Names::new();
        while let Some(name) = pending.pop() {
            if used.insert(name) {
                pending.extend(self.all.get(name).into_iter().flat_map(|named| &named.uses));
            }
        }
        used
    }

    /// The schemas that look like operations, and are no part of another that does.
    fn roots(&self) -> Vec<&Shape<'a>> {
        let changes = |shape: &&Shape| !shape.changed.is_empty();
        let has_state = self.shapes.iter().any(|shape| changes(&shape));
        let mut all = self.shapes.iter().filter(|it| changes(it) || it.communicates).collect_vec();
        // `\pre Op` does not make `Op` a part.
        let users = all.iter().copied().filter(|user| changes(user) || !has_state);
        let has_outputs =
            |it: &&Shape| it.named.schema.components.keys().any(|name| name.ends_with('!'));
        let has_any_outputs = all.iter().any(has_outputs);
        let users = users.filter(|user| has_state || !has_any_outputs || has_outputs(user));
        let (parts, operations) = (
            self.used_by(&users.collect_vec()),
            all.iter().filter(|it| changes(it) || has_outputs(it)),
        );
        let operations: Names = operations.map(|it| it.name).collect();
        let is_about_an_operation = |it: &Shape| {
            !operations.contains(it.name)
                && it.named.uses.iter().any(|used| operations.contains(&**used))
        };
        all.retain(|shape| !parts.contains(shape.name) && !is_about_an_operation(shape));
        all
    }

    /// The likeliest first.
    fn possible_inits(&self) -> Vec<&Shape<'a>> {
        let changers = self.shapes.iter().filter(|shape| !shape.changed.is_empty()).collect_vec();
        let parts_of_operations = self.used_by(&changers);
        let is_possible = |shape: &&Shape| {
            let mut used =
                shape.named.uses.iter().filter_map(|name| self.all.get(name)).map(Shape::of);
            match (shape.changed.is_empty(), shape.after.is_empty()) {
                _ if shape.is_the_init() => true,
                (false, _) => used.any(|state| state.is_plain() && shape.is_init_of(state.name)),
                (true, false) => shape.is_named_init() || !parts_of_operations.contains(shape.name),
                (true, true) => {
                    let included: Names = used.flat_map(|state| state.before).collect();
                    shape.is_named_init()
                        && !shape.before.is_empty()
                        && shape.before.is_subset(&included)
                }
            }
        };
        let mut all = self.shapes.iter().filter(is_possible).collect_vec();
        let parts = self.used_by(&all);
        all.sort_by_key(|it| {
            Reverse((
                it.is_the_init(),
                it.initialised().len(),
                !parts.contains(it.name),
                it.is_named_init(),
            ))
        });
        all
    }

    fn state(&self, inits: &[&Shape<'a>], roots: &[&Shape<'a>]) -> Option<&Shape<'a>> {
        let uses = self.all.values().flat_map(|named| &named.uses);
        let framed: Names = uses.clone().filter_map(|name| Some(name.split_once(' ')?.1)).collect();
        let used: Names = uses.map(|name| &**name).collect();
        let operations = roots.iter().map(|root| &root.changed).counts();
        let evidence = |shape: &Shape<'a>| {
            let own = inits.iter().filter(|init| *init.initialised() == shape.before).collect_vec();
            (
                own.iter().any(|init| init.is_the_init()),
                operations.get(&shape.before).copied().unwrap_or(0),
                !own.is_empty(),
                framed.contains(shape.name),
                own.iter().any(|init| init.named.uses.contains(shape.name)),
            )
        };
        let plain = self
            .shapes
            .iter()
            .filter(|it| it.is_plain() && inits.iter().all(|init| init.name != it.name));
        // Where operations use no schema as their state, a plain one is only a type.
        let possible =
            plain.filter(|shape| roots.is_empty() || evidence(shape) != Default::default());
        let is_outermost = |shape: &Shape| roots.is_empty() && !used.contains(shape.name);
        possible
            .min_by_key(|shape| Reverse((evidence(shape), is_outermost(shape), shape.before.len())))
    }
}
