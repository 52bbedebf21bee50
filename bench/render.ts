import { loadHighlighter } from '../src/transcript/render/highlight.ts';
import { renderItem } from '../src/transcript/render/item.ts';
import { type CostlyText, fuzzedText, itemOf, KNOWN_KINDS } from '../test/chat/costly-text.ts';
import { figure, type Measurement } from './report.ts';

const SEED = Number(process.env.SEED ?? 1);
const FUZZED = 300;
const [SMALL, LARGE] = [10_000, 100_000];
const WIDTH = 100;
/** Linear is 10, and quadratic 100. */
const MAX_RATIO = 20;
/** A text that is drawn quicker counts as taking this long, since one collection of garbage would swamp its ratio. */
const FLOOR_MS = 30;
const MAX_MS = 1000;

interface Times {
  readonly smallMs: number;
  readonly largeMs: number;
}

function growth({ smallMs, largeMs }: Times): number {
  return largeMs / Math.max(FLOOR_MS, smallMs);
}

function measurement(work: string, times: Times): Measurement {
  return {
    work,
    cockpit: figure(times.largeMs, 'ms'),
    peer: `A tenth of it ${figure(times.smallMs, 'ms')}`,
    target: `≤ ${MAX_RATIO}×; < ${figure(MAX_MS, 'ms')}`,
    result: `${growth(times).toFixed(2)}×`,
    met: growth(times) <= MAX_RATIO && Math.max(times.smallMs, times.largeMs) < MAX_MS,
  };
}

/** The time to draw an unfolded, coloured item of 100,000 costly characters, beside one of 10,000. */
export async function run(): Promise<Measurement[]> {
  const options = { highlight: await loadHighlighter(), appearance: 'dark', isOpen: () => true } as const;
  const once = (text: CostlyText, length: number): number => {
    const [item, start] = [itemOf(text, length), performance.now()];
    renderItem(item, WIDTH, options);
    return performance.now() - start;
  };
  const best = (text: CostlyText, length: number): number => Math.min(once(text, length), once(text, length));
  const timesOf = (text: CostlyText): Times => ({ smallMs: best(text, SMALL), largeMs: best(text, LARGE) });

  const known = Object.entries(KNOWN_KINDS).map(([kind, text]) => measurement(`Draw ${kind}`, timesOf(text)));
  const fuzzed = fuzzedText(SEED, FUZZED).map(timesOf);
  const worst = (of: (times: Times) => number): Times => fuzzed.reduce((a, b) => (of(b) > of(a) ? b : a));
  return [
    ...known,
    measurement(`The steepest of ${FUZZED} fuzzed texts, seed ${SEED}`, worst(growth)),
    measurement(
      'The slowest of them',
      worst(({ smallMs, largeMs }) => Math.max(smallMs, largeMs)),
    ),
  ];
}
