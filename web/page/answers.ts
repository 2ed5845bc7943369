// Runs a problem, and shows its progress and each answer as it comes.

import { type Client, MEMORY, Stopped } from "./client";
import { button, element, failureNotice, prose } from "./dom";
import { download } from "./files";
import type { Answer, News, Problem } from "./protocol";
import type { Status } from "./status";

const SHOWN_CHARACTERS = 20_000;
const MOST_REMARKS = 200;

/** The one object that `trellis run --json` prints. Its numbers are never parsed, so they keep every digit. */
function asJson(answers: Answer[]): string {
  return `{${answers.map(({ name, json }) => `${JSON.stringify(name)}:${json}`).join(",")}}\n`;
}

function card({ name, doc, text, svg, isPicture }: Answer): HTMLElement {
  const value = text.slice(text.startsWith(`${name} =`) ? name.length + 2 : 0);
  const lines = value.startsWith("\n") ? value.slice(1).replace(/^ {2}/gm, "") : value.trimStart();
  const rest = lines.length > SHOWN_CHARACTERS ? "… (the JSON has it whole)" : "";
  const plain = element(
    "pre",
    { className: lines.includes("\n") ? "scroll" : "value" },
    lines.slice(0, SHOWN_CHARACTERS),
    rest,
  );
  const heading = element("div", { className: "heading" }, element("h3", {}, name));
  if (svg)
    heading.append(
      button("SVG", () => download(`${name}.svg`, "image/svg+xml", svg), { ariaLabel: `Download ${name} as SVG` }),
    );
  if (!svg || !isPicture) return element("article", {}, heading, prose(doc), plain);
  // As an image, it can run no script and fetch nothing.
  const picture = element("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}`, alt: `A picture of ${name}` });
  return element(
    "article",
    {},
    heading,
    prose(doc),
    picture,
    element("details", {}, element("summary", {}, "As text"), plain),
  );
}

export class Answers {
  private answers: Answer[] = [];
  private remarks = 0;

  constructor(
    private readonly section: HTMLElement,
    private readonly client: Client,
    private readonly status: Status,
    private readonly onAnswers: (answers: Answer[]) => void,
  ) {}

  /** Also stops any run. */
  clear(): void {
    this.client.stop();
    this.answers = [];
    this.remarks = 0;
    this.section.replaceChildren();
    this.section.classList.remove("stale");
    this.onAnswers([]);
  }

  /** The problem has changed since the run began. */
  outdate(): void {
    this.section.classList.toggle("stale", this.section.hasChildNodes());
    this.onAnswers([]);
  }

  async run(problem: Problem): Promise<void> {
    this.clear();
    const save = button("JSON", () => download(`${problem.name}.json`, "application/json", asJson(this.answers)), {
      ariaLabel: "Download the answers as JSON",
      hidden: true,
    });
    this.section.append(element("div", { className: "heading" }, element("h2", {}, "Answers"), save));
    const end = this.status.begin();
    const hear = (news: News): void => {
      this.hear(news);
      save.hidden = this.answers.length === 0;
    };
    try {
      const count = await this.client.ask("run", { problem, memory: MEMORY }, { hear });
      if (count === 0)
        this.section.append(prose("This file has no `ask`. Add `ask name = value`, or type an expression to ask."));
      end("Done in");
    } catch (error) {
      if (error instanceof Stopped) return end("Stopped after");
      this.section.append(failureNotice(error));
      end("Failed after");
    }
    // An engine never gives its memory back.
    this.client.stop();
  }

  private hear(news: News): void {
    if ("answer" in news) {
      this.answers.push(news.answer);
      this.section.append(card(news.answer));
      if (!this.section.classList.contains("stale")) this.onAnswers(this.answers);
    } else if ("remark" in news) {
      this.remarks += 1;
      const text =
        this.remarks < MOST_REMARKS ? news.remark.slice(0, SHOWN_CHARACTERS) : "Further remarks are left out.";
      if (this.remarks <= MOST_REMARKS) this.section.append(element("pre", { className: "remark scroll" }, text));
    } else {
      this.status.hear(news);
    }
  }
}
