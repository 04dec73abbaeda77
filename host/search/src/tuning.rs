//! The numbers that trade the time of a search against what it finds and proves.
//!
//! Work is in units of [`Budget`](hil_solver::Budget), roughly a microsecond, unless it is said to be
//! the evaluator's. It is counted, never timed. A spent budget is never a proof, so no number here
//! can make an answer wrong. But most of them decide which tests a suite has.

// Single calls

/// The choices of one call that are tried as a rule. A search makes many calls.
pub const CALL_BREADTH: usize = 512;
/// The same where a proof needs all of them, or a sample has missed the wanted outcome.
pub const FULL_BREADTH: usize = 1 << 14;
/// The evaluator's work on one call. A search makes many, so few may take long.
pub const CALL_WORK: u64 = 400_000;
/// The same for a second try, so that an operation with a long loop is still tested.
pub const LONG_CALL_WORK: u64 = 8_000_000;
/// So many second tries are made in all, as each takes as long as twenty calls.
pub const MAX_LONG_CALLS: u32 = 8;
/// The evaluator takes about this many steps in a unit of work.
pub const STEPS_PER_WORK: u64 = 24;
/// The solvers of other operations are dropped when together they are larger, to bound memory.
pub const MAX_KEPT_SOLVER_SIZE: u64 = 200_000;
/// Or when there are this many, as even a small one has tables for the whole model.
pub const MAX_KEPT_SOLVERS: usize = 48;
/// One that has grown by this much since its first goal starts afresh, as all that it has been asked
/// slows each answer.
pub const MAX_SOLVER_GROWTH: u64 = 60_000;
/// One question to the solver about a single call, which may be asked in many states.
pub const QUERY_WORK: u64 = 300_000;
/// The solver's proposals for one call. Where the evaluator rejects a few, the encoding is too
/// loose for more to help.
pub const MAX_PROPOSALS: usize = 3;
/// The members that are compared to find one whose outcome keeps the invariant, as none may.
pub const MEMBERS_COMPARED: usize = 16;
/// The most initial states that are listed, as each is a node of every graph.
pub const MAX_STARTS: usize = 1 << 12;

// Sharing the work among goals

/// What the first goals may take at each depth, at effort 1. Most need only a glance.
pub const GOAL_WORK: [u64; 3] = [10_000, 60_000, 800_000];
/// After this much work at a depth a goal gets half of that, so that hard goals cannot add up.
pub const HALVING_WORK: [u64; 3] = [300_000, 400_000, 600_000];
/// Each so many operations add as much again, since they bring goals of their own.
pub const OPERATIONS_PER_HALVING: u64 = 4;
/// What the methods whose results serve all goals may take, in all slices together.
pub const SHARED_WORK: u64 = 2_000_000;
/// Added to that for each operation, as a larger model has more slices.
pub const SHARED_WORK_PER_OPERATION: u64 = 400_000;
/// Beyond this many, an operation adds only a quarter as much, to bound the time for a huge model.
pub const FULLY_COUNTED_OPERATIONS: u64 = 24;
/// What a first-order proof may take at first, and after how much in failed ones it gets half.
pub const FIRST_ORDER_WORK: (u64, u64) = (400_000, 400_000);
/// How many variables each region may add to those of the goal, and how many it may have in any
/// case. Most goals are decided near their own variables.
pub const REGION_MARGINS: [(usize, usize); 2] = [(20, 40), (64, 96)];
/// A known region serves for another of which it lacks at most one variable in this many, since a
/// new one has to be explored anew.
pub const REGION_TOLERANCE: usize = 8;

// Sharing it among methods

