/** Loading, acting, and what outlasts a page. */
import { useEffect, useReducer, useRef, useState } from "preact/hooks";
import { CallError } from "./api.ts";
import { update } from "./state.ts";

const MAX_KEPT = 100;
const RETRY_MS = 1000;
const HIDDEN_SLOWER = 3;

const kept = new Map<string, unknown>();

export const forgetAll = (): void => kept.clear();

/** State that outlasts its page, so that Back finds it as it was. */
export function useKept<T>(key: string, initial: T): [T, (change: (old: T) => T) => void] {
  const [, redraw] = useReducer((turn: number) => turn + 1, 0);
  const read = (): T => kept.has(key) ? kept.get(key) as T : initial;
  return [read(), (change) => {
    const value = change(read());
    kept.delete(key);
    kept.set(key, value);
    if (kept.size > MAX_KEPT) kept.delete(kept.keys().next().value!);
    redraw(undefined);
  }];
}

export interface Loaded<T> {
  /** The last that was loaded, which is that of an earlier key while the new one loads. */
  value?: T;
  failure?: string;
  reload(): void;
}

const sleep = (ms: number): Promise<void> => new Promise((wake) => setTimeout(wake, ms));

/** Loads whenever `key` changes, and again after `pause(value)` milliseconds. It outlasts an outage. */
export function useLoad<T>(
  key: string,
  load: (signal: AbortSignal) => Promise<T>,
  pause: (value: T) => number | false = () => false,
): Loaded<T> {
  const [value, setValue] = useKept<T | undefined>(key, undefined);
  const [failure, setFailure] = useState<string>();
  const [turn, reload] = useReducer((turn: number) => turn + 1, 0);
  const last = useRef(value);
  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    (async () => {
      while (!signal.aborted) {
        const wait = await load(signal).then((loaded) => {
          if (signal.aborted) return false;
          setValue(() => loaded);
          setFailure(undefined);
          return pause(loaded);
        }, (error) => {
          if (signal.aborted) return false;
          const status = error instanceof CallError ? error.status : 400;
          if (status) setFailure(error.message);
          // A database that cannot be opened gives a 400, so only these are final.
          return ![401, 403, 404].includes(status ?? 0) && RETRY_MS;
        });
        if (!wait) return;
        await sleep(document.hidden ? wait * HIDDEN_SLOWER : wait);
      }
    })();
    return () => leaving.abort();
  }, [key, turn]);
  return { value: last.current = value ?? last.current, failure, reload: () => reload(undefined) };
}

/** Runs what a person asked for, one at a time, and shows why if it fails. */
export function useAction(): { busy: boolean; run(action: () => unknown): Promise<void> } {
  const running = useRef(false);
  const [busy, setBusy] = useState(false);
  async function run(action: () => unknown): Promise<void> {
    if (running.current) return;
    setBusy(running.current = true);
    update({ problem: undefined });
    try {
      await action();
    } catch (error) {
      update({ problem: (error as Error).message });
    }
    setBusy(running.current = false);
  }
  return { busy, run };
}

/** The value as it was when `frozen` began, or when `version` last changed. */
export function useFrozen<T>(value: T, frozen: boolean, version: unknown): T {
  const last = useRef({ value, version });
  if (!frozen || version !== last.current.version) last.current = { value, version };
  return last.current.value;
}

/** Whether the mouse is over a row of the element that is given the listeners. */
export function usePointing(): [boolean, listeners: object] {
  const [pointing, setPointing] = useState(false);
  return [pointing, {
    onPointerMove: ({ pointerType, target }: PointerEvent) =>
      setPointing(pointerType === "mouse" && (target as Element).closest("table") !== null),
    onPointerLeave: () => setPointing(false),
  }];
}
