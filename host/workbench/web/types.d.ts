// What the server sends. `status.rs` and `hil::interactive` make it.

type Child = Node | string | number | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>;

interface View {
  element: HTMLElement;
  update(status: Status, source: Source, parameters: URLSearchParams): void;
  /** For a key that is pressed outside any field. Returns whether it has used it. */
  press?(key: string): boolean;
}

interface Line { file: string; line: number }
interface Place extends Line { span: [number, number] }
interface Problem { message: string; help?: string | null; file?: string | null; line?: number | null }
interface Rejection { error: string; diagnostics: (Problem & { severity: string })[] }

interface Status {
  version: number;
  revisions: Record<"source" | "edits" | "tests" | "oracles" | "animator" | "animation" | "runs", number>;
  saved: Generation;
  draft: Generation | null;
  target: string | null;
  is_armed: boolean;
  usage: Usage | null;
  notice: { purpose: Purpose; text: string; exit_status: number; run: number | null } | null;
  command: string;
  log: string[];
}
type Purpose = "animation" | "observation" | "run";
interface Usage { purpose: Purpose; target: string; is_armed: boolean; is_stopping: boolean; done: number; total: number; failed: number }
interface Generation { stage: "busy" | "done" | "cancelled" | "failed"; progress: string | null; error: Rejection | null; cost: Cost | null }
interface Cost {
  tests: number;
  steps: number;
  classes: Record<string, number>;
  left_out: string[];
  guarantee: { statement: string } | null;
  operations: { name: string; tests: number; steps: number }[];
}

interface Source {
  name: string | null;
  path: string;
  summary: string | null;
  author: string;
  files: SourceFile[];
  diagnostics: Diagnostic[];
  requirements: { name: string; place: Place }[];
  operations: string[];
  targets: KnownTarget[];
  choices: {
    file: string;
    model: string;
    saved: object | null;
    levels: { name: string; strategies: string[] }[];
    strategies: { name: string; summary: string }[];
  };
  commands: { check: string; classes: string };
}
interface SourceFile { path: string; text: string | null; digest: string }
interface Diagnostic { severity: string; message: string; help: string | null; place: Place | null }
interface KnownTarget { name: string; is_physical: boolean; is_emulated: boolean; is_always_armed: boolean }
interface Verdict { verdict: string; headline: string }
interface Evidence {
  number: number;
  verdict: Verdict;
  changes: string[] | null;
  files: FileEvidence[];
  ratios: [string, number, number][];
  requirements: [string, string][];
}
interface FileEvidence { digest: string; blamed: number[]; points: { line: number; span: [number, number]; miss: string | null }[] }

interface Animator { picture: (PictureFile & { error?: string; help?: string }) | null; drawable: string[]; is_chart: boolean }
interface PictureFile {
  svg: string | null;
  box: Record<string, string | number> | null;
  objects: { id: string | null; tag: string | null }[];
  events: { id: string | null; operation: string | null; hovers: Hover[] | null }[];
  problems: string[];
}
interface Hover { id?: string; attr?: string; enter?: string; leave?: string }
interface PictureState { values: [string, string, string][]; problems: string[] }
interface Difference { name: string; expected: string; observed: string; assigned_at: Line | null }
interface Variable { name: string; value: string; was: string | null; shown: string | null; differs: boolean }
interface Offer {
  name: string;
  parameters: string[];
  arguments: string[];
  is_complete: boolean;
  obstacles: { text: string; place: Line; values: string[]; is_over_arguments: boolean }[];
  error: string | null;
}
interface Moment {
  revision: number;
  position: number;
  length: number;
  history: { number: number; call: string; results: string[] }[];
  variables: Variable[];
  constants: { name: string; value: string }[];
  operations: Offer[];
  outcomes: { changes: string[]; is_chosen: boolean }[];
  broken: { message: string; place: Line | null } | null;
  board: { is_in_step: boolean; departure: { call: string | null; differences: Difference[] } | null } | null;
  message: { blame: string | null; text: string; help: string | null; place: Line | null } | null;
  picture?: PictureState;
  board_picture?: PictureState;
  signals_html: string | null;
}
interface Diagram {
  title: string;
  variable: string;
  nodes: { name: string; value: string | null; is_initial: boolean; box: [number, number, number, number] }[];
  arrows: { leaves: number[]; path: string; heads: [boolean, boolean]; text: string }[];
  common_label: string | null;
  labels: { x: number; y: number; lines: string[] }[];
  left_out: number;
}

type TemplateRow = [id: string, operation: number, kind: string, depth: number, strategy: string, conditions: string, status: string | null];
type TestRow = [id: string, operation: number, kind: string, steps: number, call: string];
interface Rows { operations: string[]; templates: TemplateRow[]; tests: TestRow[]; warnings: Problem[] }
interface Edit { key: string[]; value: unknown; line: string }
interface Explanation {
  templates: {
    id: string;
    kind: string;
    parent: string | null;
    strategy: string;
    aims: { text: string; place: string }[];
    predicate: string;
    status: string | null;
    reason: string | null;
    oracle: string | null;
    splits: { strategy: string; children: string[]; covers?: boolean | null; gap?: string | null; disjoint?: boolean | null; overlap?: string | null }[];
  }[];
  tests: { id: string; aim: string | null; calls: string[]; body: number }[];
}

interface Signed { decision: string; author: string; date: string; rationale: string; place: string; stale: string | null }
interface Case {
  id: string;
  operation: string;
  predicate: string;
  state: Record<string, string>;
  call: string;
  standing: "undecided" | "stale" | "decided";
  policy: string | null;
  oracles: Signed[];
  steps: string[];
  clauses: { text: string; place: Line; operations: string[] }[];
  board: { text: string; source: string; decision: string | null } | null;
}
interface Queue {
  file: string;
  version: string;
  classes: Case[];
  entries: (Signed & { operation: string; clause: string; class: string | null; summary: string; classes: number })[];
  decided: number;
  undecided: number;
  stale: number;
}

interface RunHead { id: number; command: string; started: string; milliseconds: number; ending: string; label: string | null; host: string }
interface StoredRun extends RunHead {
  jobs: { name: string; model: string; tests: number; boards: { name: string; build: string; passed: number; failed: number }[] }[];
}
interface Sighting { run: number; board: string }
interface Change { test: string; first_failure?: Sighting; by?: Sighting; last?: Sighting; micros?: number; usual_micros?: number }
type ChangeKind = "newly_failing" | "still_failing" | "fixed" | "flaky" | "slower";
interface StoredRuns { runs: StoredRun[]; jobs: ({ name: string } & Record<ChangeKind, Change[]>)[] }
type ResultRow = [verdict: string, id: string, kind: string, call: string, board: string, message: string];
interface RunParts extends Verdict {
  run: RunHead;
  counts: [string, number][];
  closing: string[];
  changes: string[] | null;
  jobs: JobParts[];
}
interface JobParts {
  name: string;
  model: string;
  verdict: string;
  steps: number;
  flaky: number;
  /** One of the notes. */
  guarantee: string | null;
  notes: string[];
  boards: { name: string; kind: string; build: string; problem: Problem | null }[];
  findings_html: string;
  requirements_html: string;
  tests: ResultRow[];
}
