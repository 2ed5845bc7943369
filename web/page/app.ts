// Ties the parts of the page to the one problem that is open.

import { Answers } from "./answers";
import { Client } from "./client";
import { byId, element, messageOf } from "./dom";
import {
  allDrafts,
  deleteDraft,
  type Draft,
  findDraft,
  lastChoice,
  newDraft,
  rememberChoice,
  saveDraft,
} from "./drafts";
import { Editor } from "./editor";
import { chooseFile, download } from "./files";
import { Form } from "./form";
import { Game } from "./game";
import { fromFragment, isLink, toFragment } from "./link";
import type { Example, Problem } from "./protocol";
import { Status } from "./status";

const FIRST_CHOICE = "example:queens";
const BLANK = "## What this puzzle is.\n\nparam n = 10\n\nask answer = n * n\n";
const FORM_DELAY_MS = 250;

function plain(name: string, text: string): Problem {
  return { name, text, parameters: [], expression: "" };
}

export function notify(text: string): void {
  byId("notice", "p").textContent = text;
}

export class App {
  private draft = newDraft(plain("untitled", BLANK));
  /** The value in the menu of problems. It is empty for a link. */
  private choice = "";
  private formTimer: number | undefined;
  private readonly menu = byId("problems", "select");
  private readonly expression = byId("expression", "input");
  private readonly status = new Status();
  private readonly runner: Client;
  private readonly editor: Editor;
  private readonly form: Form;
  private readonly answers: Answers;
  private readonly game: Game;

  /** `helper` answers the editor and the form. Runs have a worker of their own. */
  constructor(
    module: WebAssembly.Module,
    private readonly helper: Client,
    private readonly examples: Example[],
  ) {
    this.runner = new Client(module);
    this.editor = new Editor(byId("editor", "section"), helper, (text) => this.change({ text }));
    this.form = new Form(byId("parameters", "details"), byId("fields", "div"), helper, {
      set: (name, setting) => {
        const others = this.draft.problem.parameters.filter((other) => other.name !== name);
        this.change({ parameters: setting ? [...others, setting] : others });
      },
      run: () => void this.run(),
    });
    this.answers = new Answers(byId("answers", "section"), this.runner, this.status, (answers) =>
      this.form.show(answers),
    );
    this.game = new Game(byId("game", "section"), this.runner, this.status, () => this.play());
    this.listen();
  }

  private listen(): void {
    const attempt = (work: () => Promise<void> | void): void => {
      notify("");
      new Promise((resolve) => resolve(work())).catch((error: unknown) => notify(messageOf(error)));
    };
    const actions: Record<string, () => Promise<void> | void> = {
      run: () => this.runAndReveal(),
      stop: () => this.runner.stop(),
      play: () => this.play(),
      format: () => this.editor.format(),
      share: () => this.share(),
      new: () => this.openNew(plain("untitled", BLANK)),
      open: async () => {
        const { name, text } = await chooseFile(this.helper);
        this.openNew(plain(name.replace(/\.\w*$/, ""), text));
      },
      save: () => this.save(),
      rename: () => this.rename(),
      delete: () => this.delete(),
    };
    for (const [id, action] of Object.entries(actions)) byId(id, "button").onclick = () => attempt(action);
    this.menu.onchange = () => attempt(() => this.choose(this.menu.value));
    this.expression.oninput = () => this.change({ expression: this.expression.value });
    addEventListener("hashchange", () => isLink(location.hash) && attempt(() => this.start()));
    addEventListener("keydown", (event) => {
      const isRun = event.key === "Enter" && (event.ctrlKey || event.metaKey || event.target === this.expression);
      const isFormat = event.code === "KeyF" && event.shiftKey && event.altKey;
      const isStop = event.key === "Escape" && !event.defaultPrevented;
      const id = isRun ? "run" : isFormat ? "format" : isStop ? "stop" : null;
      if (!id) return;
      event.preventDefault();
      byId(id, "button").click();
    });
  }

  /** Opens the link in the address, or else what was open last. */
  async start(): Promise<void> {
    try {
      if (isLink(location.hash)) {
        this.open(newDraft(await fromFragment(location.hash), true), "");
        return notify("This problem came from a link. Nothing runs until you press Run.");
      }
    } catch (error) {
      notify(messageOf(error));
    }
    this.choose(lastChoice() ?? FIRST_CHOICE);
  }

