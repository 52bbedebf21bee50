import { randomUUID } from 'node:crypto';
import { CockpitError } from '../../base/errors.ts';
import type { AgentChat } from '../conversation/chat.ts';
import { KEY_TIMEOUT_MS, Key, type Snapshot, type TerminalDriver } from '../terminal/driver.ts';
import { returnToConversation } from '../terminal/navigate.ts';
import type { Outbox } from './outbox.ts';

const REASON = 'you took it back';
/** The transcript shows a withdrawal within about 100 ms. */
const RECEIPT_MS = 2000;
const CLEARING_MS = 500;
/** Ctrl-C would clear the box at once, but would also end the turn. Each of these takes out a line. */
const CLEAR_LINES = (Key.deleteToStart + Key.backspace).repeat(20);

/** Up in Claude Code's empty box withdraws its whole queue into the box. What it withdrew is handed back, and the box is cleared. */
export async function takeBack(driver: TerminalDriver | undefined, chat: AgentChat, outbox: Outbox): Promise<void> {
  const notTaken = (cause: string): CockpitError =>
    new CockpitError('not-taken-back', `nothing was taken back: ${cause}`);
  if (outbox.handBackUnsent(REASON, driver === undefined)) return;
  if (!driver || outbox.shown.length === 0) throw notTaken('no message is queued');
  const { view, open } = await returnToConversation(driver);
  if (open || !view.box) throw notTaken('Claude Code is waiting for an answer');
  if (view.box.text !== '' || view.box.shell) throw notTaken("there is a draft in Claude Code's input box");

  const since = Date.now();
  const withdrawn = (): string[] =>
    (chat.live?.receipts.all ?? [])
      .filter(({ outcome, at }) => outcome === 'withdrawn' && at >= since)
      .map(({ text }) => text);
  await driver.press(Key.up);
  await driver.waitFor((now) => now.view.box?.text || now.open, KEY_TIMEOUT_MS);
  const snapshot = await driver.waitFor(() => withdrawn().length > 0, RECEIPT_MS);
  await chat.catchUp();
  try {
    // If the queue had just emptied, Up has brought an earlier prompt into the box instead.
    await clearBox(driver, snapshot);
  } finally {
    for (const text of withdrawn()) outbox.handBack({ id: randomUUID(), text, reason: REASON });
  }
  if (withdrawn().length === 0) throw notTaken('Claude Code has taken it up');
}

async function clearBox(driver: TerminalDriver, { view }: Snapshot): Promise<void> {
  const deadline = performance.now() + KEY_TIMEOUT_MS;
  for (let { box } = view; box?.text && performance.now() < deadline; ) {
    await driver.press(Key.deleteToEnd + CLEAR_LINES);
    ({ box } = (await driver.waitFor((now) => !now.view.box?.text, CLEARING_MS)).view);
  }
}
