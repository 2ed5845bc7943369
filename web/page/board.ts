// A parameter that is a grid of characters, as cells to click. It knows no puzzle: the characters that a click writes are those that
// the parameter's comment has in backticks or as `1 to 9`, and an answer that is a table of numbers of the same shape colours the cells.

import { button, element } from "./dom";
import type { Answer } from "./protocol";

const MOST_SIDE = 50;
const SHORT_ANSWER = 60;
const STEPS: Record<string, [number, number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

export interface Grid {
  cells: string[][];
  /** Between the cells of a line. */
  gap: string;
  /** Those of the comment, and then any others that it holds. */
  characters: string[];
}

export function gridOf(lines: string[], doc: string): Grid | null {
  if (lines.length > MOST_SIDE) return null;
  const gap = lines.every((line) => /^\S( \S)+$/u.test(line)) ? " " : "";
  const cells = lines.map((line) => [...line].filter((character) => character !== gap));
  const width = cells[0]?.length ?? 0;
  const named = doc.split("`").filter((part, place) => place % 2 && [...part].length === 1);
  for (const [, first, last] of doc.matchAll(/\b(\d) to (\d)\b/g)) {
    named.push(..."0123456789".slice(Number(first), Number(last) + 1));
  }
  const isLarge = named.length > 1 ? width > 1 : width > 2 && cells.length > 2;
  if (!isLarge || width > MOST_SIDE || cells.some((row) => row.length !== width || row.some((cell) => cell <= " ")))
    return null;
  return { cells, gap, characters: [...new Set([...named, ...cells.flat().sort()])] };
}

/** A, B, ... Z, AA, as in the engine's own pictures. */
function columnName(column: number): string {
  return (column < 26 ? "" : columnName(Math.floor(column / 26) - 1)) + String.fromCharCode(65 + (column % 26));
}

/** A ratio is written as `"1/3"`. */
function amountOf(cell: unknown): number {
  const [top, bottom] = typeof cell === "string" ? cell.split("/") : [];
  return typeof cell === "number" ? cell : Number(top) / Number(bottom);
}

export class Board {
  readonly element: HTMLElement;
  private readonly buttons: HTMLButtonElement[][];
  private readonly cycle: HTMLInputElement;
  private readonly summary = element("pre", { className: "summary" });

  constructor(
    name: string,
    private grid: Grid,
    private readonly onChange: (text: string) => void,
  ) {
    this.buttons = grid.cells.map((cells, row) =>
      cells.map((_, column) =>
        button("", () => this.click(row, column), {
          tabIndex: -1,
          onkeydown: (event) => this.press(event, row, column),
        }),
      ),
    );
    const headings = (grid.cells[0] ?? []).map((_, column) => element("th", { scope: "col" }, columnName(column)));
    const rows = this.buttons.map((cells, row) =>
      element("tr", {}, element("th", { scope: "row" }, `${row + 1}`), ...cells.map((cell) => element("td", {}, cell))),
    );
    const table = element(
      "table",
      { role: "grid", ariaLabel: name },
      element("tr", {}, element("td"), ...headings),
      ...rows,
    );
    table.style.setProperty("--columns", `${headings.length}`);
    this.cycle = element("input", { value: grid.characters.join(" "), spellcheck: false, autocapitalize: "off" });
    const aside = element("aside", {}, element("label", {}, "A click writes the next of", this.cycle), this.summary);
    this.element = element("div", { className: "board" }, element("div", { className: "scroll" }, table), aside);
    this.offerToTab(this.buttons[0]?.[0]);
    this.draw();
  }

  /** Takes the grid if it has the same shape, and tells whether it did. */
  adopt(grid: Grid): boolean {
    if (!this.hasShapeOf(grid.cells)) return false;
    this.grid = grid;
    this.draw();
    return true;
  }

  private hasShapeOf(table: unknown): table is unknown[][] {
    const isRow = (row: unknown): boolean => Array.isArray(row) && row.length === this.buttons[0]?.length;
    return Array.isArray(table) && table.length === this.buttons.length && table.every(isRow);
  }

  private each(visit: (cell: HTMLButtonElement, character: string, row: number, column: number) => void): void {
    this.buttons.forEach((cells, row) =>
      cells.forEach((cell, column) => visit(cell, this.grid.cells[row]?.[column] ?? "", row, column)),
    );
  }

  /** Such a board gets no colours: its characters are no kinds of cell, and a table of numbers is its solution. */
  private hasDigits(): boolean {
    return /\d/.test(this.grid.characters.join());
  }

  private characters(): string[] {
    return [...new Set(this.cycle.value.replace(/\s/g, ""))];
  }

  private draw(): void {
    this.each((cell, character, row, column) => {
      cell.textContent = character;
      cell.ariaLabel = `${columnName(column)}${row + 1}: ${character}`;
      cell.dataset.turn = this.hasDigits() ? "" : `${this.grid.characters.indexOf(character)}`;
    });
  }

  /** Tab stops at one cell only, and the arrows reach the others. */
  private offerToTab(chosen: HTMLButtonElement | undefined): void {
    if (chosen) this.each((cell) => (cell.tabIndex = cell === chosen ? 0 : -1));
  }

  private click(row: number, column: number): void {
    const characters = this.characters();
    const next = characters[(characters.indexOf(this.grid.cells[row]?.[column] ?? "") + 1) % characters.length];
    if (next) this.write(row, column, next);
  }

  private press(event: KeyboardEvent, row: number, column: number): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const step = STEPS[event.key];
    const character = ["Backspace", "Delete"].includes(event.key) ? this.characters()[0] : /^\S$/u.exec(event.key)?.[0];
    if (step) {
      const next = this.buttons[row + step[0]]?.[column + step[1]];
      this.offerToTab(next);
      next?.focus();
    }
    if (character) this.write(row, column, character);
    if (step || character) event.preventDefault();
  }

  private write(row: number, column: number, character: string): void {
    this.grid.cells[row]?.splice(column, 1, character);
    this.offerToTab(this.buttons[row]?.[column]);
    this.draw();
    this.onChange(this.grid.cells.map((cells) => cells.join(this.grid.gap)).join("\n"));
  }

  /** Repeats the short answers, which may be out of sight, and colours the cells that have the first character. */
  show(answers: Answer[]): void {
    const short = answers.filter(({ text }) => text.length <= SHORT_ANSWER && !text.includes("\n"));
    this.summary.textContent = short.map(({ text }) => text).join("\n");
    const tables = answers.filter(({ isPicture }) => isPicture).map(({ json }): unknown => JSON.parse(json));
    const amounts = tables
      .filter((table) => this.hasShapeOf(table))
      .map((table) => table.map((row) => row.map(amountOf)));
    const heat = amounts.find((table) => !this.hasDigits() && table.flat().every(Number.isFinite));
    const open = new Map<HTMLButtonElement, number>();
    this.each((cell, character, row, column) => {
      const amount = heat?.[row]?.[column];
      if (amount && character === this.grid.characters[0]) open.set(cell, amount);
    });
    const [least, greatest] = [Math.min(...open.values()), Math.max(...open.values())];
    this.each((cell) => {
      const amount = open.get(cell);
      const share =
        amount === undefined ? 0 : greatest > least ? 0.15 + (0.85 * (amount - least)) / (greatest - least) : 1;
      cell.style.setProperty("--heat", `${share}`);
      cell.classList.toggle("greatest", amount === greatest);
    });
  }
}
