import { hasCode } from '../../protocol/errors.ts';
import type { AgentChat } from '../chat.ts';
import { ENDED, type Hands, type Sight } from '../hands.ts';
import { isCommand } from './message.ts';
import { gistOf, isEchoOf, type Outbox } from './outbox.ts';
import { boxHolds, emptyBox, pasteIntoBox, pressEnter, untilReady } from './submit.ts';

/** The step of a delivery that was about to be taken. It is stored first, so a new server knows where to look. */
export interface Progress {
  readonly step: 'paste' | 'enter';
  readonly pid: number;
  readonly cursor: string | undefined;
}

export interface Delivery {
  readonly id: string;
  readonly text: string;
  /** How far an attempt got that was cut short. */
  readonly earlier: Progress | undefined;
  record(progress: Progress): void;
}

export interface Recipient {
  readonly hands: Hands;
  readonly chat: AgentChat;
  readonly outbox: Outbox;
  readonly pid: number;
}

/** For keys that an earlier server wrote to take effect. */
const EARLIER_KEYS_MS = 1500;
/** A command that has neither opened a menu nor left a record by now does neither. */
const COMMAND_MS = 1500;

/** Submits a message unless an earlier attempt did. Resolves to whether it opened a menu. */
export async function deliver(to: Recipient, { id, text, earlier, record }: Delivery): Promise<boolean> {
  const { hands, chat, outbox, pid } = to;
  await chat.catchUp();
  if (earlier && (await wasSubmitted(to, text, earlier))) return false;

  let sight = earlier?.pid === pid ? await hands.watch((now) => boxHolds(now, text), EARLIER_KEYS_MS) : undefined;
  if (!sight || !boxHolds(sight, text)) {
    await emptyBox(hands, await untilReady(hands));
    record({ step: 'paste', pid, cursor: undefined });
    sight = await pasteIntoBox(hands, text);
  }
  const { follower } = chat;
  const cursor = follower?.cursor;
  const records = chat.facts?.records;
  record({ step: 'enter', pid, cursor });
  try {
    await pressEnter(hands, sight, () => isInChat(chat, text, cursor));
    if (!isCommand(text)) {
      outbox.add(id, text, cursor, sight.status !== 'idle');
      return false;
    }
    const hasActed = ({ open, status }: Sight): boolean =>
      open !== null || (status !== 'waiting' && (chat.follower !== follower || chat.facts?.records !== records));
    return (await hands.watch(hasActed, COMMAND_MS)).open?.dialog.kind === 'terminal';
  } catch (error) {
    // As /exit does.
    if (isCommand(text) && hasCode(error, ENDED)) return false;
    throw error;
  }
}

async function wasSubmitted({ hands, chat, pid }: Recipient, text: string, earlier: Progress): Promise<boolean> {
  if (earlier.step !== 'enter') return false;
  if (isInChat(chat, text, earlier.cursor)) return true;
  // It was in the box, and only Enter takes it out; but the box of a new process was never the same.
  return earlier.pid === pid && !boxHolds(await hands.watch((now) => !boxHolds(now, text), EARLIER_KEYS_MS), text);
}

function isInChat({ follower }: AgentChat, text: string, cursor: string | undefined): boolean {
  const gist = gistOf(text);
  return follower?.changesAfter(cursor).some((change) => isEchoOf(gist, change)) ?? false;
}
