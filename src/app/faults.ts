/** Keeps this thread running after an error that nothing caught, which by default ends it and all its other work. */
export function outliveErrors(warn: (text: string) => void): void {
  const outlive = (event: Event, error: unknown): void => {
    event.preventDefault();
    warn(`An internal error was not handled: ${Deno.inspect(error)}`);
  };
  addEventListener("unhandledrejection", (event) => outlive(event, event.reason));
  addEventListener("error", (event) => outlive(event, event.error));
}
