//! The numbers that trade the generator's time against the size and the strength of its suites.
//!
//! Those of the searches, and the unit of work, are in [`hil_search::tuning`]. A change to one under
//! "Partitioning" or "Strategies" can change which classes a model has.

use hil_model::{Instance, Stepper};

// Partitioning

/// An enumerated set up to this size gets a choice for each element, as each may have its own code.
pub const MAX_ENUMERATED: usize = 32;
/// The same for a deferred set. It is less, as the model treats its elements alike.
pub const MAX_INTERCHANGEABLE: usize = 4;
/// The same for integers that a typing clause lists. A longer list is taken as a range.
pub const MAX_LISTED_INTEGERS: usize = 12;
/// The far end of a wider variable is left alone: counting up to it would take too long.
pub const MAX_COUNTED_STEPS: u64 = 1_024;
/// `card({a, b, …})` is spelt out as equalities for up to this many elements. Four give 15 cases,
/// and five 52.
pub const MAX_GROUPED: usize = 4;
/// In a longer `CASE`, the class of an arm does not list the arms that it excludes anyway.
pub const MAX_ORDERED_ARMS: usize = 64;
/// A value whose expression grows past this many nodes is forgotten: nobody could read its classes.
pub const MAX_VALUE_NODES: usize = 300;
/// Of the conditions under which a difference shows, the shortest are kept, up to this many nodes,
/// so that its class stays readable.
pub const MAX_EFFECT_NODES: usize = 60;

// Strategies

/// Independent decisions multiply. Those that would give more paths than this are taken one by one.
pub const MAX_PATHS: usize = 32;
/// Of a decision's conditions, this many are combined. Each doubles the cases.
pub const MAX_COMBINED_CONDITIONS: usize = 6;
/// The numbers that are put in every order. Four can stand in 75 orders, and five in 541.
pub const MAX_ORDERED: usize = 4;
/// The collections whose sizes are combined. Each multiplies the cases by three.
pub const MAX_COLLECTIONS: usize = 3;
/// A quantifier over more values gets no classes for its ends, which are seldom reached.
pub const MAX_QUANTIFIED_VALUES: u64 = 64;
/// A symbol with at most this many values can be tried at each. Each is a class.
pub const MAX_TRIED_VALUES: u64 = 12;
/// Beyond this many combinations, each symbol's values are tried alone, so that they add up and do
/// not multiply.
pub const MAX_VALUE_COMBINATIONS: usize = 48;
/// Walking a mutant of a larger operation again, for each of its many mutants, takes too long.
pub const MAX_SITES_REWALKED: usize = 150;
/// The inputs and decisions whose choices are combined. Pairs grow with the square of this.
pub const MAX_FACTORS: usize = 48;
/// A choice that takes more steps to reach is tested once, rather than with each of the others.
pub const MAX_PAIRED_PREAMBLE: usize = 48;
/// The solver's work on ruling out combinations of one operation's choices. That only saves
/// searches, so beyond it any combination is tried.
pub const COMBINING_WORK: u64 = 3_000_000;
/// After the solver has given up on this many questions about an operation, it gets half the work
/// for an optional one. Products and quotients can make nearly all of them hard.
pub const HALVING_QUERIES: u64 = 8;
/// The valid calls from the guard, and from the tests, whose arguments are made to wrap. Each is
/// tried at every width.
pub const WRAPPED_CALLS: usize = 32;
/// Witnesses are first looked for among arguments this small, where products are still easy.
pub const SMALL_ARGUMENT: i64 = 16;

// Faults of the model

/// The solver's work on all one-step proofs of the invariant together. A search follows where one
/// fails.
pub const PROOF_WORK: u64 = 600_000;
/// Each proof may take one part in this many of what is left, so that a hard one cannot take all.
pub const PROOF_SHARES: u64 = 6;
/// What each has besides. That is enough for the easy ones, which are nearly all.
pub const OWN_PROOF_WORK: u64 = 3_000;
/// The breadth-first look for a deadlock or a broken clause. A full one is left to `hil explore`.
pub const SURVEY_WORK: u64 = 150_000;
/// Up to this length, the solver looks for a shorter trace, which may need just the right
/// arguments.
pub const MAX_UNROLLED: usize = 12;

// Sequences

