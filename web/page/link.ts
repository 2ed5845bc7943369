// A problem in the fragment of an address, which no server sees: `#v1.`, and then its JSON, in zlib's format and base64url.

import { asProblem, type Problem } from "./protocol";

const VERSION = 1;
/** Of the JSON, and of the fragment. Browsers drop a longer address. */
const MOST_BYTES = 4e6;
const MOST_CHARACTERS = 1e6;

class Refusal extends Error {}

export function isLink(fragment: string): boolean {
  return /^#v\d+\./.test(fragment);
}

export async function toFragment(problem: Problem): Promise<string> {
  const json = new Blob([JSON.stringify(problem)]);
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  if (json.size > MOST_BYTES || base64.length > MOST_CHARACTERS) {
    throw new Error("This is too large for a link. Save the problem, and send it with its files.");
  }
  return `#v${VERSION}.${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

function unpacked(base64: string): Promise<unknown> {
  const packed = Uint8Array.from(atob(base64.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));
  return new Promise((resolve, reject) => {
    let size = 0;
    const limit = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, output) {
        size += chunk.length;
        if (size <= MOST_BYTES) return output.enqueue(chunk);
        reject(new Refusal(`This link holds more than ${MOST_BYTES / 1e6} MB, which is the limit.`));
        output.terminate();
      },
    });
    const json = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(limit);
    new Response(json).json().then(resolve, reject);
  });
}

export async function fromFragment(fragment: string): Promise<Problem> {
  // A full stop or a bracket after a link is often taken for part of it.
  const [, version, base64 = ""] = /^#v(\d+)\.([\w-]*)/.exec(fragment) ?? [];
  if (Number(version) !== VERSION)
    throw new Error(`This link has format ${version}, and this page reads only format ${VERSION}.`);
  try {
    const problem = asProblem(await unpacked(base64));
    if (problem) return problem;
  } catch (error) {
    if (error instanceof Refusal) throw error;
  }
  throw new Error("This link is damaged. It may have been cut short on its way.");
}
