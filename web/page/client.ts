// The page's side of a worker. It is started when it is needed, and ended to stop it or to free its memory.

import type { FromWorker, News, Requests, ToWorker, Trouble } from "./protocol";

export class Failure extends Error {
  constructor(readonly trouble: Trouble) {
    super(trouble.text);
  }
}

export class Stopped extends Error {}

interface Call {
  message: ToWorker;
  hear?: (news: News) => void;
  resolve: (reply: unknown) => void;
  reject: (error: Error) => void;
}

/** What a run may hold. A phone closes a tab that takes much more, without a word. */
export const MEMORY: number = matchMedia("(pointer: coarse)").matches ? 500e6 : 2e9;

export async function loadEngine(): Promise<WebAssembly.Module> {
  const response = await fetch("trellis.wasm");
  if (!response.ok) throw new Error(`trellis.wasm: ${response.status} ${response.statusText}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

export class Client {
  private worker: Worker | null = null;
  /** The first is in progress. */
  private calls: Call[] = [];
  private timer: number | undefined;

  /** A call that takes more than `patience` milliseconds fails. */
  constructor(
    private readonly module: WebAssembly.Module,
    private readonly patience?: number,
  ) {}

  ask<Name extends keyof Requests>(
    name: Name,
    body: Requests[Name][0],
    { hear, attached }: { hear?: (news: News) => void; attached?: Uint8Array } = {},
  ): Promise<Requests[Name][1]> {
    const message = { request: JSON.stringify({ [name]: body }), attached };
    return new Promise<unknown>((resolve, reject) => {
      if (this.calls.push({ message, hear, resolve, reject }) === 1) this.sendFirst();
    }) as Promise<Requests[Name][1]>;
  }

  /** Every call that has no reply yet fails with `Stopped`. */
  stop(): void {
    this.endWorker();
    for (const call of this.calls.splice(0)) call.reject(new Stopped());
  }

  private endWorker(): void {
    clearTimeout(this.timer);
    this.worker?.terminate();
    this.worker = null;
  }

  private startWorker(): Worker {
    const worker = new Worker("worker.js");
    const receive = (message: FromWorker): void => {
      if (worker === this.worker) this.receive(message);
    };
    worker.onmessage = ({ data }: MessageEvent<FromWorker>) => receive(data);
    worker.onerror = ({ message }) =>
      receive({ failure: { text: `error: the engine could not start: ${message}`, isLimit: true, isFatal: true } });
    worker.postMessage({ module: this.module } satisfies ToWorker);
    return worker;
  }

  private sendFirst(): void {
    const [call] = this.calls;
    if (!call) return;
    (this.worker ??= this.startWorker()).postMessage(call.message);
    const failure = { text: "error: this takes too long", isLimit: true, isFatal: true };
    if (this.patience) this.timer = setTimeout(() => this.receive({ failure }), this.patience);
  }

  private receive(message: FromWorker): void {
    if (!("reply" in message || "failure" in message)) return this.calls[0]?.hear?.(message);
    clearTimeout(this.timer);
    const call = this.calls.shift();
    if ("reply" in message) {
      call?.resolve(message.reply);
    } else {
      if (message.failure.isFatal) this.endWorker();
      call?.reject(new Failure(message.failure));
    }
    this.sendFirst();
  }
}
