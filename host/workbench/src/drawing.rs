//! Lays out a state diagram. The page draws it from the coordinates, so no text becomes markup.

use std::collections::BTreeMap;

use hil::interactive::{Diagram, Edge, Node};
use itertools::Itertools;
use layout::core::base::Orientation;
use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::geometry::{Point, Position};
use layout::core::style::StyleAttr;
use layout::std_shapes::shapes::{Arrow, Element, LineEndKind, ShapeKind};
use layout::topo::layout::VisualGraph;
use serde_json::{Value, json};

/// In pixels, for the page's monospaced font.
const CHARACTER: usize = 7;
const NODE_HEIGHT: f64 = 28.0;
const NODE_GAP: f64 = 30.0;
/// More take long to lay out, and nobody can read them.
const MAX_ARROWS: usize = 150;
const MAX_LABEL_LINES: usize = 4;

/// All the edges from one node to another, and those back if they read the same.
struct Bundle {
    ends: (usize, usize),
    is_two_way: bool,
    label: Vec<String>,
    text: Vec<String>,
}

fn bundles(edges: &[Edge]) -> Vec<Bundle> {
    let mut all = BTreeMap::<_, Bundle>::new();
    for (ends, edges) in
        edges.iter().into_group_map_by(|it| it.ends).into_iter().sorted_by_key(|it| it.0)
    {
        let label = edges.iter().map(|it| it.label.clone()).filter(|it| !it.is_empty());
        let text = edges.iter().map(|it| it.text.as_ref().unwrap_or(&it.label).clone());
        let (label, text) = (label.unique().collect_vec(), text.collect_vec());
        match all.get_mut(&(ends.1, ends.0)).filter(|it| (&it.label, &it.text) == (&label, &text)) {
            Some(back) => back.is_two_way = true,
            None => drop(all.insert(ends, Bundle { ends, is_two_way: false, label, text })),
        }
    }
    all.into_values().collect()
}

pub fn laid_out(Diagram { title, variable, nodes, edges }: Diagram) -> Value {
    let bundles = bundles(&edges);
    if bundles.len() > MAX_ARROWS || nodes.is_empty() {
        return json!({ "title": title, "nodes": [], "left_out": bundles.len() });
    }
    let common = bundles.iter().map(|it| &it.label).all_equal_value().ok();
    let common = common.filter(|it| bundles.len() > 2 && !it.is_empty());
    let look = StyleAttr { font_size: CHARACTER, ..StyleAttr::simple() };
    let (mut graph, mut canvas) = (VisualGraph::new(Orientation::TopToBottom), Canvas::default());
    let add = |node: &Node| {
        let size = Point::new(((node.name.chars().count() + 4) * CHARACTER) as f64, NODE_HEIGHT);
        let element =
            Element::create(ShapeKind::new_box(""), look.clone(), Orientation::LeftToRight, size);
        let pos = Position::new(Point::zero(), size, Point::zero(), Point::splat(NODE_GAP));
        graph.add_node(Element { pos, ..element })
    };
    let handles = nodes.iter().map(add).collect_vec();
    for (index, Bundle { ends, is_two_way, label, .. }) in bundles.iter().enumerate() {
        let arrow = Arrow {
            start: if *is_two_way { LineEndKind::Arrow } else { LineEndKind::None },
            look: look.clone(),
            properties: Some(index.to_string()),
            ..Arrow::simple(&common.map_or_else(|| doubled(label), |_| " ".to_owned()))
        };
        graph.add_edge(arrow, handles[ends.0], handles[ends.1]);
    }
    graph.do_it(false, false, false, &mut canvas);

    let node = |(node, &handle): (&Node, _)| {
        let (corner, size) = (graph.pos(handle).bbox(false).0, graph.pos(handle).size(false));
        let mut node = json!(node);
        node["box"] = json!([corner.x, corner.y, size.x, size.y]);
        node
    };
    let arrow = |(index, points, heads): (usize, Vec<Point>, _)| {
        let Bundle { ends, is_two_way, text, .. } = &bundles[index];
        let leaves = &[ends.0, ends.1][..1 + usize::from(*is_two_way)];
        json!({ "leaves": leaves, "path": curve(&points), "heads": heads, "text": text.join("\n") })
    };
    json!({
        "title": title,
        "variable": variable,
        "nodes": nodes.iter().zip(&handles).map(node).collect_vec(),
        "arrows": canvas.arrows.into_iter().map(arrow).collect_vec(),
        "labels": canvas.labels,
        "common_label": common.map(|it| it.join(" or ")),
    })
}

/// The library takes a character to be as high as it is wide, so it is given each line twice.
fn doubled(label: &[String]) -> String {
    let shown = if label.len() > MAX_LABEL_LINES { MAX_LABEL_LINES - 1 } else { label.len() };
    let more = (shown < label.len()).then(|| format!("and {} more", label.len() - shown));
    label[..shown].iter().chain(&more).flat_map(|line| [line, line]).join("\n")
}

/// An SVG path through the points. It is upright at each but its ends, and so never loops.
fn curve(points: &[Point]) -> String {
    // One that comes back to its node leaves and enters it at one point. Those are set apart.
    if let [start, turn, end] = points
        && start.distance_to(*end) < 1.0
    {
        let (x, y, far) = (start.x, start.y, turn.x);
        return format!(
            "M{x:.1} {:.1}C{far:.1} {:.1} {far:.1} {:.1} {x:.1} {:.1}",
            y - 6.0,
            y - 22.0,
            y + 22.0,
            y + 6.0
        );
    }
    let handle = |at: usize, towards: usize| {
        let (here, way) = (points[at], points[towards].sub(points[at]));
        let is_end = at == 0 || at == points.len() - 1;
        here.add(if is_end { way.scale(0.4) } else { Point::new(0.0, way.y * 0.6) })
    };
    let text = |point: Point| format!("{:.1} {:.1}", point.x, point.y);
    let parts = (1..points.len()).map(|at| [handle(at - 1, at), handle(at, at - 1), points[at]]);
    let parts = parts.map(|it| format!("C{}", it.map(text).join(" ")));
    points.first().map(|&start| format!("M{}", text(start))).into_iter().chain(parts).collect()
}

/// Keeps the arrows and their labels. The boxes are read from the graph.
#[derive(Default)]
struct Canvas {
    /// The index of each, the points that it passes, and whether it has a head at either end.
    arrows: Vec<(usize, Vec<Point>, (bool, bool))>,
    labels: Vec<Value>,
}

impl RenderBackend for Canvas {
    fn draw_text(&mut self, middle: Point, text: &str, _: &StyleAttr) {
        let lines = text.trim().lines().step_by(2).collect_vec();
        self.labels.extend(
            (!lines.is_empty()).then(|| json!({ "x": middle.x, "y": middle.y, "lines": lines })),
        );
    }

    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        _: bool,
        heads: (bool, bool),
        _: &StyleAttr,
        index: Option<String>,
        _: &str,
    ) {
        // The first point comes before its handle, and each other after.
        if let ([(start, _), rest @ ..], Some(Ok(index))) = (path, index.map(|it| it.parse())) {
            let points = [*start].into_iter().chain(rest.iter().map(|it| it.1));
            self.arrows.push((index, points.collect(), heads));
        }
    }

    fn draw_rect(
        &mut self,
        _: Point,
        _: Point,
        _: &StyleAttr,
        _: Option<String>,
        _: Option<ClipHandle>,
    ) {
    }

    fn draw_line(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_circle(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}
