// One message's way into Claude Code: wait for the input box, paste, press Enter, and find it in the transcript.
import { type Static, Type } from '@sinclair/typebox';
import type { Receipt } from '../../../transcript/model/receipts.ts';
import { CockpitError, hasCode, messageOf } from '../../base/errors.ts';
import type { AgentChat } from '../conversation/chat.ts';
import { waitingPhrase } from '../dialogs/words.ts';
import { ENDED, KEY_TIMEOUT_MS, Key, type Snapshot, type TerminalDriver, takeSnapshot } from '../terminal/driver.ts';
import { emptyBox, notSent, returnToConversation } from '../terminal/navigate.ts';
import { bracketedPaste, comparable } from '../terminal/text.ts';
import {
  isCommand,
  isOnItsWay,
  type Message,
  partsOf,
  reasonIn,
  receiptsFor,
  showsExactly,
  showsPasted,
} from './message.ts';
import type { Outbox } from './outbox.ts';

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
  readonly driver: TerminalDriver;
  readonly chat: AgentChat;
  readonly outbox: Outbox;
  /** The process that holds the conversation now. */
  holder(): number | undefined;
}

/** A wake may have to load a long conversation, start MCP servers and run the user's own hooks. */
const START_TIMEOUT_MS = 60_000;
/** Long enough for a dialog that has just been answered to go. */
const BOX_TIMEOUT_MS = 3000;
/** Claude Code takes about a second for each megabyte. */
const PASTE_MS_PER_CHARACTER = 0.005;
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
  const { driver, chat } = to;
  const { earlier, record } = delivery;
  await untilStarted(driver);
  await chat.catchUp();
  const isSameProcess = earlier?.pid === to.holder();
  // A label for a long paste could stand for anyone's text, so only the message itself counts as an earlier attempt's.
  const isInBox = ({ view, elsewhere }: Snapshot): boolean =>
    !elsewhere && showsExactly(view.box?.text ?? '', delivery);
  if (earlier?.step === 'enter') {
    const since = earlier.at ?? Date.now() - RECEIPT_TIMEOUT_MS;
    const isRecorded = (): boolean => receiptsSince(to, delivery, since).length > 0;
    const snapshot = await driver.waitFor(isRecorded, isSameProcess ? EARLIER_KEYS_MS : 0);
    if (isRecorded() || (isSameProcess && !isInBox(snapshot))) return confirm(to, delivery, since);
  }

  if (!isSameProcess || !isInBox(await driver.waitFor(isInBox, EARLIER_KEYS_MS))) {
    await emptyBox(driver, await untilReady(driver));
    record({ step: 'paste', pid: to.holder() ?? 0, at: Date.now() });
    await pasteIntoBox(driver, delivery);
  }
  const since = Date.now();
  record({ step: 'enter', pid: to.holder() ?? 0, at: since });
  await driver.press(Key.enter);
  return confirm(to, delivery, since);
}

/** Delivers, in their order, the messages that an earlier process had in its queue, or hands them back. */
export async function deliverOrphans(to: Recipient): Promise<void> {
  const { driver, chat, outbox } = to;
  if (outbox.isEmpty) return;
  await untilStarted(driver);
  await chat.catchUp();
  for (await takeSnapshot(driver); outbox.orphan; await takeSnapshot(driver)) {
    const { orphan } = outbox;
    await deliver(to, orphan).catch((error) => {
      if (hasCode(error, ENDED)) throw error;
      const cause = messageOf(error).replace(/; nothing was sent$/, '');
      outbox.remove(orphan.id, orphan.isUnsent ? cause : `its process ended before taking it up, and then ${cause}`);
    });
  }
}

function refuseIfWaiting({ open }: Snapshot): void {
  if (open) throw notSent('dialog-open', `Claude Code is waiting for you to ${waitingPhrase(open.dialog)}`);
}

async function untilStarted(driver: TerminalDriver): Promise<void> {
  const { status } = await driver.waitFor((now) => now.status !== 'starting', START_TIMEOUT_MS);
  if (status === 'starting') throw notSent('not-ready', 'Claude Code has not finished starting');
}

/** Waits until Claude Code can take input. */
async function untilReady(driver: TerminalDriver): Promise<Snapshot> {
  const untilBox = async (): Promise<Snapshot> => {
    await untilStarted(driver);
    await returnToConversation(driver);
    await untilStarted(driver);
    // The screen is blank while the conversation moves to a job.
    await driver.waitFor(({ view }) => !view.blank, KEY_TIMEOUT_MS);
    return driver.waitFor(({ open, view, status }) => open ?? (view.box && status !== 'waiting'), BOX_TIMEOUT_MS);
  };
  const first = await untilBox();
  // A ← that was pressed a moment ago has only now shown the list of jobs.
  const snapshot = first.elsewhere || first.status === 'starting' ? await untilBox() : first;
  refuseIfWaiting(snapshot);
  if (snapshot.view.box && snapshot.status !== 'waiting' && !snapshot.elsewhere) return snapshot;
  throw notSent('no-input-box', snapshot.problem ?? 'Claude Code is not showing its input box: look at its terminal');
}

