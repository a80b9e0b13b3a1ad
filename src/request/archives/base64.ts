import { Buffer } from "node:buffer";
import type { Decoder } from "./inflater.ts";

/** As JSON and forms spell `+`, `/` and the end of a line. */
const ESCAPE = /\\[/rn]|\\u002[BbFf]|%2[BbFf]|%0[AaDd]|[\r\n]/g;
const RUN = new RegExp(`^(?:[\\w+/-]+|${ESCAPE.source})*`);
const BEGUN_ESCAPE = /^(?:\\(?:u(?:0(?:02?)?)?)?|%[02]?)?$/;

const unescaped = (escape: string): string => /2b$/i.test(escape) ? "+" : /(?:\/|2f)$/i.test(escape) ? "/" : "";

/** Reads a run of base64, in either alphabet, up to the first character that cannot belong to it. */
export class Base64Decoder implements Decoder {
  done = false;
  /** Less than a group of four, and how many of its bytes have been given out. */
  #digits = "";
  #given = 0;
  #escape = "";

  constructor(opening: string) {
    this.#digits = opening;
  }

  *push(input: Buffer): Generator<Buffer, number> {
    const text = this.#escape + input.toString("latin1");
    const [run] = RUN.exec(text)!;
    const rest = text.slice(run.length);
    const digits = this.#digits + run.replace(ESCAPE, unescaped);
    const bytes = Buffer.from(digits, "base64");
    yield bytes.subarray(this.#given);
    this.#digits = digits.slice(digits.length - digits.length % 4);
    this.#given = bytes.length % 3;
    this.done = !BEGUN_ESCAPE.test(rest);
    this.#escape = rest;
    return this.done ? Math.max(0, input.length - rest.length) : input.length;
  }
}