/// The arguments of a transition that are looked at in a state. This is done in many states.
pub const TRANSITION_BREADTH: usize = 16;
/// The arguments of its own tests that are tried before those, as checking is cheaper than listing.
pub const KNOWN_ARGUMENTS: usize = 4;
/// The automaton is built up to this many states. It can have one for each set of transitions.
pub const MAX_AUTOMATON_STATES: usize = 512;
/// The tests of one transition for what must stay. Each covers as many variables as it can, so
/// later ones add little.
pub const MAX_STAYING_TESTS: usize = 4;
/// The most promising traces that are tried for each such test, as each try replays a preamble.
pub const STAYING_CANDIDATES: usize = 12;
/// Longer traces count up to something, which is too many steps for such a test.
pub const MAX_STAYING_STEPS: usize = 24;
/// A parameter with at most this many values is tried at each, as any may be the key to the state.
pub const FEW_VALUES: u64 = 16;
/// The same for the only parameter of an operation, and for the combinations of several.
pub const FEW_ARGUMENTS: u64 = 32;
/// The calls of one operation that are made in a state. Those on its paths come first.
pub const MAX_CALLS_IN_A_STATE: usize = 96;

// Machine arithmetic and buffers

/// Of the words that firmware keeps numbers in.
pub const WIDTHS: [u32; 3] = [8, 16, 32];
/// A counter is driven past these. Past the next would take hours.
pub const COUNTED_WIDTHS: [u32; 2] = [8, 16];
/// The first items of a sequence often decide what is done with it, so this many may be kept.
pub const HEADER_LENGTHS: [usize; 5] = [0, 1, 2, 4, 8];
/// A buffer up to this size is filled three times, and a longer one once. One without a bound is
/// filled this far.
pub const SHORT_BUFFER: u64 = 64;
/// The states that are looked at for a way to add or take an item, which may need a call before it.
pub const STATES_PER_ITEM: usize = 32;
/// The evaluator's steps for all buffers. Each call copies the buffer, so a long one takes many.
pub const BUFFER_WORK: u64 = 12_000_000;

// The complete suite: its most states, transitions, steps and calls, at effort 1

/// Where nothing is hidden, the classes leave little to find, so only a small machine gets one.
pub const COMPLETE_AND_OBSERVABLE: [usize; 4] = [64, 256, 400, 2_000];
/// About a minute on a serial line.
pub const COMPLETE: [usize; 4] = [512, 10_000, 60_000, 2_000_000];
/// Each extra state multiplies the suite by the number of calls, and is asked for knowingly.
pub const COMPLETE_WITH_EXTRA_STATES: [usize; 4] = [1_024, 20_000, 600_000, 8_000_000];

// Hidden variables

/// A number with at most this many values has a phase for each, and a table of this size a
/// component for each entry.
pub const FEW_PHASES: u64 = 8;
/// The same for an enumeration, whose elements have no order to go by.
pub const MAX_MODES: u64 = 64;
/// The most calls in one run. A timer that is longer is out of reach of a test.
pub const MAX_RUN: usize = 1 << 22;
/// The most calls in a run whose calls must be made one by one.
pub const MAX_STRETCHES: usize = 256;
/// Up to this many classes of states are all kept. Any further one must have a new pair of features.
pub const FEW_STATE_CLASSES: usize = 200;
/// Each class of states is tried with each class of calls.
pub const MAX_STATE_CLASSES: usize = 600;
/// The steps and the calls that each rank of `counters` may add at effort 1.
pub const RANK_LIMITS: [(usize, usize); 3] =
    [(20_000, 200_000_000), (4_000, 200_000), (1_000, 20_000)];
/// The ways to start a timer again that are tried after each way to end it.
pub const STARTS_PER_ROUND: usize = 3;
/// The conditions that a proof that a variable is dead starts from. Each takes some queries.
pub const MAX_DEAD_CONDITIONS: usize = 48;

// Distinguishing sequences: the pairs of states that each search expands

/// A wrong value that shows at all nearly always does so within this.
pub const NARROW_SEARCH: usize = 120;
/// Pairs of features are far more than features.
pub const WIDE_SEARCH: usize = 250;
/// A few for each value of a counter.
pub const DEEP_SEARCH: usize = 3_000;
/// For a model that is small enough for a complete suite.
pub const EXHAUSTIVE_SEARCH: usize = 5_000;
/// The deep search goes through this many calls at the end of a run one by one.
pub const LAST_CALLS: usize = 12;
/// After this many deep searches in vain for one component, its checks do without.
pub const DEEP_FAILURES: usize = 3;
/// A longer sequence is added once for each branch, not to each of its tests, to save steps.
pub const SHORT_SEQUENCE: usize = 4;
/// The tests that are tried for one fault before it counts as one that cannot be shown. Each takes
/// a search.
pub const TESTS_PER_FAULT: usize = 3;

// The same searches' work at effort 1, in steps of the evaluator

/// For the bookkeeping of one step from a pair.
pub const STEP_WORK: u64 = 30;
/// For finding the classes of states, and again for listing the calls in them.
pub const EXPLORING_WORK: u64 = 4_000_000;
/// For the first rank of `counters`. Each further rank has half as much.
pub const CHECKING_WORK: u64 = 12_000_000;
/// For the checks a second time round.
pub const ROUND_WORK: u64 = 6_000_000;
/// For the checks that follow a long run of calls that change nothing.
pub const DWELLING_WORK: u64 = 4_000_000;
/// For one branch that no test has shown yet.
pub const BRANCH_WORK: u64 = 6_000_000;
/// For the mutants of all operations. Some never show, and would take all there is.
pub const IDENTIFYING_WORK: u64 = 8_000_000;

