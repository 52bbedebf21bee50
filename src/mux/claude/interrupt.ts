import { CockpitError } from '../base/errors.ts';
import type { AgentChat } from './conversation/chat.ts';
import { KEY_TIMEOUT_MS, Key, type Snapshot, type TerminalDriver, takeSnapshot } from './terminal/driver.ts';
import { returnToConversation } from './terminal/navigate.ts';

/** Vim's insert mode takes one Esc, and a list of suggestions another. */
const MAX_PRESSES = 3;
/** Longer than the time in which two presses open the rewind menu. */
const ESCAPE_TIMEOUT_MS = KEY_TIMEOUT_MS / 4;

/** Resolves once the turn is seen to be over. It does nothing to an agent that is idle. */
export async function interrupt(driver: TerminalDriver, chat: AgentChat): Promise<void> {
  await chat.catchUp();
  const endedTurns = (): number | undefined => chat.live?.session.endedTurns;
  const before = endedTurns();
  // With a message queued, the next turn starts at once and the status never changes.
  const isOver = ({ status }: Snapshot): boolean => status !== 'working' || endedTurns() !== before;
  if (isOver(await takeSnapshot(driver))) return;
  let snapshot = await returnToConversation(driver);
  const wasInserting = snapshot.view.box?.inserting === true;
  for (let presses = 0; !isOver(snapshot) && presses < MAX_PRESSES; presses++) {
    const isInserting = snapshot.view.box?.inserting;
    await driver.press(Key.escape);
    snapshot = await driver.waitFor(
      (now) => isOver(now) || (isInserting && !now.view.box?.inserting),
      ESCAPE_TIMEOUT_MS,
    );
  }
  snapshot = await driver.waitFor(isOver, KEY_TIMEOUT_MS);
  if (!isOver(snapshot))
    throw new CockpitError('not-interrupted', 'Claude Code works on after Esc: look at its terminal');
  if (wasInserting && snapshot.view.box?.inserting === false && !snapshot.open) await driver.press('a');
}
