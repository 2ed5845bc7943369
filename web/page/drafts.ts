// Work in progress, in the browser's storage. Each draft has an entry of its own, so opening a link, an example or a second tab
// overwrites none.

import { asProblem, type Problem } from "./protocol";

const PREFIX = "trellis.draft.v1.";
const CURRENT = "trellis.current.v1";

export interface Draft {
  id: string;
  problem: Problem;
  /** It came from a link, and has not been run. */
  isUnread: boolean;
  changed: number;
}

export function newDraft(problem: Problem, isUnread = false): Draft {
  return {
    id: `${Date.now()}-${crypto.getRandomValues(new Uint32Array(1)).join()}`,
    problem,
    isUnread,
    changed: Date.now(),
  };
}

/** A browser may forbid storage altogether. */
function unlessForbidden<T>(work: () => T): T | null {
  try {
    return work();
  } catch {
    return null;
  }
}

export function findDraft(id: string): Draft | null {
  return unlessForbidden(() => {
    const stored = JSON.parse(localStorage.getItem(PREFIX + id) ?? "") as Partial<Draft>;
    const problem = asProblem(stored.problem);
    return problem && { id, problem, isUnread: stored.isUnread === true, changed: Number(stored.changed) };
  });
}

/** The latest first. */
export function allDrafts(): Draft[] {
  const keys = (unlessForbidden(() => Object.keys(localStorage)) ?? []).filter((key) => key.startsWith(PREFIX));
  return keys.flatMap((key) => findDraft(key.slice(PREFIX.length)) ?? []).sort((a, b) => b.changed - a.changed);
}

/** Tells whether the browser kept it. If another tab has changed it meanwhile, it becomes a new draft. */
export function saveDraft(draft: Draft): boolean {
  const stored = findDraft(draft.id);
  const id = stored && stored.changed !== draft.changed ? newDraft(draft.problem).id : draft.id;
  const saved = { ...draft, id, changed: Date.now() };
  return Boolean(
    unlessForbidden(() => {
      localStorage.setItem(PREFIX + id, JSON.stringify(saved));
      return Object.assign(draft, saved);
    }),
  );
}

export function deleteDraft(draft: Draft): void {
  unlessForbidden(() => localStorage.removeItem(PREFIX + draft.id));
}

/** What this tab shows, or else what any showed last: `draft:ID` or `example:NAME`. */
export function lastChoice(): string | null {
  return unlessForbidden(() => sessionStorage.getItem(CURRENT) ?? localStorage.getItem(CURRENT));
}

export function rememberChoice(choice: string): void {
  unlessForbidden(() => [sessionStorage, localStorage].forEach((storage) => storage.setItem(CURRENT, choice)));
}
