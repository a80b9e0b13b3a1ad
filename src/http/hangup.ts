/** Says when an agent has gone. An AbortSignal is made only on demand: it costs more than a rule's whole decision. */
export class Hangup {
  happened = false;
  /** For the record. */
  cause = "the agent hung up";
  /** What to stop, for whichever stage has the request now. */
  listener?: () => void;
  #controller?: AbortController;

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.happened) this.#controller.abort();
    return this.#controller.signal;
  }

  fire(): void {
    if (this.happened) return;
    this.happened = true;
    this.#controller?.abort();
    this.listener?.();
  }
}
