import { CockpitError } from '../../protocol/errors.ts';
import { waitingPhrase } from '../dialogs/describe.ts';
import { type Hands, KEY_PATIENCE_MS, Key, type Sight } from '../hands.ts';
import { paste, readsTheSame, showsOnly, submittable } from './message.ts';

/** A wake may have to load a long conversation, start MCP servers and run the user's own hooks. */
const START_PATIENCE_MS = 60_000;
/** Long enough for a dialog that has just been answered to go. */
const BOX_PATIENCE_MS = 3000;
/** Claude Code takes about a second for each megabyte. */
const PASTE_PATIENCE_MS = 30_000;

function refusal(code: string, cause: string): CockpitError {
  return new CockpitError(code, `${cause}; nothing was sent`);
}

function refuseIfWaiting({ open }: Sight): void {
  if (open) throw refusal('dialog-open', `Claude Code is waiting for you to ${waitingPhrase(open.dialog)}`);
}

export function boxHolds({ view }: Sight, text: string): boolean {
  return view.box !== null && showsOnly(view.box.text, text);
}

/** Waits until Claude Code can take input. */
export async function untilReady(hands: Hands): Promise<Sight> {
  const started = await hands.watch(({ status }) => status !== 'starting', START_PATIENCE_MS);
  if (started.status === 'starting') throw refusal('not-ready', 'Claude Code has not finished starting');
  const sight = await hands.watch(
    ({ open, view, status }) => open ?? (view.box && status !== 'waiting'),
    BOX_PATIENCE_MS,
  );
  refuseIfWaiting(sight);
  if (sight.view.box && sight.status !== 'waiting') return sight;
  throw refusal('no-input-box', 'Claude Code is not showing its input box: look at its terminal');
}

/** Sets a draft aside with Claude Code's own stash, which brings it back after the next message. */
export async function emptyBox(hands: Hands, { view: { box } }: Sight): Promise<void> {
  if (!box || (box.text === '' && !box.shell)) return;
  const inTheWay = refusal(
    'draft-in-the-way',
    "a draft in Claude Code's input box cannot be set aside: send or clear it",
  );
  // The stash holds one draft, and a second would replace it.
  if (box.text !== '' && box.stashed) throw inTheWay;
  await hands.press(box.text === '' ? Key.backspace : Key.stash);
  const isClear = ({ view }: Sight): boolean => !view.box || (view.box.text === '' && !view.box.shell);
  if (!isClear(await hands.watch(isClear, KEY_PATIENCE_MS))) throw inTheWay;
}

/**
 * Enter follows only once the text is seen in the box. Claude Code holds back any dialog from then on, so Enter
 * cannot land on one that opened in between.
 */
export async function pasteIntoBox(hands: Hands, text: string): Promise<Sight> {
  await hands.press(paste(submittable(text)));
  const pasted = await hands.watch(({ view, open }) => (view.box ? view.box.text : open), PASTE_PATIENCE_MS);
  const sight = pasted.view.box ? await hands.watch((now) => boxHolds(now, text), BOX_PATIENCE_MS) : pasted;
  if (boxHolds(sight, text)) return sight;
  refuseIfWaiting(sight);
  throw new CockpitError('not-submitted', "the message is not alone in Claude Code's input box: look at its terminal");
}

/** `isTaken` is other evidence, for when the draft that comes back reads just like the message. */
export async function pressEnter(hands: Hands, { view }: Sight, isTaken: () => boolean): Promise<void> {
  await hands.press(Key.enter);
  const hasGone = (now: Sight): boolean => !readsTheSame(now.view.box?.text ?? '', view.box?.text ?? '') || isTaken();
  if (hasGone(await hands.watch(hasGone, PASTE_PATIENCE_MS))) return;
  throw new CockpitError('not-submitted', 'Claude Code has left the message in its input box: look at its terminal');
}
