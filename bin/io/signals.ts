const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** A second signal ends this command at once, as usual. */
export function onFirstSignal(act: () => void): void {
  function listener(): void {
    for (const signal of ENDING_SIGNALS) process.off(signal, listener);
    act();
  }
  for (const signal of ENDING_SIGNALS) process.on(signal, listener);
}
