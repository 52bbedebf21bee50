import { CockpitError } from '../base/errors.ts';
import type { AgentChat } from './chat.ts';
import { type Hands, KEY_PATIENCE_MS, Key, look, type Sight } from './hands.ts';
import { returnToConversation } from './navigate.ts';

/** Vim's insert mode takes one Esc, and a list of suggestions another. */
const MAX_PRESSES = 3;
/** Longer than the time in which two presses open the rewind menu. */
const ESCAPE_TIMEOUT_MS = KEY_PATIENCE_MS / 4;

/** Resolves once the turn is seen to be over. It does nothing to an agent that is idle. */
export async function interrupt(hands: Hands, chat: AgentChat): Promise<void> {
  await chat.catchUp();
  const endedTurns = (): number | undefined => chat.live?.session.endedTurns;
  const before = endedTurns();
  // With a message queued, the next turn starts at once and the status never changes.
  const isOver = ({ status }: Sight): boolean => status !== 'working' || endedTurns() !== before;
  if (isOver(await look(hands))) return;
  let sight = await returnToConversation(hands);
  const wasInserting = sight.view.box?.inserting === true;
  for (let presses = 0; !isOver(sight) && presses < MAX_PRESSES; presses++) {
    const isInserting = sight.view.box?.inserting;
    await hands.press(Key.escape);
    sight = await hands.watch((now) => isOver(now) || (isInserting && !now.view.box?.inserting), ESCAPE_TIMEOUT_MS);
  }
  sight = await hands.watch(isOver, KEY_PATIENCE_MS);
  if (!isOver(sight)) throw new CockpitError('not-interrupted', 'Claude Code works on after Esc: look at its terminal');
  if (wasInserting && sight.view.box?.inserting === false && !sight.open) await hands.press('a');
}
