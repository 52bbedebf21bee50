import { type Static, Type } from '@sinclair/typebox';
import type { Receipt } from '../../../transcript/model/receipts.ts';
import { CockpitError, hasCode, messageOf } from '../../base/errors.ts';
import type { AgentChat } from '../conversation/chat.ts';
import { ENDED, Key, type Snapshot, type TerminalDriver, takeSnapshot } from '../terminal/driver.ts';
import { isOnItsWay, reasonIn, receiptsFor, showsExactly, showsPasted } from './match.ts';
import { isCommand, type Message, partsOf } from './message.ts';
import type { Outbox } from './outbox.ts';
import { emptyBox, pasteIntoBox, untilReady, untilStarted } from './submit.ts';

/** The step of a delivery that was about to be taken. It is stored first, so a new server knows where to look. */
export const DeliveryProgress = Type.Object({
  step: Type.Union([Type.Literal('paste'), Type.Literal('enter')]),
  /** The process that held the conversation. */
  pid: Type.Number(),
  /** Format 1 did not always have it. */
  at: Type.Optional(Type.Number()),
});
export type DeliveryProgress = Static<typeof DeliveryProgress>;

export interface Delivery extends Message {
  readonly id: string;
  /** How far an attempt got that was cut short. */
  readonly earlier: DeliveryProgress | undefined;
  record(progress: DeliveryProgress): void;
}

export interface Recipient {
  readonly hands: TerminalDriver;
  readonly chat: AgentChat;
  readonly outbox: Outbox;
  /** The process that holds the conversation now. */
  holder(): number | undefined;
}

/** For keys that an earlier server wrote to take effect. */
const EARLIER_KEYS_MS = 1500;
/** A command that has left the box, and has neither opened a menu nor left a record by now, does neither. */
const COMMAND_MS = 1500;
/** An agent that stays idle for this long after Enter has not taken the message. */
const IGNORED_MS = 10_000;
/** A prompt is recorded only after the user's own hooks have run. */
const RECEIPT_TIMEOUT_MS = 120_000;

/**
 * Submits a message unless an earlier attempt did, and resolves once the transcript has it, to whether it opened a menu.
 * If it throws `ended`, another attempt is safe.
 */
export async function deliver(to: Recipient, delivery: Delivery): Promise<boolean> {
  const { hands, chat } = to;
  const { earlier, record } = delivery;
  await untilStarted(hands);
  await chat.catchUp();
  const isSameProcess = earlier?.pid === to.holder();
  // A label for a long paste could stand for anyone's text, so only the message itself counts as an earlier attempt's.
  const isInBox = ({ view, elsewhere }: Snapshot): boolean =>
    !elsewhere && showsExactly(view.box?.text ?? '', delivery);
  if (earlier?.step === 'enter') {
    const since = earlier.at ?? Date.now() - RECEIPT_TIMEOUT_MS;
    const isRecorded = (): boolean => receiptsSince(to, delivery, since).length > 0;
    const sight = await hands.waitFor(isRecorded, isSameProcess ? EARLIER_KEYS_MS : 0);
    if (isRecorded() || (isSameProcess && !isInBox(sight))) return confirm(to, delivery, since);
  }

  if (!isSameProcess || !isInBox(await hands.waitFor(isInBox, EARLIER_KEYS_MS))) {
    await emptyBox(hands, await untilReady(hands));
    record({ step: 'paste', pid: to.holder() ?? 0, at: Date.now() });
    await pasteIntoBox(hands, delivery);
  }
  const since = Date.now();
  record({ step: 'enter', pid: to.holder() ?? 0, at: since });
  await hands.press(Key.enter);
  return confirm(to, delivery, since);
}

/** Delivers, in their order, the messages that an earlier process had in its queue, or hands them back. */
export async function deliverOrphans(to: Recipient): Promise<void> {
  const { hands, chat, outbox } = to;
  if (outbox.isEmpty) return;
  await untilStarted(hands);
  await chat.catchUp();
  for (await takeSnapshot(hands); outbox.orphan; await takeSnapshot(hands)) {
    const { orphan } = outbox;
    await deliver(to, orphan).catch((error) => {
      if (hasCode(error, ENDED)) throw error;
      const cause = messageOf(error).replace(/; nothing was sent$/, '');
      outbox.remove(orphan.id, `its process ended before taking it up, and then ${cause}`);
    });
  }
}

function receiptsSince({ chat }: Recipient, message: Message, since: number): Receipt[] {
  return receiptsFor(chat.live?.receipts.all ?? [], message, since);
}

async function confirm(to: Recipient, delivery: Delivery, since: number): Promise<boolean> {
  const { hands, chat, outbox } = to;
  const holder = to.holder();
  const receipts = (): Receipt[] => receiptsSince(to, delivery, since);
  const isInBox = ({ view }: Snapshot): boolean => showsPasted(view.box?.text ?? '', partsOf(delivery));
  const isDecided = (now: Snapshot): boolean =>
    receipts().length > 0 || now.idleMs > IGNORED_MS || to.holder() !== holder;
  const command = isCommand(delivery.text);
  const { follower, facts } = chat;
  let sight: Snapshot;
  try {
    sight = await hands.waitFor((now) => isDecided(now) || (command && !isInBox(now)), RECEIPT_TIMEOUT_MS);
    const hasActed = ({ open, status }: Snapshot): boolean =>
      open !== null || (status !== 'waiting' && (chat.follower !== follower || chat.facts?.records !== facts?.records));
    if (command) sight = await hands.waitFor(hasActed, COMMAND_MS);
  } catch (error) {
    // As /exit does.
    if (command && hasCode(error, ENDED)) return false;
    throw error;
  }

  await chat.catchUp();
  const [first] = receipts();
  if (first?.outcome === 'refused') {
    // It puts the message back in its box, where it would stand in the way of the next.
    await takeOutOfBox(hands, isInBox);
    throw new CockpitError('refused', `Claude Code did not take the message: ${reasonIn(first)}`);
  }
  if (receipts().some(isOnItsWay)) outbox.add(delivery, since);
  else if (first || (command && (!isInBox(sight) || to.holder() !== holder))) outbox.remove(delivery.id);
  else if (to.holder() !== holder) throw new CockpitError(ENDED, 'the process that held the conversation has ended');
  else throw unconfirmed(sight, isInBox(sight));
  return command && sight.open?.dialog.kind === 'terminal';
}

async function takeOutOfBox(hands: TerminalDriver, isInBox: (sight: Snapshot) => boolean): Promise<void> {
  const isRemovable = (now: Snapshot): boolean => isInBox(now) && now.status === 'idle';
  if (!isRemovable(await hands.waitFor(isRemovable, EARLIER_KEYS_MS))) return;
  await hands.press(Key.clear);
  await hands.waitFor((now) => !isInBox(now), EARLIER_KEYS_MS);
}

function unconfirmed({ problem }: Snapshot, isInBox: boolean): CockpitError {
  if (isInBox)
    return new CockpitError('not-submitted', 'Claude Code has left the message in its input box: look at its terminal');
  const cause = problem ?? 'look at its terminal before you send it again';
  return new CockpitError(
    'unconfirmed',
    `the message was entered, but Claude Code's transcript does not show it: ${cause}`,
  );
}
