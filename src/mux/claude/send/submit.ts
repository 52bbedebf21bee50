import { CockpitError } from '../../base/errors.ts';
import { waitingPhrase } from '../dialogs/describe.ts';
import { KEY_TIMEOUT_MS, Key, type Snapshot, type TerminalDriver } from '../terminal/driver.ts';
import { returnToConversation } from '../terminal/navigate.ts';
import { showsPasted } from './match.ts';
import { bracketedPaste, comparable, type Message, partsOf } from './message.ts';

/** A wake may have to load a long conversation, start MCP servers and run the user's own hooks. */
const START_PATIENCE_MS = 60_000;
/** Long enough for a dialog that has just been answered to go. */
const BOX_PATIENCE_MS = 3000;
/** Claude Code takes about a second for each megabyte. */
const PASTE_MS_PER_CHARACTER = 0.005;

function refusal(code: string, cause: string): CockpitError {
  return new CockpitError(code, `${cause}; nothing was sent`);
}

function refuseIfWaiting({ open }: Snapshot): void {
  if (open) throw refusal('dialog-open', `Claude Code is waiting for you to ${waitingPhrase(open.dialog)}`);
}

export async function untilStarted(hands: TerminalDriver): Promise<void> {
  const { status } = await hands.waitFor((now) => now.status !== 'starting', START_PATIENCE_MS);
  if (status === 'starting') throw refusal('not-ready', 'Claude Code has not finished starting');
}

/** Waits until Claude Code can take input. */
export async function untilReady(hands: TerminalDriver): Promise<Snapshot> {
  const untilBox = async (): Promise<Snapshot> => {
    await untilStarted(hands);
    await returnToConversation(hands);
    await untilStarted(hands);
    // The screen is blank while the conversation moves to a job.
    await hands.waitFor(({ view }) => !view.blank, KEY_TIMEOUT_MS);
    return hands.waitFor(({ open, view, status }) => open ?? (view.box && status !== 'waiting'), BOX_PATIENCE_MS);
  };
  const first = await untilBox();
  // A ← that was pressed a moment ago has only now shown the list of jobs.
  const sight = first.elsewhere || first.status === 'starting' ? await untilBox() : first;
  refuseIfWaiting(sight);
  if (sight.view.box && sight.status !== 'waiting' && !sight.elsewhere) return sight;
  throw refusal('no-input-box', sight.problem ?? 'Claude Code is not showing its input box: look at its terminal');
}

/** Sets a draft aside with Claude Code's own stash, which brings it back after the next message. */
export async function emptyBox(hands: TerminalDriver, { view: { box } }: Snapshot): Promise<void> {
  if (!box || (box.text === '' && !box.shell)) return;
  const inTheWay = refusal(
    'draft-in-the-way',
    "a draft in Claude Code's input box cannot be set aside: send or clear it",
  );
  // The stash holds one draft, and a second would replace it.
  if (box.text !== '' && box.stashed) throw inTheWay;
  await hands.press(box.text === '' ? Key.backspace : Key.stash);
  const isClear = ({ view }: Snapshot): boolean => !view.box || (view.box.text === '' && !view.box.shell);
  if (!isClear(await hands.waitFor(isClear, KEY_TIMEOUT_MS))) throw inTheWay;
}

/**
 * Enter follows only once the text is seen in the box. Claude Code holds back any dialog from then on, so Enter
 * cannot land on one that opened in between.
 */
export async function pasteIntoBox(hands: TerminalDriver, message: Message): Promise<void> {
  const parts = partsOf(message);
  let before = '';
  for (const [at, { text, isImage }] of parts.entries()) {
    await hands.press(at === parts.length - 1 && !isImage ? pasteToSubmit(text) : bracketedPaste(text));
    const hasArrived = ({ view, elsewhere }: Snapshot): boolean =>
      view.box !== null && !elsewhere && showsPasted(view.box.text, parts.slice(0, at + 1));
    const hasChanged = (now: Snapshot): unknown =>
      hasArrived(now) || (now.view.box ? comparable(now.view.box.text) !== before : now.open);
    const pasted = await hands.waitFor(hasChanged, KEY_TIMEOUT_MS + text.length * PASTE_MS_PER_CHARACTER);
    const sight = pasted.view.box ? await hands.waitFor(hasArrived, BOX_PATIENCE_MS) : pasted;
    if (!hasArrived(sight)) {
      refuseIfWaiting(sight);
      throw new CockpitError(
        'not-submitted',
        "the message is not alone in Claude Code's input box: look at its terminal",
      );
    }
    before = comparable(sight.view.box?.text ?? '');
  }
}

/**
 * With nothing after it, Enter would break the line after a backslash, or pick a suggestion for the last word. Only a
 * line break keeps `/cl` from becoming `/clear`.
 */
function pasteToSubmit(text: string): string {
  return /^\/\S*$/.test(text) ? bracketedPaste(`${text}\n`) : bracketedPaste(text) + bracketedPaste(' ');
}
