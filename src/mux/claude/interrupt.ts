import { CockpitError } from '../base/errors.ts';
import type { AgentChat } from './conversation/chat.ts';
import { KEY_TIMEOUT_MS, Key, type Snapshot, type TerminalDriver, takeSnapshot } from './terminal/driver.ts';
import { returnToConversation } from './terminal/navigate.ts';

/** Vim's insert mode takes one Esc, and a list of suggestions another. */
const MAX_PRESSES = 3;
/** Longer than the time in which two presses open the rewind menu. */
const ESCAPE_TIMEOUT_MS = KEY_TIMEOUT_MS / 4;

/** Resolves once the turn is seen to be over. It does nothing to an agent that is idle. */
export async function interrupt(hands: TerminalDriver, chat: AgentChat): Promise<void> {
  await chat.catchUp();
  const endedTurns = (): number | undefined => chat.live?.session.endedTurns;
  const before = endedTurns();
  // With a message queued, the next turn starts at once and the status never changes.
  const isOver = ({ status }: Snapshot): boolean => status !== 'working' || endedTurns() !== before;
  if (isOver(await takeSnapshot(hands))) return;
  let sight = await returnToConversation(hands);
  const wasInserting = sight.view.box?.inserting === true;
  for (let presses = 0; !isOver(sight) && presses < MAX_PRESSES; presses++) {
    const isInserting = sight.view.box?.inserting;
    await hands.press(Key.escape);
    sight = await hands.waitFor((now) => isOver(now) || (isInserting && !now.view.box?.inserting), ESCAPE_TIMEOUT_MS);
  }
  sight = await hands.waitFor(isOver, KEY_TIMEOUT_MS);
  if (!isOver(sight)) throw new CockpitError('not-interrupted', 'Claude Code works on after Esc: look at its terminal');
  if (wasInserting && sight.view.box?.inserting === false && !sight.open) await hands.press('a');
}