/// Exploration before the first goal. It exhausts small slices, and so finds their shortest paths.
pub const FIRST_EXPLORATION: u64 = 12_000;
/// A slice with at most this many states is small, even if each call takes long to evaluate.
pub const FEW_STATES: u64 = 4_096;
/// So one whose types allow no more gets this much, which saves shortening every path.
pub const FIRST_EXPLORATION_OF_FEW: u64 = 400_000;
/// Each method's share in its first turn at a goal. It is small, as any of them may be the quick
/// one.
pub const FIRST_SHARE: u64 = 4_000;
/// Each turn multiplies the share by this, so that the turns before cost a fraction of the last.
pub const SHARE_GROWTH: u64 = 4;
/// What goals count as having spent before the first, so that the shared methods begin at once.
pub const HEAD_START: u64 = 40_000;
/// A pace is the quarters of the goals' own work that a shared method gets, and its most at effort
/// 1. Diagrams get the highest, as finished ones answer every goal.
pub const DIAGRAM_PACE: (u64, u64) = (10, 1_500_000);
/// Added to their most, as each operation has a relation of its own.
pub const DIAGRAM_WORK_PER_OPERATION: u64 = 50_000;
/// Driving counters proves nothing, and so gets little.
pub const COUNTER_PACE: (u64, u64) = (2, 500_000);
/// Filling buffers with the solver soon comes to an end, and many goals wait for it.
pub const FILLING_PACE: (u64, u64) = (12, 500_000);
/// So does proving guesses, and each goal that they rule out would take all that it is given.
pub const GUESSING_PACE: (u64, u64) = (12, 1_000_000);
/// The largest buffer, or range of a counter, that is filled before any goal asks for that.
pub const MAX_FILLED: u64 = 4_096;
/// Exploration that may list every state ends in a proof, and so gets much.
pub const EXHAUSTIVE_PACE: (u64, u64) = (8, 4_000_000);
/// Exploration that has to sample calls never does.
pub const SAMPLING_PACE: (u64, u64) = (2, 500_000);
/// Exploration of a model that breaks its invariant, before any proof: only it goes past the break.
pub const FAULTY_EXPLORATION: u64 = 200_000;
/// The same for an operation that would otherwise have no test at all.
pub const LAST_RESORT_EXPLORATION: u64 = 3_000_000;

// The graph of known states

/// A step costs 1. One whose outcome the controller may choose is worth a long detour to avoid.
pub const CHOICE_COST: u64 = 1 << 12;
/// A state that breaks the invariant is worth any detour at all.
pub const BROKEN_COST: u64 = 1 << 40;
/// The calls of one operation in a first look at a state. More would keep the search shallow.
pub const FIRST_LOOK_BREADTH: usize = 32;
/// The same for a survey, which wants the shortest trace more than a deep one.
pub const SURVEY_BREADTH: usize = 512;
/// Such a sample is spread over this many calls, so that they differ in their first argument too.
pub const SAMPLE_SPREAD: usize = 1_024;
/// Exploration stops when nodes and edges take about this much, as each slice has a graph.
pub const MAX_GRAPH_BYTES: usize = 96 << 20;
/// What depends on more columns is not remembered, as their values seldom come up again.
pub const MEMO_COLUMNS: usize = 6;
/// Bounds the memory of each predicate and each guard.
pub const MEMO_ENTRIES: usize = 1 << 13;
/// One look through the known states for a member. Every goal takes several.
pub const SCAN_WORK: u64 = 20_000;
/// One look through all states that there are, which is worth more as it is a proof.
pub const FINAL_SCAN_WORK: u64 = 2_000_000;
/// A survey asks after this much work whether it has seen enough, so that it can stop early.
pub const SURVEY_STRETCH: u64 = 1_000;

// Guided search

/// The greatest branch distance. Counting is no way to get further than this.
pub const FAR: u32 = 1 << 18;
/// A condition that is false outweighs any number's distance from its target.
pub const MISS: u64 = 64 * FAR as u64;
/// For a condition of unknown rarity: as if one in four to seven known states met it.
pub const USUAL_WEIGHT: u64 = 3;
/// The known states that are measured to find the nearest, as each takes an evaluation.
pub const MAX_MEASURED: usize = 64;
/// The same for the work on those, as one evaluation may go through a large table.
pub const MEASURING_WORK: u64 = 4_000;
/// The numbers of the goal that are tried as arguments, as each multiplies the calls.
pub const MAX_LANDMARKS: usize = 12;
/// The arguments, such as the keys of a table, for each of which a state's distance is measured.
/// Each takes an evaluation.
pub const MAX_STEERED: u64 = 64;
/// What one counter may take before the next has its turn. Some never end.
pub const COUNTER_TURN_WORK: u64 = 1_000;

// The solver's paths

/// Each doubles the calls of the one before, so the shallow ones add little to the deepest.
pub const UNROLLING_DEPTHS: [usize; 6] = [0, 1, 3, 7, 15, 31];
/// How far it looks where no single step leads nearer the goal. One path may need many such
/// detours.
pub const DETOUR_DEPTHS: [usize; 3] = [1, 3, 7];
/// Proving narrower ranges for a slice's variables. It is done once, and makes every encoding
/// smaller.
pub const TIGHTENING_WORK: u64 = 400_000;
/// One question to finished diagrams, which every goal asks.
pub const DIAGRAM_QUERY_WORK: u64 = 100_000;

// Shortening a path

