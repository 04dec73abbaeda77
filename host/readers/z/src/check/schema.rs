//! The schema calculus. Every schema comes to a signature and one predicate over it.

use hil_model::{Comparison, Expr, ExprKind, Name, Quantifier, Role, Span, SymbolId};
use indexmap::IndexMap;
use itertools::Itertools;

use super::{Checked, Checker, Typed, error, plain};
use crate::logic::{Formulas, Values, all, mentions};
use crate::syntax::{Declaration, Ident, Join, SchemaText, Term, TermKind};
use crate::types::Ty;

/// The predicate includes what the declarations say beyond the types.
#[derive(Clone)]
pub struct Schema {
    pub components: IndexMap<Name, SymbolId>,
    pub predicate: Expr,
}

impl Schema {
    pub fn empty(span: Span) -> Schema {
        Schema { components: IndexMap::new(), predicate: Expr::truth(true, span) }
    }

    pub fn symbols(&self) -> Vec<SymbolId> {
        self.components.values().copied().collect()
    }

    /// The same schema over new symbols.
    pub fn copied(&self, formulas: &mut Formulas) -> Schema {
        let (mut components, mut values) = (self.components.clone(), Values::new());
        for symbol in components.values_mut() {
            let original = std::mem::replace(symbol, formulas.copy(*symbol, Role::Bound));
            values.insert(original, formulas.mention(*symbol));
        }
        Schema { components, predicate: formulas.substitute(&self.predicate, &values) }
    }

    fn hiding(
        self,
        is_hidden: impl Fn(&str) -> bool,
        formulas: &mut Formulas,
        span: Span,
    ) -> Schema {
        let (hidden, components): (IndexMap<_, _>, _) =
            self.components.into_iter().partition(|(name, _)| is_hidden(name));
        let predicate = formulas.exists(hidden.into_values().collect(), self.predicate, span);
        Schema { components, predicate }
    }
}

