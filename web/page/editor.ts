// CodeMirror, with the language server's colours, errors, hover, completion and layout.

import {
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  type CompletionContext,
  type CompletionResult,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, undoDepth } from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentService, indentUnit, type IndentContext } from "@codemirror/language";
import { type Diagnostic, linter, lintGutter, lintKeymap } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState, type Extension, StateEffect, StateField } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  hoverTooltip,
  keymap,
  lineNumbers,
  type Tooltip,
} from "@codemirror/view";
import type { Client } from "./client";
import { prose } from "./dom";
import type { Marked, Problem } from "./protocol";

/** CodeMirror's icon for each sort of name. */
const ICONS: Record<string, string> = {
  Keyword: "keyword",
  Function: "function",
  Model: "class",
  Enum: "enum",
  EnumConstant: "constant",
  Field: "property",
  Member: "property",
  Move: "method",
};

const recolour = StateEffect.define<DecorationSet>();

/** Until new colours come from the worker, the old ones move with the text. */
const colours = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (old, change) => change.effects.find((effect) => effect.is(recolour))?.value ?? old.map(change.changes),
  provide: (field) => EditorView.decorations.from(field),
});

function indentation(context: IndentContext, place: number): number {
  const { text, from } = context.lineAt(place, 1);
  const before = context.state.sliceDoc(0, from).trimEnd();
  const opens = /[[({]$/.test(before) ? 1 : 0;
  const closes = /^\s*[\])}]/.test(text) ? 1 : 0;
  return Math.max(0, context.lineIndent(before.length, -1) + (opens - closes) * context.unit);
}

export class Editor {
  private readonly view: EditorView;
  private readonly states = new Map<string, EditorState>();
  private name = "";
  private isColouring = false;

  constructor(
    parent: HTMLElement,
    private readonly client: Client,
    private readonly onChange: (text: string) => void,
  ) {
    this.view = new EditorView({ parent });
  }

  /** Goes from one draft to another, each with its own history. */
  open({ name, text }: Problem, leftId: string, id: string): void {
    this.name = name;
    if (undoDepth(this.view.state) > 0) this.states.set(leftId, this.view.state);
    const kept = this.states.get(id);
    const isCurrent = kept?.doc.toString() === text;
    this.view.setState(isCurrent ? kept : EditorState.create({ doc: text, extensions: this.extensions() }));
    this.view.scrollDOM.scrollTo(0, 0);
    void this.colour();
  }

  async format(): Promise<void> {
    const { state } = this.view;
    const insert = await this.client.ask("format", this.request(state));
    if (this.view.state.doc !== state.doc || insert === state.doc.toString()) return;
    const doc = state.toText(insert);
    const line = doc.line(Math.min(doc.lines, state.doc.lineAt(state.selection.main.head).number));
    this.view.dispatch({ changes: { from: 0, to: state.doc.length, insert }, selection: { anchor: line.to } });
  }

  private request(state: EditorState): { problem: Problem } {
    return { problem: { name: this.name, text: state.doc.toString(), parameters: [], expression: "" } };
  }

  private extensions(): Extension {
    return [
      lineNumbers(),
      lintGutter(),
      highlightSpecialChars(),
      highlightActiveLine(),
      EditorView.lineWrapping,
      history(),
      bracketMatching(),
      closeBrackets(),
      indentUnit.of("  "),
      indentService.of(indentation),
      indentOnInput(),
      colours,
      EditorState.languageData.of(() => [
        { commentTokens: { line: "#" }, indentOnInput: /^\s*[\])}]$/, closeBrackets: { brackets: ["(", "[", "{"] } },
      ]),
      linter((view) => this.mistakes(view.state), { delay: 300 }),
      hoverTooltip((view, at) => this.describe(view.state, at)),
      autocompletion({ override: [(context) => this.complete(context)] }),
      // The page has its own use for Mod-Enter. Tab is left to move the focus on.
      keymap.of([{ key: "Mod-Enter", run: () => true }]),
      keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
      EditorView.contentAttributes.of({ "aria-label": "The problem's text" }),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (!docChanged) return;
        this.onChange(state.doc.toString());
        void this.colour();
      }),
    ];
  }

  /** One request is under way at a time, however fast the typing. */
  private async colour(): Promise<void> {
    if (this.isColouring) return;
    this.isColouring = true;
    const { state } = this.view;
    const tokens = await this.client.ask("colours", this.request(state)).catch(() => []);
    this.isColouring = false;
    if (this.view.state.doc !== state.doc) return this.colour();
    const marks = tokens.map(({ from, to, text }) => Decoration.mark({ class: `token-${text}` }).range(from, to));
    this.view.dispatch({ effects: recolour.of(Decoration.set(marks)) });
  }

  private async mistakes(state: EditorState): Promise<Diagnostic[]> {
    const unchecked = (error: Error): Marked[] => [
      { from: 0, to: 0, text: `this text could not be checked\n${error.message}` },
    ];
    const found = await this.client.ask("mistakes", this.request(state)).catch(unchecked);
    return found.map(({ from, to, text }) => ({ from, to, severity: "error", message: text }));
  }

  private async describe(state: EditorState, at: number): Promise<Tooltip | null> {
    const found = await this.client.ask("describe", { ...this.request(state), at }).catch(() => null);
    return found && { pos: found.from, end: found.to, above: true, create: () => ({ dom: prose(found.text) }) };
  }

  private async complete(context: CompletionContext): Promise<CompletionResult | null> {
    const word = context.matchBefore(/[\p{L}_][\p{L}\p{M}\p{N}_]*/u);
    if (!word && !context.explicit && !context.matchBefore(/[\p{L}\p{M}_)\]]\./u)) return null;
    const found = await this.client
      .ask("complete", { ...this.request(context.state), at: context.pos })
      .catch(() => []);
    const options = found.map(({ name, sort, detail, documentation }) => ({
      label: name,
      type: ICONS[sort] ?? "variable",
      info: detail ? () => prose(`\`\`\`\n${detail}\n\`\`\`\n${documentation}`) : undefined,
    }));
    return { from: word?.from ?? context.pos, options, validFor: /^[\p{L}\p{M}\p{N}_]*$/u };
  }
}
