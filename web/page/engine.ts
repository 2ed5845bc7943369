// The host of one instance of the WebAssembly module: its clock, its compiler and its way out.

import type { FromWorker, Trouble } from "./protocol";

interface Exports {
  memory: WebAssembly.Memory;
  __indirect_function_table: WebAssembly.Table;
  reserve(length: number): number;
  serve(address: number, length: number, jsonLength: number): void;
}

type Call = (argument: number) => void;

/** From JavaScript Promise Integration. It gives a call a stack of its own, and runs it at once, as nothing here suspends. */
const { promising } = WebAssembly as { promising?: (call: Call) => (argument: number) => Promise<void> };

class OutOfMemory extends Error {}

export class Engine {
  private readonly exports: Exports;
  /** Places in the table of functions whose routines have been dropped. */
  private readonly vacant: number[] = [];
  private panic = "";
  /** The wrapper of the one function that is ever called on a new stack. */
  private onNewStack: ((argument: number) => Promise<void>) | undefined;
  /** The latest such call, and the innermost that has thrown. */
  private latestCall: Promise<void> | undefined;
  private failedCall: Promise<void> | undefined;

  constructor(
    module: WebAssembly.Module,
    private readonly post: (message: FromWorker) => void,
  ) {
    const host = {
      milliseconds: (): number => performance.now(),
      out_of_memory: (): never => {
        throw new OutOfMemory();
      },
      call_on_new_stack: (place: number, argument: number): void => {
        const call = this.exports.__indirect_function_table.get(place) as Call;
        if (promising) this.latestCall = (this.onNewStack ??= promising(call))(argument);
        else call(argument);
      },
      throw_again: (): never => {
        this.failedCall ??= this.latestCall;
        throw new Error("a call on another stack has thrown");
      },
      install: (address: number, length: number): number => this.install(this.bytes(address, length).slice()),
      uninstall: (place: number): void => {
        this.exports.__indirect_function_table.set(place, null);
        this.vacant.push(place);
      },
      post: (address: number, length: number): void => this.hear(new TextDecoder().decode(this.bytes(address, length))),
    };
    this.exports = new WebAssembly.Instance(module, { host }).exports as unknown as Exports;
  }

  /** An address above 2 GB arrives as a negative number. */
  private bytes(address: number, length: number): Uint8Array {
    return new Uint8Array(this.exports.memory.buffer, address >>> 0, length >>> 0);
  }

  private install(bytes: BufferSource): number {
    const { memory, __indirect_function_table: table } = this.exports;
    try {
      const routine = new WebAssembly.Instance(new WebAssembly.Module(bytes), { engine: { memory, table } });
      const place = this.vacant.pop() ?? table.grow(1);
      table.set(place, routine.exports.run);
      return place;
    } catch (error) {
      // A routine may be past the browser's limits on size.
      if (error instanceof WebAssembly.CompileError) return 0;
      throw error;
    }
  }

  private hear(json: string): void {
    const message = JSON.parse(json) as FromWorker | { panic: string };
    if ("panic" in message) this.panic = message.panic;
    else this.post(message);
  }

  serve(request: string, attached: Uint8Array = new Uint8Array()): void {
    try {
      const json = new TextEncoder().encode(request);
      const length = json.length + attached.length;
      const address = this.exports.reserve(length);
      this.bytes(address, length).set(json);
      this.bytes(address, length).set(attached, json.length);
      this.exports.serve(address, length, json.length);
    } catch (error) {
      const fail = (cause: unknown): void => this.post({ failure: { ...this.causeOf(cause), isFatal: true } });
      (this.failedCall ?? Promise.resolve()).then(() => fail(error), fail);
    }
  }

  private causeOf(error: unknown): Trouble {
    if (error instanceof OutOfMemory || this.panic.includes("capacity overflow")) {
      return { text: "error: this needs more memory than the page may use", isLimit: true };
    }
    if (/call stack|too much recursion/i.test(String(error))) {
      return { text: "error: this goes deeper than a browser's stack allows", isLimit: true };
    }
    // The likeliest cause is a count that has outgrown 32 bits, which the command has room for.
    return { text: `internal error: ${this.panic || String(error)}`, isLimit: this.panic.includes("overflow") };
  }
}