  private choose(choice: string): void {
    const example = this.examples.find(({ name }) => choice === `example:${name}`);
    const draft = example ? newDraft(plain(example.name, example.text)) : findDraft(choice.replace("draft:", ""));
    if (draft) this.open(draft, choice);
    else if (choice !== FIRST_CHOICE) this.choose(FIRST_CHOICE);
  }

  private open(draft: Draft, choice: string): void {
    this.editor.open(draft.problem, this.draft.id, draft.id);
    this.draft = draft;
    this.expression.value = draft.problem.expression;
    this.game.forget();
    this.answers.clear();
    this.status.clear();
    this.form.clear();
    this.select(choice);
    this.refreshForm();
  }

  private openNew(problem: Problem): void {
    this.open(newDraft(problem), "");
    this.change({});
  }

  private select(choice: string): void {
    this.choice = choice;
    if (choice) {
      rememberChoice(choice);
      history.replaceState(null, "", location.pathname + location.search);
    }
    const group = (label: string, options: HTMLOptionElement[]): HTMLElement[] =>
      options.length > 0 ? [element("optgroup", { label }, ...options)] : [];
    const when = (time: number): string =>
      new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "medium" });
    const drafts = allDrafts().map(
      ({ id, problem, changed }) => new Option(`${problem.name} (${when(changed)})`, `draft:${id}`),
    );
    const ofKind = (own: string): HTMLOptionElement[] =>
      this.examples.filter(({ kind }) => kind === own).map(({ name }) => new Option(name, `example:${name}`));
    this.menu.replaceChildren(
      ...group("From a link", choice ? [] : [new Option(this.draft.problem.name, "")]),
      ...group("Your drafts", drafts),
      ...[...new Set(this.examples.map(({ kind }) => kind))].flatMap((kind) => group(kind, ofKind(kind))),
    );
    this.menu.value = choice;
    byId("delete", "button").disabled = !choice.startsWith("draft:");
  }

  /** The first change to an example or a link makes it a draft. */
  private change(part: Partial<Problem>): void {
    Object.assign(this.draft.problem, part);
    this.store();
    this.answers.outdate();
    this.game.outdate();
    this.form.outdate();
    clearTimeout(this.formTimer);
    this.formTimer = setTimeout(() => this.refreshForm(), FORM_DELAY_MS);
  }

  private store(): void {
    if (!saveDraft(this.draft)) {
      notify("The browser won't store this work, so a reload would lose it. Save it, or delete some drafts.");
    } else if (this.choice !== `draft:${this.draft.id}` || location.hash) {
      this.select(`draft:${this.draft.id}`);
    }
  }

  private save(): void {
    const { name, text, parameters } = this.draft.problem;
    download(`${name}.problem`, "application/octet-stream", text);
    if (parameters.length === 0) return;
    const names = parameters.map((setting) => setting.name).join(", ");
    notify(`The file doesn't hold what you have set for ${names}. A link does, and each board has its own Save.`);
  }

  private rename(): void {
    const name = prompt("The name of this problem:", this.draft.problem.name)?.trim();
    if (!name) return;
    this.change({ name });
    this.select(this.choice);
  }

  private delete(): void {
    if (!confirm(`Delete your draft of ${this.draft.problem.name}?`)) return;
    deleteDraft(this.draft);
    this.choose(`example:${this.draft.problem.name}`);
  }

  private refreshForm(): void {
    void this.form.refresh(this.draft.problem, !this.draft.isUnread);
  }

  /** The user has asked for the problem to run, so its defaults may too. */
  private trust(): void {
    if (!this.draft.isUnread) return;
    this.draft.isUnread = false;
    if (this.choice) this.store();
    this.refreshForm();
  }

  private run(): Promise<void> {
    this.trust();
    this.game.close();
    return this.answers.run(this.draft.problem);
  }

  private async runAndReveal(): Promise<void> {
    await this.run();
    const section = byId("answers", "section");
    const isOutOfSight = section.getBoundingClientRect().top > innerHeight - 160;
    if (isOutOfSight && !section.classList.contains("stale")) section.scrollIntoView({ block: "start" });
  }

  private play(): void {
    this.trust();
    this.answers.clear();
    this.game.start(this.draft.problem);
  }

  private async share(): Promise<void> {
    const link = new URL(await toFragment(this.draft.problem), location.href).href;
    try {
      await navigator.clipboard.writeText(link);
      notify("The link is copied. It holds the problem and its parameters.");
    } catch {
      // There is no clipboard without HTTPS.
      prompt("This link holds the problem and its parameters:", link);
    }
  }
}
