import { CockpitError } from '../../base/errors.ts';
import { Key, type Snapshot, type TerminalDriver, takeSnapshot } from './driver.ts';

/** Going back to a job that was stopped starts its worker again. */
const RETURN_TIMEOUT_MS = 15_000;
/** A job is marked as shown a moment after the terminal has gone to it. */
const SETTLE_MS = 1500;

const WAY_BACK: Readonly<Record<NonNullable<Snapshot['elsewhere']>, string>> = {
  'job list': "the terminal shows Claude Code's list of agents: press Esc there",
  'another job': "the terminal shows another of Claude Code's agents: press ← and then Esc there",
  subagent: 'the terminal shows a subagent, which would get the keys: press ↓ there, and pick main',
};

/** Keys must reach this conversation, so the list of jobs is left, by Esc. A person at work in another job is not disturbed. */
export async function returnToConversation(hands: TerminalDriver): Promise<Snapshot> {
  let sight = await takeSnapshot(hands);
  if (sight.elsewhere === 'another job')
    sight = await hands.waitFor(({ elsewhere }) => elsewhere !== 'another job', SETTLE_MS);
  const deadline = performance.now() + RETURN_TIMEOUT_MS;
  let mayPress = sight.elsewhere === 'job list' && sight.view.box?.text === '';
  while (sight.elsewhere !== null && mayPress && performance.now() < deadline) {
    await hands.press(Key.escape);
    const retryAt = performance.now() + SETTLE_MS;
    // In the conversation a second Esc would interrupt it, so one follows only a refusal.
    const isRefused = ({ view }: Snapshot): boolean =>
      view.listsJobs && view.jobNotReady && performance.now() > retryAt;
    sight = await hands.waitFor((now) => now.elsewhere === null || isRefused(now), deadline - performance.now());
    mayPress = isRefused(sight);
  }
  if (sight.elsewhere === null) return sight;
  const cause = sight.problem ?? WAY_BACK[sight.elsewhere];
  throw new CockpitError('shows-elsewhere', `${cause}; nothing was sent`);
}
