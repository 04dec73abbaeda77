//! States as rows of numbers, which are cheap to keep, hash and compare.

use std::sync::Arc;

use hil_model::{Evaluator, Model, State, SymbolId, Value};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

/// For each column, the number of its value there.
pub type Row = Box<[u32]>;

struct Column {
    /// The index in a state.
    variable: usize,
    symbol: SymbolId,
    values: IndexSet<Value, FxBuildHasher>,
    /// What they take besides their places in `values`.
    bytes: usize,
}

/// Has a column for each variable of a slice, and numbers its values in the order they come up.
pub struct Table {
    columns: Vec<Column>,
    /// Gives the variables outside the slice their values.
    blank: State,
}

impl Table {
    /// `variables` are ascending.
    pub fn new(model: &Model, variables: &[usize], blank: State) -> Table {
        let column = |&variable: &usize| Column {
            variable,
            symbol: model.variables[variable],
            values: IndexSet::default(),
            bytes: 0,
        };
        Table { columns: variables.iter().map(column).collect(), blank }
    }

    /// Has a column for every variable, at its index in a state.
    pub fn whole(model: &Model) -> Table {
        let variables: Vec<usize> = (0..model.variables.len()).collect();
        Table::new(model, &variables, vec![Value::Bool(false); variables.len()].into())
    }

    /// The columns of those of `variables` that have one.
    pub fn columns_of<'v>(&self, variables: impl IntoIterator<Item = &'v usize>) -> Vec<usize> {
        let column = |variable| self.columns.binary_search_by_key(variable, |it| it.variable).ok();
        variables.into_iter().filter_map(column).collect()
    }

    pub fn symbols(&self, columns: &[usize]) -> Arc<[SymbolId]> {
        columns.iter().map(|&it| self.columns[it].symbol).collect()
    }

    pub fn value(&self, row: &[u32], column: usize) -> &Value {
        self.numbered(column, row[column])
    }

    pub fn numbered(&self, column: usize, number: u32) -> &Value {
        &self.columns[column].values[number as usize]
    }

    /// A new value gets the next number.
    pub fn number(&mut self, column: usize, value: &Value) -> u32 {
        self.columns[column].number(value)
    }

    /// About the memory that sets and other large values take.
    pub fn bytes(&self) -> usize {
        self.columns.iter().map(|column| column.bytes).sum()
    }

    pub fn find(&self, column: usize, value: &Value) -> Option<u32> {
        self.columns[column].values.get_index_of(value).map(|it| it as u32)
    }

    /// Those that the variable with this index in a state has been seen with.
    pub fn values_of(&self, variable: usize) -> impl Iterator<Item = &Value> {
        self.columns.iter().filter(move |it| it.variable == variable).flat_map(|it| &it.values)
    }

    pub fn row(&mut self, state: &State) -> Row {
        self.columns.iter_mut().map(|column| column.number(&state[column.variable])).collect()
    }

    /// `before`, with the `written` columns as they are in `state`.
    pub fn row_after(&mut self, before: &[u32], written: &[usize], state: &State) -> Row {
        let values = written.iter().map(|&it| &state[self.columns[it].variable]).collect_vec();
        self.row_with(before, written, values)
    }

    /// `before`, with one of `values` in each of the `written` columns.
    pub fn row_with<'v>(
        &mut self,
        before: &[u32],
        written: &[usize],
        values: impl IntoIterator<Item = &'v Value>,
    ) -> Row {
        let mut row = Row::from(before);
        for (&column, value) in written.iter().zip(values) {
            if self.value(before, column) != value {
                row[column] = self.number(column, value);
            }
        }
        row
    }

    pub fn stands_for(&self, row: &[u32], state: &State) -> bool {
        (0..row.len()).all(|it| *self.value(row, it) == state[self.columns[it].variable])
    }

    /// In how many columns the row differs from what is `wanted` of a variable.
    pub fn misses<'w>(&self, row: &[u32], wanted: impl Fn(usize) -> Option<&'w Value>) -> usize {
        let differs = |&column: &usize| {
            wanted(self.columns[column].variable).is_some_and(|it| it != self.value(row, column))
        };
        (0..row.len()).filter(differs).count()
    }

    pub fn state(&self, row: &[u32]) -> State {
        let columns = self.columns.iter().zip(row);
        self.blank.with(columns.map(|(it, &number)| (it.variable, &it.values[number as usize])))
    }

    /// The other variables keep whatever values the evaluator has for them.
    pub fn load(&self, evaluator: &mut Evaluator, row: &[u32], columns: &[usize]) {
        for &column in columns {
            let value = std::slice::from_ref(self.value(row, column));
            evaluator.load(&[self.columns[column].symbol], value);
        }
    }
}

impl Column {
    fn number(&mut self, value: &Value) -> u32 {
        let known = self.values.get_index_of(value);
        known.unwrap_or_else(|| {
            self.bytes += value.own_bytes();
            self.values.insert_full(value.clone()).0
        }) as u32
    }
}
