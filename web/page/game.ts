// Plays a game against perfect play, or steps through a model, as `trellis play` does.

import { type Client, MEMORY, Stopped } from "./client";
import { button, element, failureNotice } from "./dom";
import type { News, Position, Problem } from "./protocol";
import type { Status } from "./status";

/** More moves than this are chosen from a menu. */
const MOST_BUTTONS = 120;

export class Game {
  private readonly side = element("select", { id: "side" });
  private readonly model = element("input", { id: "model", placeholder: "the file's last", spellcheck: false });
  private readonly picture = element("pre", { className: "position scroll" });
  private readonly news = element("div", { role: "status" });
  private readonly moves = element("div", { className: "moves", role: "group", ariaLabel: "Moves", tabIndex: -1 });
  private readonly hint = button("Hint", () => this.attempt(() => this.advise()));
  private readonly undo = button("Undo", () => this.attempt(() => this.takeBack()));
  private position: Position | null = null;
  /** For each of the user's moves, how many moves have been made since, itself included. */
  private turns: number[] = [];
  private latestWork = 0;
  private readonly listening = { hear: (news: News): void => this.status.hear(news) };

  constructor(
    private readonly section: HTMLElement,
    private readonly client: Client,
    private readonly status: Status,
    restart: () => void,
  ) {
    this.side.onchange = this.model.onchange = restart;
    section.append(
      element(
        "div",
        { className: "heading" },
        element("h2", {}, "Play"),
        this.hint,
        this.undo,
        button("New game", restart),
      ),
      element(
        "div",
        { className: "choices" },
        element("label", {}, "You play", this.side),
        element("label", {}, "Model", this.model),
      ),
      element("article", {}, this.picture, this.news, this.moves),
    );
  }

  close(): void {
    this.client.stop();
    this.section.hidden = true;
  }

  /** For another problem, whose players and models are its own. */
  forget(): void {
    this.close();
    this.side.replaceChildren();
    this.model.value = "";
  }

  /** The problem has changed since the game began. */
  outdate(): void {
    this.section.classList.add("stale");
  }

  start(problem: Problem): void {
    this.client.stop();
    this.section.hidden = false;
    this.section.classList.remove("stale");
    this.turns = [];
    this.position = null;
    this.picture.textContent = "";
    this.attempt(async () => {
      const request = { problem, memory: MEMORY, model: this.model.value, seed: Math.floor(Math.random() * 2 ** 48) };
      const position = await this.client.ask("play", request, this.listening);
      const chosen = Math.max(0, this.side.selectedIndex);
      this.side.replaceChildren(...[...position.players, "both sides"].map((name) => new Option(name)));
      this.side.selectedIndex = Math.min(chosen, position.players.length);
      this.side.parentElement?.toggleAttribute("hidden", position.players.length === 0);
      this.draw(position);
      this.section.scrollIntoView({ block: "start" });
      await this.reply(position);
    });
  }

  /** Nothing can be pressed meanwhile. A failure or a stop ends the game. */
  private attempt(work: () => Promise<void>): void {
    const own = ++this.latestWork;
    const end = this.status.begin();
    const hadFocus =
      this.section.contains(document.activeElement) && document.activeElement instanceof HTMLButtonElement;
    this.news.replaceChildren();
    this.hint.disabled = this.undo.disabled = this.moves.inert = true;
    work().then(
      () => {
        end("");
        this.moves.inert = false;
        this.hint.disabled = this.position?.moves.length === 0;
        this.undo.disabled = this.turns.length === 0;
        if (hadFocus) (this.moves.querySelector<HTMLElement>(".best") ?? this.moves).focus({ preventScroll: true });
      },
      (error: unknown) => {
        end(error instanceof Stopped ? "Stopped after" : "Failed after");
        if (own !== this.latestWork) return;
        this.moves.replaceChildren();
        this.news.append(error instanceof Stopped ? "The game was stopped." : failureNotice(error));
      },
    );
  }

  private draw(position: Position): void {
    this.position = position;
    this.picture.textContent = position.picture;
    const choose = (place: number): void => this.attempt(() => this.choose(place));
    if (position.moves.length <= MOST_BUTTONS) {
      this.moves.replaceChildren(...position.moves.map((move, place) => button(move, () => choose(place))));
    } else {
      const menu = element("select", { ariaLabel: "Move" });
      for (const move of position.moves) menu.add(new Option(move));
      this.moves.replaceChildren(
        menu,
        button("Make it", () => choose(menu.selectedIndex)),
      );
    }
  }

  /** Gives the position after the move, unless its dice failed a `require`. */
  private async make(place: number): Promise<Position | null> {
    const player = this.position?.players[this.position.mover ?? -1];
    const { made, position } = await this.client.ask("move", { place }, this.listening);
    const who = player === undefined ? "You play" : `${player} plays`;
    this.news.append(
      element(
        "p",
        {},
        made === null ? "That roll fails a rule, which would end the run. Try again." : `${who} ${made}.`,
      ),
    );
    return made === null ? null : position;
  }

  private async choose(place: number): Promise<void> {
    const position = await this.make(place);
    if (!position) return;
    this.turns.push(1);
    await this.reply(position);
  }

  /** Makes the engine's moves, until it is the user's turn. */
  private async reply(position: Position): Promise<void> {
    this.draw(position);
    const { players, mover } = position;
    if (mover === null || [mover, players.length].includes(this.side.selectedIndex)) return;
    const [best] = (await this.client.ask("advise", {}, this.listening)).best;
    if (best === undefined) return;
    const next = await this.make(best);
    if (next) this.turns = this.turns.map((moves, turn) => moves + Number(turn === this.turns.length - 1));
    await this.reply(next ?? position);
  }

  private async takeBack(): Promise<void> {
    this.draw(await this.client.ask("undo", { moves: this.turns.pop() ?? 0 }));
  }

  private async advise(): Promise<void> {
    const { best, outlook } = await this.client.ask("advise", {}, this.listening);
    const names = best.slice(0, 10).map((place) => this.position?.moves[place]);
    this.news.append(element("p", {}, names.length > 0 ? `${outlook} Best: ${names.join(" or ")}.` : outlook));
    if (!this.moves.querySelector("select"))
      for (const place of best) this.moves.children[place]?.classList.add("best");
  }
}
