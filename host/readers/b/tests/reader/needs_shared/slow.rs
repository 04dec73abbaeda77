//! The whole corpus: as it is, and damaged at random.

use std::panic::catch_unwind;
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use hil_b::ReadOptions;
use hil_model::{Bounds, Evaluator, Instance, Model};
use itertools::Itertools;

/// Larger models only make each case slower.
const MAX_BYTES: usize = 6_000;
const WORK: u64 = 5_000;

const WORDS: &str = r#"( ) [ ] { } , ; || . .. ' " $0 ~ - * / ** := :: : <-- == = <: <<: |-> <+ >< ^ -> <- /|\ \/ /\
    <| |>> +-> -->> >->> <-> & or => <=> ! # % | 0 1 -1 99999999999999999999 {} [] TRUE MAXINT INTEGER NAT BOOL
    STRING END BEGIN PRE IF THEN ELSE ANY WHERE LET BE IN VAR WHILE CASE CHOICE OR skip REFINES VALUES DEFINITIONS
    CONSTANTS VARIABLES INVARIANT OPERATIONS LOCAL_OPERATIONS SETS card dom ran POW seq perm first conc closure
    iterate prj1 rec struct union max SIGMA UNION bool succ sizet BAND /* */ ∈ λ ∘ ⊇ ` /*@label"#;

fn damaged(text: &str, random: &mut Rng) -> String {
    let kind = |it: char| {
        (
            it.is_alphanumeric() || it == '_',
            it.is_whitespace(),
            "()[]{},".contains(it).then_some(it),
        )
    };
    let mut pieces: Vec<String> =
        text.chars().chunk_by(|&it| kind(it)).into_iter().map(|it| it.1.collect()).collect();
    let words = WORDS.split_whitespace().collect_vec();
    for _ in 0..random.usize(1..4) {
        let [at, from] = [(); 2].map(|()| random.usize(..pieces.len()));
        let run = pieces[from..].iter().take(random.usize(1..12)).join("");
        let is_name = |piece: &String| {
            piece.starts_with(char::is_alphanumeric)
                && piece.contains(|it: char| !it.is_uppercase())
        };
        pieces[at] = match random.u8(..8) {
            0 => String::new(),
            1 => run,
            2 | 3 => format!(" {} ", words[random.usize(..words.len())]),
            // Most other damage stops at the parser. These get through to the types and beyond.
            _ if !is_name(&pieces[at]) => continue,
            4 | 5 => format!("{}({})", words[random.usize(..words.len())], pieces[at]),
            _ => pieces[from..].iter().find(|piece| is_name(piece)).cloned().unwrap_or_default(),
        };
    }
    pieces.concat()
}

fn exercise(model: Model) {
    let mut evaluator = Evaluator::new(&model);
    (evaluator.work_limit, evaluator.breadth) = (WORK, 16);
    model.fingerprint();
    let Some(constants) = evaluator.constants(&[], 1).ok().and_then(|mut it| it.values.pop())
    else {
        return;
    };
    evaluator.load_constants(&constants);
    for state in evaluator.initial_states().iter().flat_map(|it| it.values.iter().take(2)) {
        evaluator.load_state(state);
        model.invariant.iter().chain(&model.assertions).for_each(|it| drop(evaluator.holds(it)));
        for operation in &model.operations {
            let inputs = evaluator.solutions(&operation.inputs);
            for arguments in inputs.iter().flat_map(|it| it.values.iter().take(3)) {
                drop(evaluator.call(operation, arguments));
            }
        }
    }
    let instance = Instance::new(Arc::new(model), constants);
    for &variable in &instance.model.variables {
        instance.domain(variable).count();
    }
}

/// Whether it loads.
fn read(path: &Path, text: &str) -> bool {
    let read_file =
        |wanted: &Path| if wanted == path { Ok(text.into()) } else { hil_b::from_disk(wanted) };
    let options = ReadOptions { defaults: Bounds::PROB, ..ReadOptions::default() };
    let lowered = hil_b::parse(path, &read_file).and_then(|project| project.lower(&options));
    let rejected = lowered.map(|lowered| exercise(lowered.model)).err();
    if let Some(rejected) = &rejected {
        assert!(rejected.diagnostics.iter().any(|it| it.is_error()));
        for error in &rejected.diagnostics {
            assert!(error.help.is_some() && !error.labels.is_empty(), "{error:?}");
            error.labels.iter().for_each(|label| _ = rejected.sources.text(label.span));
        }
    }
    rejected.is_none()
}

/// Each must be explained, or load and be evaluated.
///
/// `HIL_FUZZ=FIRST..END` picks other seeds. What this has found is kept in `mistakes`.
#[test]
#[ignore = "needs ../shared, and is slow"]
fn damaged_real_models_never_panic() {
    let range = std::env::var("HIL_FUZZ").unwrap_or_else(|_| "0..10000".to_owned());
    let (first, end) = range.split("..").map(|it| it.parse().unwrap()).collect_tuple().unwrap();
    crate::with_stack(move || {
        let readable = |(path, _)| Some((std::fs::read_to_string(&path).ok()?, path));
        let models = super::manifest("corpus").into_iter().filter_map(readable);
        let models = models.filter(|(text, _)| text.len() <= MAX_BYTES).collect_vec();
        let (mut loaded, mut panics) = (0, Vec::new());
        for seed in first..end {
            let mut random = Rng::with_seed(seed);
            let (text, path) = &models[random.usize(..models.len())];
            let text = damaged(text, &mut random);
            match catch_unwind(|| read(path, &text)) {
                Ok(loads) => loaded += u64::from(loads),
                Err(_) => panics.push(format!("seed {seed}:\n{text}")),
            }
        }
        println!("{loaded} of {} damaged models loaded", end - first);
        assert!(panics.is_empty(), "{}", panics.join("\n\n"));
    });
}

#[test]
#[ignore = "needs ../shared, and is slow"]
fn the_other_models_have_the_state_spaces_that_prob_finds() {
    super::check_corpus("count");
}
