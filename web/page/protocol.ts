// The messages between the page and the engine. `src/lib.rs` has the other side.

/** What has been typed for a parameter. With a `file`, it is read as the contents of one that has this name. */
export interface Setting {
  name: string;
  text: string;
  file: string | null;
}

/** All that the user has put in. Links and drafts store it, so a change needs a new version of both. */
export interface Problem {
  name: string;
  text: string;
  parameters: Setting[];
  expression: string;
}

export interface Example {
  kind: string;
  name: string;
  text: string;
}

/** A stretch of the problem's text, and what there is to say of it. */
export interface Marked {
  from: number;
  to: number;
  text: string;
}

export interface Candidate {
  name: string;
  sort: string;
  detail: string;
  documentation: string;
}

export interface Parameter {
  name: string;
  type: string;
  doc: string;
  default: string;
  choices: string[];
  isText: boolean;
  lines: string[] | null;
  mistake: string | null;
}

export interface Answer {
  name: string;
  doc: string;
  text: string;
  json: string;
  /** Empty if it has no picture. */
  svg: string;
  isPicture: boolean;
}

export interface Progress {
  step: number;
  steps: number | null;
  states: number;
  best: string | null;
}

export interface Position {
  picture: string;
  players: string[];
  mover: number | null;
  moves: string[];
}

export interface Advice {
  best: number[];
  outlook: string;
}

type Nothing = Record<string, never>;

/** Each request, with its reply. */
export interface Requests {
  examples: [Nothing, Example[]];
  decode: [{ name: string }, string];
  colours: [{ problem: Problem }, Marked[]];
  mistakes: [{ problem: Problem }, Marked[]];
  describe: [{ problem: Problem; at: number }, Marked | null];
  complete: [{ problem: Problem; at: number }, Candidate[]];
  format: [{ problem: Problem }, string];
  form: [{ problem: Problem; findsDefaults: boolean }, Parameter[] | null];
  run: [{ problem: Problem; memory: number }, number];
  play: [{ problem: Problem; memory: number; model: string; seed: number }, Position];
  move: [{ place: number }, { made: string | null; position: Position }];
  undo: [{ moves: number }, Position];
  advise: [Nothing, Advice];
}

/** What comes before a reply. */
export type News = { asking: string } | { answer: Answer } | { progress: Progress } | { remark: string };

export interface Trouble {
  text: string;
  isLimit: boolean;
  /** The engine was stopped in the middle of something, and can't be used again. */
  isFatal?: boolean;
}

export type FromWorker = News | { reply: unknown } | { failure: Trouble };

export type ToWorker = { module: WebAssembly.Module } | { request: string; attached?: Uint8Array };

function isSetting(value: unknown): value is Setting {
  const { name, text, file } = (value ?? {}) as Partial<Setting>;
  return typeof name === "string" && typeof text === "string" && (file === null || typeof file === "string");
}

/** Checks stored data, and keeps only the parts that belong. */
export function asProblem(value: unknown): Problem | null {
  const { name, text, parameters, expression } = (value ?? {}) as Partial<Problem>;
  if (typeof name !== "string" || typeof text !== "string" || typeof expression !== "string") return null;
  if (!Array.isArray(parameters) || !parameters.every(isSetting)) return null;
  return { name, text, parameters: parameters.map(({ name, text, file }) => ({ name, text, file })), expression };
}
