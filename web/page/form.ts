// A field for each parameter. An empty one leaves the default.

import { Board, gridOf } from "./board";
import type { Client } from "./client";
import { button, element, messageOf, prose } from "./dom";
import { chooseFile, download } from "./files";
import type { Answer, Parameter, Problem, Setting } from "./protocol";

/** A longer file is not put on the screen. */
const SHOWN_CHARACTERS = 100_000;
const MOST_ROWS = 8;
/** What messages call a text that was made by clicks. */
const FROM_BOARD = "the board";

export interface FormEvents {
  /** With `null`, the parameter goes back to its default. */
  set(name: string, setting: Setting | null): void;
  /** A cell has been clicked, or Enter pressed in a field of one line. */
  run(): void;
}

class Field {
  readonly element: HTMLElement;
  board: Board | null = null;
  private readonly control: HTMLTextAreaElement | HTMLSelectElement;
  private readonly mistake = element("p", { className: "mistake", role: "status" });
  private readonly boardPlace = element("div");
  private readonly reset = button("Reset", () => this.swap());
  private readonly save = button("Save", () => this.download());
  private setting: Setting | null = null;
  /** What Reset took away, until anything else is set. */
  private removed: Setting | null = null;

  constructor(
    readonly parameter: Parameter,
    setting: Setting | null,
    client: Client,
    private readonly events: FormEvents,
  ) {
    const { name, type, doc, choices } = parameter;
    this.control = choices.length > 0 ? this.menu() : this.textArea();
    this.control.id = `parameter-${name}`;
    this.control.oninput = () => {
      const text = this.control.value.replace(/^\uFEFF/, "");
      this.report(text.trim() ? { name, text, file: null } : null);
    };
    const choose = (): void => {
      chooseFile(client).then(
        (file) => this.set({ name, text: file.text, file: file.name }),
        (error: unknown) => (this.mistake.textContent = messageOf(error)),
      );
    };
    const takesFile = choices.length === 0 && !["int", "float", "ratio"].includes(type);
    const label = element(
      "label",
      { htmlFor: this.control.id },
      element("b", {}, name),
      " ",
      element("span", {}, type),
    );
    const chooser = button("File…", choose, { ariaLabel: `Choose a file for ${name}`, hidden: !takesFile });
    const heading = element("div", { className: "heading" }, label, this.reset, this.save, chooser);
    this.element = element(
      "div",
      { className: "field" },
      heading,
      this.boardPlace,
      this.control,
      this.mistake,
      prose(doc),
    );
    this.element.classList.toggle("wide", parameter.isText || doc.length > 80);
    this.save.ariaLabel = `Download ${name}`;
    this.setting = setting;
    this.fill(setting);
    this.fit();
  }

  private menu(): HTMLSelectElement {
    const options = this.parameter.choices.map((choice) => new Option(choice));
    return element("select", {}, new Option(`default: ${this.parameter.default}`, ""), ...options);
  }

  private textArea(): HTMLTextAreaElement {
    const area = element("textarea", { wrap: "off", spellcheck: false, autocapitalize: "off" });
    area.onkeydown = (event) => {
      const isPlain = !(event.shiftKey || event.ctrlKey || event.metaKey);
      if (event.key !== "Enter" || !isPlain || this.parameter.isText || area.value.includes("\n")) return;
      event.preventDefault();
      this.events.run();
    };
    return area;
  }

  private swap(): void {
    const { setting } = this;
    this.set(setting ? null : this.removed);
    this.removed = setting;
    this.fit();
    this.reset.focus();
  }

  private download(): void {
    if (this.setting) download(`${this.parameter.name}.txt`, "text/plain", this.setting.text);
  }

  private set(setting: Setting | null): void {
    this.fill(setting);
    this.report(setting);
  }

  /** The cells are out of date until the engine has read the new text. */
  private report(setting: Setting | null): void {
    this.setting = setting;
    this.removed = null;
    this.boardPlace.inert = setting?.file !== FROM_BOARD;
    this.fit();
    this.events.set(this.parameter.name, setting);
  }

  private fill(setting: Setting | null): void {
    const isLong = setting !== null && setting.text.length > SHOWN_CHARACTERS;
    this.control.value = isLong ? `(${setting.file ?? "this text"} is too long to show)` : (setting?.text ?? "");
    this.control.disabled = isLong;
  }

  private fit(): void {
    this.reset.hidden = !this.setting && !this.removed;
    this.reset.textContent = this.removed ? "Restore" : "Reset";
    this.reset.ariaLabel = `${this.reset.textContent} ${this.parameter.name}`;
    this.save.hidden = !this.setting || !this.parameter.isText;
    if (!(this.control instanceof HTMLTextAreaElement)) return;
    const lines = (this.control.value || this.control.placeholder).split("\n").length;
    this.control.rows = Math.min(lines, this.board ? 2 : MOST_ROWS);
  }

  /** Shows what the engine has made of the field. */
  update({ name, doc, lines, mistake, default: code }: Parameter): void {
    this.mistake.textContent = mistake;
    this.control.ariaInvalid = `${mistake !== null}`;
    const grid = lines && gridOf(lines, doc);
    const onChange = (text: string): void => {
      this.set({ name, text, file: FROM_BOARD });
      this.events.run();
    };
    if (!(grid && this.board?.adopt(grid))) {
      this.board = grid && new Board(name, grid, onChange);
      this.boardPlace.replaceChildren(this.board?.element ?? "");
    }
    if (this.control instanceof HTMLTextAreaElement) {
      const shown = !this.setting && lines?.length ? lines.join("\n") : code;
      this.control.placeholder = this.board ? "Or paste a board here" : shown.slice(0, 2000);
    }
    this.boardPlace.inert = false;
    this.fit();
  }
}

export class Form {
  private fields: Field[] = [];
  private answers: Answer[] = [];
  private latestRequest = 0;

  constructor(
    private readonly section: HTMLElement,
    private readonly list: HTMLElement,
    private readonly client: Client,
    private readonly events: FormEvents,
  ) {}

  clear(): void {
    this.outdate();
    this.fields = [];
    this.list.replaceChildren();
    this.section.hidden = true;
  }

  /** The problem has changed, so a reply that is on its way would undo what has just been typed. */
  outdate(): void {
    this.latestRequest += 1;
  }

  /** While the text has mistakes, the form stays as it was. A field that stays the same keeps its focus. */
  async refresh(problem: Problem, findsDefaults: boolean): Promise<void> {
    const request = ++this.latestRequest;
    const parameters = await this.client.ask("form", { problem, findsDefaults }).catch(() => null);
    if (!parameters || request !== this.latestRequest) return;
    const outline = ({ name, type, doc, choices, default: code }: Parameter): unknown => [
      name,
      type,
      doc,
      choices,
      code,
    ];
    if (
      JSON.stringify(parameters.map(outline)) !== JSON.stringify(this.fields.map((field) => outline(field.parameter)))
    ) {
      const settingOf = ({ name }: Parameter): Setting | null =>
        problem.parameters.find((own) => own.name === name) ?? null;
      this.fields = parameters.map((parameter) => new Field(parameter, settingOf(parameter), this.client, this.events));
      this.list.replaceChildren(...this.fields.map((field) => field.element));
    }
    parameters.forEach((parameter, place) => this.fields[place]?.update(parameter));
    this.section.hidden = parameters.length === 0;
    this.show(this.answers);
  }

  show(answers: Answer[]): void {
    this.answers = answers;
    for (const { board } of this.fields) board?.show(answers);
  }
}
