// What the kinds of dialog with a "Yes" row and a "No" row share.
import type { Answer } from '../../../protocol/api/agents.ts';
import { indentOf, isRule, type ScreenLine, trimBlank, withoutWhitespace } from '../../screen/lines.ts';
import type { MenuRow } from '../../screen/menu.ts';
import type { DialogView, MenuScreen } from '../../screen/parse.ts';
import { type DialogDriver, unexpected } from '../../terminal/dialog-driver.ts';
import { Key, type Snapshot } from '../../terminal/driver.ts';
import { type Acceptance, type Allow, badAnswer, type CardOption, type KnownDialog } from './kind.ts';

export interface ApprovalView extends DialogView {
  readonly title: string;
  /** Its place among dialogs that are queued, from 1. */
  readonly position: number;
  /** What stands between the title and the rows. */
  readonly body: string;
  /** The part of that between dashed rules: the command, the diff or the plan. */
  readonly subject: string;
}

const PROMPT = /^\s*(Do you want to|Would you like to proceed)/;
const DASHED = /^\s*╌{4}/;
const QUEUE_POSITION = /\s{2,}(\d+) of \d+$/;
/** Rows are found by their words, because their numbers vary and a neighbour may grant far more. */
const ALLOW_ONCE = /^Yes$|manually approve edits/;
const ACCEPT_EDITS = /^Yes.*(accept edits|allow all edits)/;
const ALWAYS = /^Yes.*(don['’]t ask again|always allow|allow .* during this session)/;
const REFUSE = /^No\b|^(Type here to t|T)ell Claude/;
/** Enough of a reason to see that it has arrived. */
const CHECKED_LENGTH = 20;

/** The members of a `DialogKind` whose only answers are allow and deny. */
export const allowOrDeny = {
  verdict: 'allowed',
  usage: (_dialog: KnownDialog, phrase: string): string => `allow or deny, to ${phrase}`,
  parseWords: (_dialog: KnownDialog, _words: readonly string[], allow: Allow | null): Allow | null => allow,
  check(dialog: KnownDialog, answer: Acceptance): Acceptance {
    if (answer.kind !== 'allow') throw badAnswer('this takes allow or deny');
    if (answer.always && !('always' in dialog && dialog.always))
      throw badAnswer('Claude Code suggests no rule for this request');
    // A card that was read from the screen has the row for accepting edits among its other choices, until the call is known.
    const isOffered =
      answer.choice === undefined ||
      ACCEPT_EDITS.test(answer.choice) ||
      ('otherChoices' in dialog && dialog.otherChoices?.includes(answer.choice));
    if (!isOffered) throw badAnswer('the terminal does not offer that choice');
    return answer;
  },
  pressKeys: (driver: DialogDriver, answer: Answer): Promise<void> =>
    answer.kind === 'deny' ? pressDeny(driver, answer.message) : pressAllow(driver, answer),
} as const;

export function acceptsEdits(answer: Acceptance): boolean {
  return answer.kind === 'allow' && answer.acceptEdits === true;
}

/** The part of a hook's decision that changes the permission mode. */
export function switchMode(mode: string): object {
  return { updatedPermissions: [{ type: 'setMode', mode, destination: 'session' }] };
}

/** Null unless the screen asks for approval, in a line that `wording` matches. */
export function readApproval(
  { head, menu }: MenuScreen,
  kind: DialogView['kind'],
  wording: RegExp,
): ApprovalView | null {
  const prompt = head.findLastIndex(({ text }) => PROMPT.test(text));
  if (prompt < 0 || !menu.rows.some(({ label }) => /^(Yes|No)\b/.test(label))) return null;
  if (!wording.test(head[prompt]?.text ?? '')) return null;
  const body = head.slice(1, prompt).filter((line) => !isRule(line));
  const fences = body.flatMap(({ text }, at) => (DASHED.test(text) ? [at] : []));
  return {
    kind,
    menu,
    title: head[0]?.text.replace(QUEUE_POSITION, '').trim() ?? '',
    position: Number(QUEUE_POSITION.exec(head[0]?.text ?? '')?.[1] ?? 1),
    body: outdent(body.filter(({ text }) => !DASHED.test(text))),
    subject: outdent(fences.length > 1 ? body.slice((fences[0] ?? 0) + 1, fences.at(-1)) : []),
  };
}

function outdent(lines: readonly ScreenLine[]): string {
  const margin = Math.min(...lines.map(indentOf).filter((indent) => indent >= 0));
  return trimBlank(lines)
    .map(({ text }) => text.slice(margin))
    .join('\n');
}

function wordsOf({ label, description }: MenuRow): string {
  return `${label} ${description}`.trim();
}

async function moveToRow(driver: DialogDriver, pattern: RegExp, name: string): Promise<void> {
  const row = driver.menu.rows.find((each) => pattern.test(wordsOf(each)) && !/clear context/.test(wordsOf(each)));
  if (!row) throw unexpected(`the dialog has no row for ${name}`);
  await driver.moveTo(row.index);
}

async function pressAllow(driver: DialogDriver, answer: Acceptance): Promise<void> {
  const { choice, always } = answer.kind === 'allow' ? answer : { choice: undefined, always: false };
  if (choice !== undefined) {
    const row = driver.menu.rows.find((each) => wordsOf(each) === choice);
    if (!row) throw unexpected('the dialog no longer has that choice');
    await driver.moveTo(row.index);
  } else if (always) await moveToRow(driver, ALWAYS, 'not asking again');
  else if (acceptsEdits(answer)) await moveToRow(driver, ACCEPT_EDITS, 'accepting edits');
  else await moveToRow(driver, ALLOW_ONCE, 'allowing this once');
  await driver.finish(Key.enter);
}

/** The words of the terminal's row for not asking again. */
export function alwaysRow(view: ApprovalView | null): string | undefined {
  return view?.menu.rows.map(wordsOf).find((words) => ALWAYS.test(words));
}

/** The rows that say yes in some way that the card has no choice of its own for. */
export function otherChoicesIn(view: ApprovalView | null, hasAcceptEdits: boolean): { otherChoices?: string[] } {
  const isCovered = (words: string): boolean =>
    !/clear context/.test(words) &&
    (ALLOW_ONCE.test(words) || words === alwaysRow(view) || (hasAcceptEdits && ACCEPT_EDITS.test(words)));
  const otherChoices = view?.menu.rows.map(wordsOf).filter((words) => /^Yes\b/.test(words) && !isCovered(words)) ?? [];
  return otherChoices.length > 0 ? { otherChoices } : {};
}

export function otherOptions({ otherChoices = [] }: { readonly otherChoices?: readonly string[] }): CardOption[] {
  return otherChoices.map((choice) => {
    const [label = '', ...description] = choice.split(' · ');
    return { label, description: description.join(' · '), action: { kind: 'allow', choice } };
  });
}

async function pressDeny(driver: DialogDriver, reason: string | undefined): Promise<void> {
  if (!reason) return driver.finish(Key.escape);
  await moveToRow(driver, REFUSE, 'a reason');
  const pointedAt = ({ view }: Snapshot): string => {
    const row = view.dialog?.menu.rows.find(({ index }) => index === view.dialog?.menu.cursor);
    return row ? wordsOf(row) : '';
  };
  if (pointedAt(driver.snapshot) === 'No') await driver.press(Key.tab, (snapshot) => pointedAt(snapshot) !== 'No');
  const ends = [
    withoutWhitespace(reason).slice(0, CHECKED_LENGTH),
    withoutWhitespace(reason).slice(-CHECKED_LENGTH),
    '[Pastedtext',
  ];
  await driver.type(reason, (snapshot) => ends.some((end) => withoutWhitespace(pointedAt(snapshot)).includes(end)));
  await driver.finish(Key.enter);
}
