// Gets the terminal into a state where keys reach the right place.
import { CockpitError } from '../../base/errors.ts';
import { KEY_TIMEOUT_MS, Key, type Snapshot, type TerminalDriver, takeSnapshot } from './driver.ts';

/** Going back to a job that was stopped starts its worker again. */
const RETURN_TIMEOUT_MS = 15_000;
/** A job is marked as shown a moment after the terminal has gone to it. */
const SETTLE_MS = 1500;

const WAY_BACK: Readonly<Record<NonNullable<Snapshot['elsewhere']>, string>> = {
  'job list': "the terminal shows Claude Code's list of agents: press Esc there",
  'another job': "the terminal shows another of Claude Code's agents: press ← and then Esc there",
  subagent: 'the terminal shows a subagent, which would get the keys: press ↓ there, and pick main',
};

export function notSent(code: string, cause: string): CockpitError {
  return new CockpitError(code, `${cause}; nothing was sent`);
}

/** Keys must reach this conversation, so this leaves the list of jobs by Esc. It never leaves another job or a subagent. */
export async function returnToConversation(driver: TerminalDriver): Promise<Snapshot> {
  let snapshot = await takeSnapshot(driver);
  if (snapshot.elsewhere === 'another job')
    snapshot = await driver.waitFor(({ elsewhere }) => elsewhere !== 'another job', SETTLE_MS);
  const deadline = performance.now() + RETURN_TIMEOUT_MS;
  let mayPress = snapshot.elsewhere === 'job list' && snapshot.view.box?.text === '';
  while (snapshot.elsewhere !== null && mayPress && performance.now() < deadline) {
    await driver.press(Key.escape);
    const retryAt = performance.now() + SETTLE_MS;
    // In the conversation a second Esc would interrupt it, so one follows only a refusal.
    const isRefused = ({ view }: Snapshot): boolean =>
      view.listsJobs && view.jobNotReady && performance.now() > retryAt;
    snapshot = await driver.waitFor((now) => now.elsewhere === null || isRefused(now), deadline - performance.now());
    mayPress = isRefused(snapshot);
  }
  if (snapshot.elsewhere === null) return snapshot;
  const cause = snapshot.problem ?? WAY_BACK[snapshot.elsewhere];
  throw notSent('shows-elsewhere', cause);
}

const MAX_BLANKS = 8;
const BLANK_MS = 300;

/** Sets a draft aside with Claude Code's own stash, which brings it back after the next message. */
export async function emptyBox(driver: TerminalDriver, { view: { box } }: Snapshot): Promise<void> {
  if (!box || (box.text === '' && !box.shell)) return;
  const inTheWay = notSent(
    'draft-in-the-way',
    "a draft in Claude Code's input box cannot be set aside: send or clear it",
  );
  // The stash holds one draft, and a second would replace it.
  if (box.text !== '' && box.stashed) throw inTheWay;
  // A box is missing for a moment at each redraw, and for good once a dialog that it held back has opened.
  const isClear = ({ view, open }: Snapshot): boolean =>
    view.box ? view.box.text === '' && !view.box.shell : open !== null;
  // Blanks that do not show may stand between the cursor and the `!` of shell mode. In an empty box the key does nothing.
  for (let presses = box.text === '' ? MAX_BLANKS : 1; presses > 0; presses--) {
    await driver.press(box.text === '' ? Key.backspace : Key.stash);
    if (isClear(await driver.waitFor(isClear, presses > 1 ? BLANK_MS : KEY_TIMEOUT_MS))) return;
  }
  throw inTheWay;
}
