import { setFlagsFromString } from 'node:v8';

/**
 * By default V8 lets its young generation grow to 32 MB, and garbage pile up to four times what is live. A program's output
 * can make garbage without end, and smaller collections are also shorter pauses for every other pane.
 */
export function collectGarbageEarly(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=20');
}
