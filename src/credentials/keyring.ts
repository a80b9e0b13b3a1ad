/** What a running proxy knows of credentials. It outlives reloads. */

export interface KeyringOptions {
  /** What placeholders are derived from. */
  key: Uint8Array;
  home: string;
  /** The parent proxy for a call of our own. */
  parentFor(url: string): Promise<string | undefined>;
  warn(text: string): void;
}

export class Keyring {
  constructor(readonly options: KeyringOptions) {}

  /** Waits for the first values of the sources that are read at the start. */
  started(): Promise<void> {
    return Promise.resolve();
  }
}
