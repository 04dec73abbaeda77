//! Further members of each valid class, drawn from the seed.

use hil_model::digest;
use hil_search::Route;
use hil_suite::{Status, Test};
use itertools::Itertools;

use super::Planner;

impl Planner<'_, '_> {
    /// For the classes from `first` on. An invalid class has one member, as its oracle may give values.
    pub(super) fn add_members(&mut self, first: usize) {
        let classes = (first..self.suite.classes.len())
            .filter(|&it| self.suite.classes[it].status == Status::Tested)
            .collect_vec();
        let mut members: Vec<Vec<usize>> = vec![Vec::new(); self.suite.classes.len() - first];
        for (index, test) in self.suite.tests.iter().enumerate().filter(|it| it.1.class >= first) {
            test.classes().for_each(|class| members[class - first].push(index));
        }
        for round in 1..self.suite.options.members {
            self.bodies.clear();
            for &index in &classes {
                let class = self.suite.classes[index].clone();
                let known: Vec<Route> = members[index - first]
                    .iter()
                    .map(|&it| self.suite.tests[it].route.clone())
                    .collect();
                let is_new = |route: &Route| {
                    known.iter().all(|it| {
                        (it.last_state(), &it.arguments) != (route.last_state(), &route.arguments)
                    })
                };
                if let Some(test) = self
                    .bodies
                    .lying_in(&class.conditions)
                    .into_iter()
                    .find(|&it| is_new(&self.suite.tests[it].route))
                {
                    self.suite.tests[test].also.push(index);
                    members[index - first].push(test);
                    continue;
                }
                // Mixed with the id, so that one class's members do not depend on the others.
                let mixed = digest(&format!("{} {round} {}", class.id, self.suite.options.seed));
                let seed = u64::from_str_radix(&mixed[..16], 16).expect("a digest is hexadecimal");
                let Some(route) = self.reach.another(&class.goal(), &known, seed) else { continue };
                let aim =
                    format!("a further member, drawn from the seed {}", self.suite.options.seed);
                self.bodies.add(self.suite.tests.len(), &route);
                members[index - first].push(self.suite.tests.len());
                self.suite.tests.push(Test::further(self.model, &class, index, route, aim));
            }
        }
    }
}
