/** A set of callbacks, each of which is removed by the function that adding it returned. */
export class Listeners<Args extends unknown[] = []> {
  private readonly callbacks = new Set<(...args: Args) => void>();

  get size(): number {
    return this.callbacks.size;
  }

  readonly add = (callback: (...args: Args) => void): (() => void) => {
    this.callbacks.add(callback);
    return () => void this.callbacks.delete(callback);
  };

  emit(...args: Args): void {
    for (const callback of this.callbacks) callback(...args);
  }
}
