// Makes elements. A user's text only ever becomes a text node.

import { Failure } from "./client";

type Tags = HTMLElementTagNameMap;

export function element<Tag extends keyof Tags>(
  tag: Tag,
  properties: Partial<Tags[Tag]> = {},
  ...children: (Node | string)[]
): Tags[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function button(
  label: string,
  onclick: () => void,
  properties: Partial<HTMLButtonElement> = {},
): HTMLButtonElement {
  return element("button", { type: "button", onclick, ...properties }, label);
}

export function byId<Tag extends keyof Tags>(id: string, tag: Tag): Tags[Tag] {
  const found = document.querySelector<Tags[Tag]>(`${tag}#${id}`);
  if (!found) throw new Error(`the page has no ${tag}#${id}`);
  return found;
}

/** Paragraphs, in which backticks mark code, and fences a block of it. */
export function prose(text: string): HTMLElement {
  const paragraph = (words: string): HTMLElement =>
    element("p", {}, ...words.split("`").map((part, place) => (place % 2 ? element("code", {}, part) : part)));
  const blocks = text.split(/^```.*\n?/m).flatMap((part, place) => {
    const paragraphs = part.split("\n\n").filter((words) => words.trim());
    return place % 2 ? [element("pre", {}, part.trimEnd())] : paragraphs.map(paragraph);
  });
  return element("div", { className: "prose" }, ...blocks);
}

/** An error as the command would print it. For a limit, it says what the command can do. */
export function failureNotice(error: unknown): HTMLElement {
  const notice = element("div", { className: "failure", role: "alert" }, element("pre", {}, messageOf(error)));
  if (error instanceof Failure && error.trouble.isLimit) {
    notice.append(
      prose(
        "The `trellis` command has all your memory and cores, and a far deeper stack. Save the file, and run `trellis run FILE`.",
      ),
    );
  }
  return notice;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