/**
 * Enter follows only once the text is seen in the box. Claude Code holds back any dialog from then on, so Enter
 * cannot land on one that opened in between.
 */
async function pasteIntoBox(driver: TerminalDriver, message: Message): Promise<void> {
  const parts = partsOf(message);
  // In shell mode, Enter would run any text as a command.
  const isShell = message.text.startsWith('!');
  let before = '';
  for (const [at, { text, isImage }] of parts.entries()) {
    await driver.press(at === parts.length - 1 && !isImage ? pasteToSubmit(text) : bracketedPaste(text));
    const hasArrived = ({ view, elsewhere }: Snapshot): boolean =>
      view.box !== null &&
      !elsewhere &&
      (isShell || !view.box.shell) &&
      showsPasted(view.box.text, parts.slice(0, at + 1));
    const hasChanged = (now: Snapshot): unknown =>
      hasArrived(now) || (now.view.box ? comparable(now.view.box.text) !== before : now.open);
    const pasted = await driver.waitFor(hasChanged, KEY_TIMEOUT_MS + text.length * PASTE_MS_PER_CHARACTER);
    const snapshot = pasted.view.box ? await driver.waitFor(hasArrived, BOX_TIMEOUT_MS) : pasted;
    if (!hasArrived(snapshot)) {
      refuseIfWaiting(snapshot);
      throw new CockpitError(
        'not-submitted',
        "the message is not alone in Claude Code's input box: look at its terminal",
      );
    }
    before = comparable(snapshot.view.box?.text ?? '');
  }
}

/**
 * With nothing after it, Enter would break the line after a backslash, or pick a suggestion for the last word. Only a
 * line break keeps `/cl` from becoming `/clear`.
 */
function pasteToSubmit(text: string): string {
  return /^\/\S*$/.test(text) ? bracketedPaste(`${text}\n`) : bracketedPaste(text) + bracketedPaste(' ');
}

function receiptsSince({ chat }: Recipient, message: Message, since: number): Receipt[] {
  return receiptsFor(chat.live?.receipts.all ?? [], message, since);
}

/** Waits for the transcript to show the message. Resolves to whether it opened a menu. */
async function confirm(to: Recipient, delivery: Delivery, since: number): Promise<boolean> {
  const { driver, chat, outbox } = to;
  const holder = to.holder();
  const receipts = (): Receipt[] => receiptsSince(to, delivery, since);
  const isInBox = ({ view }: Snapshot): boolean => showsPasted(view.box?.text ?? '', partsOf(delivery));
  const isDecided = (now: Snapshot): boolean =>
    receipts().length > 0 || now.idleMs > IGNORED_MS || to.holder() !== holder;
  const command = isCommand(delivery.text);
  const { follower, facts } = chat;
  let snapshot: Snapshot;
  try {
    snapshot = await driver.waitFor((now) => isDecided(now) || (command && !isInBox(now)), RECEIPT_TIMEOUT_MS);
    const hasActed = ({ open, status }: Snapshot): boolean =>
      open !== null || (status !== 'waiting' && (chat.follower !== follower || chat.facts?.records !== facts?.records));
    if (command) snapshot = await driver.waitFor(hasActed, COMMAND_MS);
  } catch (error) {
    // As /exit does.
    if (command && hasCode(error, ENDED)) return false;
    throw error;
  }

  await chat.catchUp();
  const [first] = receipts();
  if (first?.outcome === 'refused') {
    // It puts the message back in its box, where it would stand in the way of the next.
    await takeOutOfBox(driver, isInBox);
    throw new CockpitError('refused', `Claude Code did not take the message: ${reasonIn(first)}`);
  }
  if (receipts().some(isOnItsWay)) outbox.add(delivery, since);
  else if (first || (command && (!isInBox(snapshot) || to.holder() !== holder))) outbox.remove(delivery.id);
  else if (to.holder() !== holder) throw new CockpitError(ENDED, 'the process that held the conversation has ended');
  else throw unconfirmed(snapshot, isInBox(snapshot));
  return command && snapshot.open?.dialog.kind === 'terminal';
}

async function takeOutOfBox(driver: TerminalDriver, isInBox: (snapshot: Snapshot) => boolean): Promise<void> {
  const isRemovable = (now: Snapshot): boolean => isInBox(now) && now.status === 'idle';
  if (!isRemovable(await driver.waitFor(isRemovable, EARLIER_KEYS_MS))) return;
  await driver.press(Key.clear);
  await driver.waitFor((now) => !isInBox(now), EARLIER_KEYS_MS);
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