// Mutants

/// A name is mistaken for this many others, those spelt most like it. All pairs would be quadratic.
pub const CONFUSED_NAMES: usize = 1;
/// An element is mistaken for this many that follow it in its set, for the same reason.
pub const CONFUSED_ELEMENTS: u32 = 3;
/// A longer list loses no element: it is a table, whose entries are mutated one by one anyway.
pub const MAX_THINNED: usize = 8;
/// A hidden difference is followed through this many of the tests that make the call. A call in a
/// common preamble is in nearly all.
pub const MAX_FOLLOWED: usize = 64;

// Walks

/// The evaluator's steps for each step of the walks, about 0.3 ms, so that the time follows the
/// steps asked for.
pub const WALK_WORK_PER_STEP: u64 = 8_000;
/// The most arguments or outcomes that are listed. A walk needs only one.
pub const WALK_BREADTH: usize = 512;
/// The evaluator's work on one call. A walk makes many, so none may take long.
pub const WALK_CALL_WORK: u64 = 400_000;
/// The arguments that are drawn blindly before the guard is asked for some, which costs more.
pub const BLIND_DRAWS: usize = 8;
/// The outcomes that are looked at for one that keeps the invariant, as none may.
pub const OUTCOMES_TRIED: usize = 16;
/// For arguments that no draw hits. The walk can go on by another operation.
pub const WALK_SOLVER_WORK: u64 = 200_000;
/// The solver's clauses are dropped after so many, which keeps the memory of an endless walk flat.
pub const QUESTIONS_PER_SOLVER: usize = 64;
/// The list of guards that it could not meet is dropped at this size, for the same reason.
pub const CLOSED_GUARDS: usize = 1_024;
/// The most numbers of a state that arguments are drawn near, as they are gathered for each draw.
pub const STATE_LANDMARKS: usize = 64;
/// The most such numbers that are taken from one constant, which may be a large table.
pub const NUMBERS_PER_CONSTANT: usize = 64;
/// A range with no more values than this is drawn from evenly: each comes up soon enough.
pub const FEW_INTEGERS: i128 = 8;
/// The tries for a number near a landmark before any will do, as all may lie outside the range.
pub const LANDMARK_TRIES: usize = 4;
/// The most elements that are drawn for a set, which may have no bound.
pub const MAX_DRAWN_ELEMENTS: u64 = 64;
/// An operation's weight in a walk is one of these, since even steps undo each other. At 0, it is
/// called only if no other can be.
pub const OPERATION_WEIGHTS: [usize; 8] = [0, 1, 1, 4, 4, 4, 16, 64];
/// In a walk that has bursts, one step in this many begins one. Bursts fill queues and run timers
/// out.
pub const STEPS_PER_BURST: usize = 8;
/// An operation is rare, and tried first, if its turn has come in vain this many times for each
/// call.
pub const RARITY: u64 = 8;
/// The first walks are this short, so that a shallow fault gets a short report.
pub const SHORTEST_WALK: usize = 16;
/// An operation with no more calls than this is made with each. Walks grow as a power of it.
pub const FEW_CALLS: usize = 16;
/// Otherwise this many are drawn, to hit narrow branches too, and one is kept for each branch.
pub const BRANCH_DRAWS: usize = 128;
/// Numbers up to this are features of their own. Larger ones count by their length in bits, or a
/// counter would fill the population.
pub const EXACT_NUMBERS: i64 = 16;
/// The most random steps that one mutation adds, so that a child stays near its parent.
pub const MUTATION_GROWTH: u64 = 8;
/// A parent is the one with the fewest children among this many, so new niches get their turn.
pub const TOURNAMENT: usize = 4;
/// Breeding ends early once this many children in a row have not survived: coverage has stopped
/// growing.
pub const MAX_FAILED_CHILDREN: usize = 20_000;
/// In steps of the evaluator, for the bookkeeping of a step or a child, so that a trivial model
/// ends too.
pub const BREEDING_OVERHEAD: u64 = 40;

// Many quick calls

/// The choices of one call that are tried. A call with more counts as one whose outcome is not
/// known.
const QUICK_BREADTH: usize = 2_048;
/// The evaluator's work on one such call. There are many, so none may take long.
const QUICK_WORK: u64 = 200_000;

/// For work that makes many calls, such as running a suite against every mutant.
pub fn quick_stepper(instance: &Instance) -> Stepper<'_> {
    Stepper::new(instance, QUICK_BREADTH).with_work_limit(QUICK_WORK)
}
