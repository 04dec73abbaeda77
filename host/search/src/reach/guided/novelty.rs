//! Tells the states that show something new from those that only combine what has been seen
//! (Lipovetzky and Geffner's width). A counter that moves is new every time, so a search that takes
//! new states first follows it to its end, whatever else the model can do meanwhile.

use hil_model::Value;
use rustc_hash::FxHashSet;

use crate::reach::graph::Graph;

/// The values of variables and the elements of sets that have been seen.
#[derive(Default)]
pub struct Novelty {
    values: FxHashSet<(usize, u32)>,
    elements: FxHashSet<(usize, Element)>,
}

impl Novelty {
    /// Whether `node` shows something new. `noted` is a node that was noted before.
    pub fn note(&mut self, graph: &Graph, node: usize, noted: Option<usize>) -> bool {
        let (row, before) = (graph.row(node), noted.map(|it| graph.row(it)));
        let mut is_new = false;
        for column in (0..row.len()).filter(|&it| before.is_none_or(|before| before[it] != row[it]))
        {
            if !self.values.insert((column, row[column])) {
                continue;
            }
            let Value::Set(set) = graph.table.value(row, column) else {
                is_new = true;
                continue;
            };
            is_new |= self.elements.insert((column, Element::Size(set.len())));
            for element in set.iter() {
                is_new |= self.elements.insert((column, Element::Member(element.clone())));
            }
        }
        is_new
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Element {
    Size(usize),
    Member(Value),
}
