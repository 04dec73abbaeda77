//! Seeded random charts. Each entry and transition logs itself, so that a peer can tell of it.

use std::fmt::Write;
use std::iter::successors;

use itertools::Itertools;

pub struct Random(pub u64);

impl Random {
    /// Knuth's linear congruential generator, whose high bits are the good ones.
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }
}

struct Node {
    tag: &'static str,
    parent: usize,
    /// The number after that of its last descendant.
    end: usize,
}

struct Builder<'d> {
    random: &'d mut Random,
    nodes: Vec<Node>,
    /// The source and the event of each so far.
    transitions: Vec<(usize, String)>,
    /// A checksum of all actions makes expressions long, which sends a chart down another path.
    has_checksum: bool,
}

pub const DATA: [&str; 4] = ["x", "y", "flag", "sum"];

pub fn chart(random: &mut Random) -> String {
    let has_checksum = random.one_in(3);
    let mut builder = Builder { random, nodes: Vec::new(), transitions: Vec::new(), has_checksum };
    builder.grow("scxml", 0, 0);
    let data = DATA.map(|id| {
        format!(r#"<data id="{id}" expr="{}"/>"#, if id == "flag" { "false" } else { "0" })
    });
    let children = builder.children(0).into_iter().map(|child| builder.element(child)).join("");
    crate::document(&format!("<datamodel>{}</datamodel>\n{children}", data.concat()))
}

impl Builder<'_> {
    fn grow(&mut self, tag: &'static str, parent: usize, depth: usize) {
        let own = self.nodes.len();
        self.nodes.push(Node { tag, parent, end: 0 });
        let is_compound = tag == "state"
            && depth < 4
            && own < 14
            && (self.nodes[parent].tag == "parallel" || self.random.one_in(3));
        if is_compound || ["scxml", "parallel"].contains(&tag) {
            if tag != "scxml" && self.random.one_in(3) {
                self.grow("history", own, depth + 1);
            }
            for place in 0..1
                + usize::from(tag == "parallel")
                + self.random.below(if tag == "parallel" { 2 } else { 3 })
            {
                let child = match self.random.below(8) {
                    0..=2 if depth < 3 && own < 8 && (depth == 0 || self.random.one_in(3)) => {
                        "parallel"
                    }
                    3 | 4
                        if tag != "parallel"
                            && place > 0
                            && (depth > 0 || self.random.one_in(4)) =>
                    {
                        "final"
                    }
                    _ => "state",
                };
                self.grow(child, own, depth + 1);
            }
        }
        self.nodes[own].end = self.nodes.len();
    }

    fn is_real(&self, node: usize) -> bool {
        self.nodes[node].tag != "history"
    }

    fn children(&self, node: usize) -> Vec<usize> {
        self.inside(node).filter(|&it| self.nodes[it].parent == node).collect()
    }

    fn inside(&self, node: usize) -> std::ops::Range<usize> {
        node + 1..self.nodes[node].end
    }

    fn real_among(&mut self, nodes: impl IntoIterator<Item = usize>) -> usize {
        let real = nodes.into_iter().filter(|&it| self.is_real(it)).collect_vec();
        self.random.pick(&real)
    }

    fn element(&mut self, node: usize) -> String {
        let Node { tag, parent, .. } = self.nodes[node];
        if tag == "history" {
            let kind = self.random.pick(&["shallow", "deep"]);
            let (target, content) = (self.real_among(self.children(parent)), self.actions(1));
            return format!(
                r#"<history id="s{node}" type="{kind}"><transition target="s{target}">{content}</transition></history>"#
            );
        }
        let (on_entry, on_exit) = (self.actions(1), self.actions(1));
        let mut text = format!(
            r#"<{tag} id="s{node}"><onentry><log label="s{node}" expr="0"/>{on_entry}</onentry><onexit>{on_exit}</onexit>"#
        );
        if tag == "state" && !self.inside(node).is_empty() && self.random.one_in(2) {
            let target = self.random.pick(&self.inside(node).collect_vec());
            let content = self.actions(1);
            write!(
                text,
                r#"<initial><transition target="s{target}">{content}</transition></initial>"#
            )
            .unwrap();
        }
        text.push('\n');
        // Qt would start in a history state that is the first child.
        for child in self.children(node).into_iter().sorted_by_key(|&it| !self.is_real(it)) {
            text += &self.element(child);
        }
        for _ in 0..if tag == "final" { 0 } else { self.random.below(4) } {
            text += &self.transition(node);
        }
        text + &format!("</{tag}>\n")
    }

    fn targets(&mut self, source: usize) -> Vec<usize> {
        let target = match self.random.one_in(2) {
            true => self.random.pick(&self.children(self.nodes[source].parent)),
            false => 1 + self.random.below(self.nodes.len() - 1),
        };
        let Node { tag, parent, .. } = self.nodes[target];
        if tag == "parallel" && self.random.one_in(2) {
            let regions =
                self.children(target).into_iter().filter(|&it| self.is_real(it)).collect_vec();
            return regions.into_iter().map(|it| self.real_among(it..self.nodes[it].end)).collect();
        }
        // From inside, the standard's algorithm enters states that it has not exited.
        if tag == "history" && (parent..self.nodes[parent].end).contains(&source) {
            return vec![parent];
        }
        vec![target]
    }

    /// Of two transitions in different regions, the standard prefers the earlier and Qt the deeper.
    fn would_overtake(&self, source: usize, event: &str) -> bool {
        let lineage =
            |node: usize| successors(Some(node), |&it| (it > 0).then(|| self.nodes[it].parent));
        let family = |event: &str| event.replace('c', "b").chars().next();
        self.transitions.iter().any(|(earlier, other)| {
            let meeting = lineage(source).find(|it| lineage(*earlier).contains(it)).unwrap();
            family(other) == family(event)
                && self.nodes[meeting].tag == "parallel"
                && lineage(source).count() > lineage(*earlier).count()
        })
    }

    fn transition(&mut self, source: usize) -> String {
        let done = format!("done.state.s{}", self.real_among(source..self.nodes[source].end));
        let events = [
            "a",
            "a",
            "a",
            "b",
            "b",
            "a.x",
            "b c.*",
            "c.y",
            "r",
            "r",
            "q",
            "",
            "",
            &done,
            "done.state",
        ];
        let events = events.into_iter().filter(|it| !self.would_overtake(source, it)).collect_vec();
        if events.is_empty() {
            return String::new();
        }
        let event = self.random.pick(&events);
        let mut text = "<transition".to_owned();
        let mut content = format!(r#"<log label="t{}" expr="0"/>"#, self.transitions.len());
        self.transitions.push((source, event.to_owned()));
        if event.is_empty() {
            let (condition, remedy) = self.random.pick(&[("x > 1", "x"), ("y != 0", "y")]);
            write!(text, r#" cond="{condition} &amp;&amp; ({})""#, self.condition()).unwrap();
            write!(content, r#"<assign location="{remedy}" expr="0"/>"#).unwrap();
        } else {
            write!(text, r#" event="{event}""#).unwrap();
            if self.random.one_in(3) {
                write!(text, r#" cond="{}""#, self.condition()).unwrap();
            }
        }
        if !self.random.one_in(5) {
            let targets = self.targets(source).iter().map(|it| format!("s{it}")).join(" ");
            write!(
                text,
                r#" target="{targets}" type="{}""#,
                self.random.pick(&["external", "internal"])
            )
            .unwrap();
        }
        format!("{text}>{content}{}</transition>\n", self.actions(1))
    }

    fn condition(&mut self) -> String {
        let is_in = format!("In('s{}')", self.real_among(1..self.nodes.len()));
        let atoms = [
            "x > 1",
            "x &lt;= y",
            "y == 0",
            "flag",
            "!flag",
            "x % 2 == 1",
            &is_in,
            &format!("!{is_in}"),
        ];
        let atom = self.random.pick(&atoms).to_owned();
        match self.random.below(6) {
            0 => format!("{atom} || {}", self.condition()),
            1 => format!("{atom} &amp;&amp; {}", self.condition()),
            _ => atom,
        }
    }

    fn actions(&mut self, depth: usize) -> String {
        let assign = |location: &str, expr: &str| {
            format!(r#"<assign location="{location}" expr="{expr}"/>"#)
        };
        let number = self.random.below(9);
        match self.random.below(28) {
            0 | 1 => assign("x", self.random.pick(&["x + 1", "x + 1", "y - 1", "0"])),
            2 => assign("y", self.random.pick(&["x", "1", "flag ? 2 : -y"])),
            3 => assign("flag", &self.condition()),
            4 => format!(r#"<raise event="{}"/>"#, self.random.pick(&["r", "q"])),
            5 if self.random.one_in(3) => r#"<send event="q"/>"#.to_owned(),
            6..=10 => format!(r#"<send event="out{number}"/>"#),
            11 | 12 if depth > 0 => {
                let (first, second) = (self.condition(), self.condition());
                let [a, b, c] = [(); 3].map(|()| self.actions(0) + &self.actions(0));
                format!(r#"<if cond="{first}">{a}<elseif cond="{second}"/>{b}<else/>{c}</if>"#)
            }
            13..=19 if self.has_checksum => assign("sum", &format!("(sum * 7 + {number}) % 1009")),
            _ => String::new(),
        }
    }
}