impl Checker<'_> {
    pub(super) fn is_schema(&self, term: &Term) -> bool {
        use TermKind::*;
        match &*term.kind {
            Name(name, _) => self.names_schema(name),
            kind => matches!(
                kind,
                Schema(_) | Decorate(..) | Rename(..) | Hide(..) | Precondition(_) | Join(..)
            ),
        }
    }

    /// Whether `term` is a schema expression, if it stands right of `==`.
    pub(super) fn defines_schema(&self, term: &Term) -> bool {
        self.is_schema(term) || term.is_logical()
    }

    pub(super) fn schema(&mut self, term: &Term) -> Checked<Schema> {
        let span = term.span;
        self.formulas().within_limits(span)?;
        Ok(match &*term.kind {
            TermKind::Name(name, actuals) => self.reference(name, actuals, span)?,
            TermKind::Schema(text) => self.schema_text(text)?.0,
            TermKind::Decorate(inner, strokes) => {
                let inner = self.schema(inner)?;
                self.decorated(inner, strokes, span)?
            }
            TermKind::Rename(inner, renamings) => {
                let inner = self.schema(inner)?;
                require_components(&inner, renamings.iter().map(|(_, old)| old))?;
                let new = |name: &Name| renamings.iter().find(|(_, old)| old.name == *name);
                self.renamed(
                    inner,
                    |name| new(name).map_or(name, |(new, _)| &new.name).clone(),
                    span,
                )?
            }
            TermKind::Hide(inner, names) => {
                let inner = self.schema(inner)?;
                require_components(&inner, names)?;
                inner.hiding(|name| names.iter().any(|it| &*it.name == name), self.formulas(), span)
            }
            TermKind::Precondition(inner) => self.schema(inner)?.hiding(
                |name| name.ends_with(['\'', '!']),
                self.formulas(),
                span,
            ),
            TermKind::Join(join, left, right) => {
                let (left, right) = (self.schema(left)?, self.schema(right)?);
                self.joined(*join, left, right, span)?
            }
            TermKind::Bound(binding, text, Some(body)) if binding.is_logical() => {
                let mut bound = self.schema_text(text)?.0;
                let (count, symbols) = (bound.components.len(), bound.symbols());
                let body = self.within(&bound, |this| this.schema(body))?;
                let body = self.merge(&mut bound, body, span)?;
                let predicate = self.quantify(*binding, symbols, bound.predicate, body, span);
                self.within_types(Schema {
                    components: bound.components.split_off(count),
                    predicate,
                })
            }
            _ => {
                let mut whole = Schema::empty(span);
                let mut operand = |this: &mut Self, operand: &Term| {
                    let schema = this.schema(operand)?;
                    this.merge(&mut whole, schema, operand.span)
                };
                let Some(predicate) = self.connective(term, &mut operand)? else {
                    return error(
                        "expected a schema",
                        span,
                        "a schema is a name, or `[x : S | P]`",
                    );
                };
                let predicate = without_repeats(&predicate);
                self.within_types(Schema { predicate, ..whole })
            }
        })
    }

    fn reference(&mut self, name: &str, actuals: &[Term], span: Span) -> Checked<Schema> {
        if let Some((stem, strokes)) = self.undecorated(name) {
            self.uses.insert(stem.into());
            let schema = self.declared_schema(stem, actuals, span)?;
            return self.decorated(schema, strokes, span);
        }
        let Some((convention, state)) = name.split_once(' ') else {
            return self.undeclared(name, span);
        };
        self.uses.insert(name.into());
        let mut whole = self.reference(state, actuals, span)?;
        let after = whole.copied(self.formulas());
        let unchanged = whole.symbols().into_iter().zip(after.symbols()).map(|(before, after)| {
            Expr::symbol(after, span).compare(Comparison::Equal, &Expr::symbol(before, span))
        });
        let frame = Vec::from_iter(unchanged.filter(|_| convention == r"\Xi"));
        let mut after = self.decorated(after, "'", span)?;
        after.predicate = all([after.predicate].into_iter().chain(frame), span);
        self.include(&mut whole, after, span)?;
        Ok(whole)
    }

    fn decorated(&mut self, schema: Schema, strokes: &str, span: Span) -> Checked<Schema> {
        self.renamed(schema, |name| format!("{name}{strokes}").into(), span)
    }

    /// Components that get one name become one.
    fn renamed(
        &mut self,
        schema: Schema,
        new: impl Fn(&Name) -> Name,
        span: Span,
    ) -> Checked<Schema> {
        let components =
            schema.components.iter().map(|(name, &symbol)| (new(name), symbol)).collect_vec();
        for (name, symbol) in &components {
            self.formulas().symbols[symbol.index()].name = plain(name);
        }
        let mut whole = Schema::empty(span);
        whole.predicate = self.adopt(&mut whole, components, &schema.predicate, span)?;
        Ok(whole)
    }

    /// Adds the components of `part` to `whole`, and returns its predicate over those of `whole`.
    fn merge(&mut self, whole: &mut Schema, part: Schema, span: Span) -> Checked<Expr> {
        self.adopt(whole, part.components, &part.predicate, span)
    }

    fn adopt(
        &mut self,
        whole: &mut Schema,
        components: impl IntoIterator<Item = (Name, SymbolId)>,
        predicate: &Expr,
        span: Span,
    ) -> Checked<Expr> {
        let (formulas, mut values) = (self.formulas(), Values::new());
        for (name, symbol) in components {
            let kept = *whole.components.entry(name.clone()).or_insert(symbol);
            let [first, second] = [kept, symbol].map(|it| formulas[it].ty.clone());
            if kept != symbol && !formulas.types.unify(&first, &second) {
                let [first, second] = [first, second].map(|ty| formulas.types.describe(&ty));
                let message =
                    format!("`{name}` is `{first}` in one place and `{second}` in another");
                return error(message, span, "components of one name are one: rename one of them");
            }
            values.extend((kept != symbol).then(|| (symbol, formulas.mention(kept))));
        }
        Ok(formulas.substitute(predicate, &values))
    }

    fn include(&mut self, whole: &mut Schema, part: Schema, span: Span) -> Checked<()> {
        let part = self.merge(whole, part, span)?;
        whole.predicate = all([whole.predicate.clone(), part], span);
        Ok(())
    }

    /// Negation and disjunction must not let in a record that is no value of its free type.
    fn within_types(&mut self, schema: Schema) -> Schema {
        let (formulas, span) = (&self.meaning.formulas, schema.predicate.span());
        let typing = schema.components.values().filter_map(|&symbol| {
            let ty = &formulas[symbol].ty;
            let is_free = formulas.types.has(ty, |part| matches!(part, Ty::Free(_)));
            let carrier = (is_free && !formulas.types.is_too_big(ty))
                .then(|| formulas.types.carrier(ty, span))?;
            Some(formulas.mention(symbol).compare(Comparison::Member, &carrier))
        });
        Schema { predicate: all(typing.chain([schema.predicate.clone()]), span), ..schema }
    }

    fn joined(&mut self, join: Join, left: Schema, right: Schema, span: Span) -> Checked<Schema> {
        let (given, taken) = if join == Join::Pipe { ('!', "?") } else { ('\'', "") };
        let link =
            |name: &Name| Some((name.clone(), format!("{}{taken}", name.strip_suffix(given)?)));
        let mut links = left.components.keys().filter_map(link).collect_vec();
        links.retain(|(_, to)| join != Join::Project && right.components.contains_key(&**to));
        let shown = right.components.clone();
        // No name that a user can write has a bar in it.
        let linked = |index: Option<usize>, name: &Name| {
            index.map_or(name.clone(), |it| format!("|{it}").into())
        };
        let rename = |schema: Schema, position: &dyn Fn(&Name) -> Option<usize>| {
            let components = schema.components.into_iter();
            let components = components.map(|(name, it)| (linked(position(&name), &name), it));
            Schema { components: components.collect(), predicate: schema.predicate }
        };
        let mut whole = rename(left, &|name| links.iter().position(|(from, _)| from == name));
        let right = rename(right, &|name| links.iter().position(|(_, to)| **to == **name));
        self.include(&mut whole, right, span)?;
        let is_hidden = |name: &str| match join {
            Join::Project => !shown.contains_key(name),
            _ => name.starts_with('|'),
        };
        Ok(whole.hiding(is_hidden, self.formulas(), span))
    }

    /// The schema, and the parts of its characteristic tuple.
    pub(super) fn schema_text(&mut self, text: &SchemaText) -> Checked<(Schema, Vec<Typed>)> {
        let (mut whole, mut tuple, mut conjuncts) =
            (Schema::empty(text.span), Vec::new(), Vec::new());
        for declaration in &text.declarations {
            let (names, (set, ty), span) = match declaration {
                Declaration::Variables(names, set) => (&names[..], self.set(set)?, set.span),
                Declaration::Equal(name, term) => {
                    let (value, ty) = self.expression(term)?;
                    let set = Expr::new(ExprKind::Set(vec![value]), term.span);
                    (std::slice::from_ref(name), (set, ty), term.span)
                }
                Declaration::Inclusion(term) => {
                    let part = self.schema(term)?;
                    let names = part.components.keys().cloned().collect_vec();
                    conjuncts.push(self.merge(&mut whole, part, term.span)?);
                    tuple.push(self.within(&whole, |this| this.binding_of(&names, term))?);
                    continue;
                }
            };
            for ident in names {
                let (symbol, span) = (self.symbol(ident, ty.clone())?, ident.span.to(span));
                self.formulas().weigh(&set);
                let typing = self.formulas().member(&Expr::symbol(symbol, ident.span), &set, span);
                conjuncts.push(self.adopt(
                    &mut whole,
                    [(ident.name.clone(), symbol)],
                    &typing,
                    span,
                )?);
                tuple.push((Expr::symbol(whole.components[&ident.name], ident.span), ty.clone()));
            }
        }
        if let Some(predicate) = &text.predicate {
            conjuncts.push(self.within(&whole, |this| this.predicate(predicate))?);
        }
        self.formulas().within_limits(text.span)?;
        whole.predicate = without_repeats(&all(conjuncts, text.span));
        Ok((whole, tuple))
    }

    /// Runs `inside` with the components in scope.
    pub(super) fn within<T>(&mut self, schema: &Schema, inside: impl FnOnce(&mut Self) -> T) -> T {
        let formulas = self.formulas();
        formulas.spend(schema.components.len());
        let local = |(name, &symbol): (&Name, &SymbolId)| {
            (name.clone(), (formulas.mention(symbol), formulas[symbol].ty.clone()))
        };
        let locals = schema.components.iter().map(local).collect();
        self.with_locals(locals, inside)
    }

    /// `\theta` of the schema `term`, whose components are `names`.
    pub(super) fn binding_of(&mut self, names: &[Name], term: &Term) -> Checked<Typed> {
        let strokes = match &*term.kind {
            TermKind::Decorate(_, strokes) => strokes,
            TermKind::Name(name, _) => self.undecorated(name).map_or("", |(_, strokes)| strokes),
            _ => "",
        };
        let field = |name: &Name| {
            let field = plain(&name.strip_suffix(strokes).unwrap_or(name).into());
            Ok((field, self.name(name, &[], term.span)?))
        };
        Ok(record(names.iter().map(field).collect::<Checked<_>>()?, term.span))
    }

    /// The set of all the bindings that a schema allows.
    pub(super) fn bindings(&mut self, schema: &Schema, span: Span) -> Checked<Typed> {
        let (mut rest, symbols, mut fields) =
            (schema.predicate.conjuncts(), schema.symbols(), Vec::new());
        for (name, &symbol) in &schema.components {
            let ty = self.meaning.formulas[symbol].ty.clone();
            let declared = rest.iter().enumerate().find_map(|(index, it)| match it.kind() {
                ExprKind::Compare(Comparison::Member, subject, set)
                    if subject.as_symbol() == Some(symbol) && !mentions(set, &symbols) =>
                {
                    Some((index, set.clone()))
                }
                _ => None,
            });
            let set = declared.map(|(index, set)| (rest.remove(index), set).1);
            fields.push((plain(name), (set.unwrap_or_else(|| self.carrier(&ty, span)), ty)));
        }
        let (sets, ty) = record(fields, span);
        let ExprKind::Record(sets) = sets.kind() else { return Err(None) };
        let sets = Expr::new(ExprKind::RecordSet(sets.clone()), span);
        if rest.is_empty() {
            return Ok((sets, Ty::set(ty)));
        }
        let symbol = self.symbol(&Ident { name: "binding".into(), span }, ty.clone())?;
        let (formulas, binding) = (self.formulas(), Expr::symbol(symbol, span));
        let components = schema.components.iter();
        let values =
            components.map(|(name, &it)| (it, formulas.select(&binding, &plain(name)))).collect();
        let rest = formulas.substitute(&all(rest, span), &values);
        let predicate = all([formulas.member(&binding, &sets, span), rest], span);
        let set =
            formulas.quantified(Quantifier::Comprehension, vec![symbol], predicate, binding, span);
        Ok((set, Ty::set(ty)))
    }
}

pub(super) fn record(fields: Vec<(Name, Typed)>, span: Span) -> Typed {
    let sorted = fields.into_iter().sorted_by_key(|(name, _)| name.clone());
    let (values, types): (Vec<_>, Vec<_>) =
        sorted.map(|(name, (value, ty))| ((name.clone(), value), (name, ty))).unzip();
    (Expr::new(ExprKind::Record(values), span), Ty::Binding(types.into()))
}

fn without_repeats(predicate: &Expr) -> Expr {
    Expr::and(predicate.conjuncts().into_iter().unique(), predicate.span())
}

fn require_components<'n>(
    schema: &Schema,
    names: impl IntoIterator<Item = &'n Ident>,
) -> Checked<()> {
    match names.into_iter().find(|it| !schema.components.contains_key(&it.name)) {
        None => Ok(()),
        Some(Ident { name, span }) => {
            let help = format!("it has: {}", schema.components.keys().join(", "));
            error(format!("the schema has no component `{name}`"), *span, help)
        }
    }
}
