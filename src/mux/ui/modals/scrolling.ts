import type { InputEvent } from '../input/events.ts';

const WHEEL: Readonly<Record<string, number>> = { 'wheel-up': -1, 'wheel-down': 1 };
/** Letters move only where nothing is being typed. */
const LETTERS: Readonly<Record<string, string>> = { k: 'Up', j: 'Down', g: 'Home', G: 'End' };

/** How many rows an event moves by, or null if it is no movement. */
export function movementOf(event: InputEvent, page: number, options: { letters: boolean }): number | null {
  if (event.type === 'mouse') return WHEEL[event.action] ?? null;
  if (event.type !== 'key') return null;
  const steps: Readonly<Record<string, number>> = {
    Up: -1,
    'C-p': -1,
    Down: 1,
    'C-n': 1,
    PageUp: -page,
    PageDown: page,
    Home: -Infinity,
    End: Infinity,
  };
  return steps[(options.letters && LETTERS[event.name]) || event.name] ?? null;
}

export function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}

/** The first row to show, moved no further than it takes to keep the chosen one in view. */
export function firstShown(first: number, chosen: number, shown: number, count: number): number {
  return clamp(clamp(first, chosen - shown + 1, chosen), 0, count - shown);
}
