// Files that the user chooses, and files that they download.

import type { Client } from "./client";
import { element } from "./dom";

const MOST_BYTES = 20e6;

/** Gives the name and the text of a file, decoded as the command would. Nothing comes if the user cancels. */
export async function chooseFile(client: Client): Promise<{ name: string; text: string }> {
  const file = await new Promise<File>((resolve) => {
    const input = element("input", {
      type: "file",
      onchange: () => input.files?.[0] && resolve(input.files[0]),
    });
    input.click();
  });
  if (file.size > MOST_BYTES) {
    throw new Error(`${file.name} has more than ${MOST_BYTES / 1e6} MB. The trellis command reads larger files.`);
  }
  const attached = new Uint8Array(await file.arrayBuffer());
  return { name: file.name, text: await client.ask("decode", { name: file.name }, { attached }) };
}

export function download(name: string, type: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type }));
  element("a", { href, download: name.replace(/[^\p{L}\p{N}._-]+/gu, "_").slice(-100) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