/// Dropping steps takes quadratic time, so a longer path is not tried as a whole.
pub const MAX_SHORTENED: usize = 64;
/// Such a path is cut into stretches, and tried without each. Their number times its length is at most this.
pub const MAX_RETRACED: usize = 2_000;
/// If it stays long, only so many last steps are tried: the rest is counting.
pub const SHORTENED_END: usize = 12;
/// A path that calls one operation this often may be counting where it could jump.
pub const SUSPICIOUS_REPEATS: usize = 4;
/// The lengths at which the solver looks for that jump. A longer one would save little.
pub const SHORTCUT_DEPTHS: [usize; 3] = [1, 3, 7];
/// For that search. It is small, as the goal has a path already.
pub const SHORTCUT_WORK: u64 = 4_000;

// Further members of a goal

/// The tries for a member that is new, as a small class may have none.
pub const MEMBER_DRAWS: usize = 6;
/// For each try. It is small, as the class has a test already.
pub const MEMBER_DRAW_WORK: u64 = 40_000;
/// A drawn state may cost this much more than twice the cheapest, which keeps the tests short.
pub const DRAW_LEEWAY: u64 = 64;
/// The most steps from a known member to the drawn one: enough to set a few variables.
pub const DRAW_DEPTH: usize = 3;

// Choosing constants

/// The solutions that are compared to pick one, as there may be any number.
pub const CONSTANTS_COMPARED: usize = 200;
/// Numbers and sizes near this are picked: room for "none, one, many", and still quick to fill.
pub const ROOMY: i128 = 3;
/// For a solution that the evaluator does not find. Without one there are no tests.
pub const CONSTANTS_SOLVER_WORK: u64 = 2_000_000;
/// Surveying the model with all those solutions, which delays every command that needs constants.
pub const COMPARING_WORK: u64 = 400_000;
/// The same with one of them, so that a bad one leaves work for the rest.
pub const SOLUTION_SURVEY_WORK: u64 = 20_000;
/// Charged for setting one up, which no survey counts.
pub const SOLUTION_SETUP_WORK: u64 = 1_000;

// Proofs

/// The solver's work on one claim at effort 1, so that a hard one does not hold up the rest.
pub const CLAIM_WORK: u64 = 3_000_000;
/// The most states, and values of one parameter or choice, that are tried one by one. They
/// multiply.
pub const MAX_CHECKED_VALUES: u64 = 4_096;
/// The evaluator's steps on all those states for one claim, as each may be costly.
pub const MAX_CHECKING_STEPS: u64 = 20_000_000;

/// The claims that are thought of to rule out one goal for sets of every size, and those of them
/// that are tried. Each takes a proof for each operation.
pub const MAX_CLAIMS: (usize, usize) = (256, 16);
/// A claim may be about each value of an enumeration that has at most so many.
pub const MAX_MODE_VALUES: u64 = 12;
/// The known states in which a claim is checked first, which is quicker than a proof that fails.
pub const MAX_SEEN: usize = 512;

// Exploring every state

/// The values that are tried for one parameter or choice: as many as any set that can be listed.
pub const EXPLORE_BREADTH: usize = 1 << 20;
/// The evaluator's work on the constants. Far more than a call may do, since it is done only once.
pub const ALL_CONSTANTS_WORK: u64 = 100_000_000;
/// The values that a call's unassigned results are counted with, as each is a transition.
pub const MAX_OPEN_RESULTS: u64 = 1 << 10;
/// The evaluator's work on an assertion in each state. Assertions are no part of the state space,
/// so a costly one must not hold up the search.
pub const ASSERTION_WORK: u64 = 20_000;
/// The values that are tried for one parameter or choice, merely to see that some call is enabled.
pub const DEADLOCK_BREADTH: usize = 64;
/// For all of one thread's memos together, so that memory does not grow with the operations.
pub const MEMO_BYTES: usize = 16 << 20;
/// Bounds the successors of one state by one operation, and those of one run of states, which wait
/// in memory to be merged.
pub const MAX_SUCCESSOR_BYTES: usize = 32 << 20;
/// Enough states to keep each thread busy for far longer than it takes to start.
pub const BATCH_PER_THREAD: usize = 2048;
/// Each thread gets about this many runs of a batch, so that all end at about the same time.
pub const RUNS_PER_THREAD: u32 = 8;
/// Fewer states than this take less time than starting a thread does.
pub const MIN_STATES_PER_THREAD: usize = 24;

/// A leap ends within this many calls from the start, which take a board about half an hour.
pub const MAX_PATH_CALLS: u64 = 1 << 24;
/// Fewer calls are made one by one.
pub const MIN_LEAP: usize = 32;
/// The comparisons of a counter at which one leap stops.
pub const MAX_THRESHOLDS: usize = 64;
/// The nodes that are kept as starts of a count: for one call, and for all.
pub const MAX_COUNTS: (usize, usize) = (8, 64);
/// What it takes to prove a stretch, besides the evaluator's own calls.
pub const STRETCH_WORK: u64 = 8;
