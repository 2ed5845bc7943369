// The line that says what the engine is doing, with its bar and its Stop button.

import { byId } from "./dom";
import type { News } from "./protocol";

export class Status {
  private readonly line = byId("status", "output");
  private readonly bar = byId("progress", "progress");
  private readonly stop = byId("stop", "button");
  private latestWork = 0;
  private name = "";

  /** Gives what ends this work, with the words before its time. That does nothing once other work has begun. */
  begin(): (words: string) => void {
    const work = ++this.latestWork;
    const started = performance.now();
    this.name = "";
    this.say("Working…", true);
    return (words) => {
      const seconds = ((performance.now() - started) / 1000).toFixed(2);
      if (work === this.latestWork) this.say(words && `${words} ${seconds} s`, false);
    };
  }

  clear(): void {
    this.begin()("");
  }

  hear(news: News): void {
    if ("asking" in news) {
      this.name = `${news.asking}: `;
      this.say(`${this.name}working…`, true);
    } else if ("progress" in news) {
      const { step, steps, states, best } = news.progress;
      const extent = steps === null ? `layer ${step}` : `step ${step} of ${steps}`;
      this.say(
        `${this.name}${extent}, ${states.toLocaleString("en")} states${best === null ? "" : `, best so far ${best}`}`,
        true,
      );
      if (steps) this.bar.value = step / steps;
    }
  }

  private say(text: string, isBusy: boolean): void {
    this.line.textContent = text;
    // A screen reader then waits for the end, and doesn't read out each step.
    this.line.ariaBusy = `${isBusy}`;
    this.bar.removeAttribute("value");
    this.bar.hidden = !isBusy;
    this.stop.disabled = !isBusy;
  }
}
