import type { Screen } from '../../screen/screen.ts';
import { findInputBox, type InputBox } from './input-box.ts';
import { indentOf, isRule, linesOf, type ScreenLine } from './lines.ts';
import { findMenu, type Menu } from './menu.ts';
import { parseTabBar, type TabBar } from './tab-bar.ts';

export interface QuestionView {
  readonly kind: 'question';
  readonly menu: Menu;
  /** Null when it has scrolled out of view. */
  readonly bar: TabBar | null;
  readonly review: boolean;
  /** As much of the question as shows, or the answers under review. */
  readonly lines: readonly string[];
}

export interface ApprovalView {
  readonly kind: 'permission' | 'plan';
  readonly menu: Menu;
  readonly title: string;
  /** Its place among dialogs that are queued, from 1. */
  readonly position: number;
  /** What stands between the title and the rows. */
  readonly body: string;
  /** The part of that between dashed rules: the command, the diff or the plan. */
  readonly subject: string;
}

export type DialogView = QuestionView | ApprovalView;

/** All that cockpit reads from Claude Code's screen. */
export interface ScreenView {
  /** With a dialog too, the dialog is held back until the box is empty. */
  readonly box: InputBox | null;
  readonly dialog: DialogView | null;
  /** Something is pointed at outside the input box, as in any menu. */
  readonly choosing: boolean;
  readonly blank: boolean;
  /** Claude Code's list of background jobs, whose box starts a new one. */
  readonly listsJobs: boolean;
  /** That list has refused to open a job whose worker is not ready. */
  readonly jobNotReady: boolean;
  /** After Ctrl-Z. */
  readonly suspended: boolean;
  readonly title: string;
}

export const FREE_TEXT_HINT = /^Type something( else|\.)?$/;
const JOBS_TITLE = /(^|· )claude agents$/;
const JOBS_HINT = /^\S\s+describe a task for a new session$/m;
/** The notice, with no input box drawn since. Keys that are typed meanwhile echo below it. */
const SUSPENDED = /^Claude Code (is|has been) suspended(?![\s\S]*\n[─$])/m;
const SUSPENDED_LINES = 4;
const DASHED = /^\s*╌{4}/;
const QUEUE_POSITION = /\s{2,}(\d+) of \d+$/;

/** `expectsQuestion` settles a question whose tab bar is out of view and whose last row has been typed over. */
export function parseScreen(screen: Screen, expectsQuestion = false): ScreenView {
  const all = linesOf(screen);
  // The classic renderer leaves its box on the screen, above the notice.
  const suspended = SUSPENDED.test(
    all
      .filter(({ text }) => text !== '')
      .slice(-SUSPENDED_LINES)
      .map(({ text }) => text)
      .join('\n'),
  );
  const box = suspended ? null : findInputBox(all, screen.cursor);
  const lines = all.slice(0, box?.top);
  const menu = findMenu(lines);
  // Beside the box, a numbered list is more likely part of the conversation.
  const open = menu && (box ? box.text !== '' : menu.cursor !== null);
  return {
    box,
    dialog: open ? dialogOf(lines.slice(0, menu.top), menu, expectsQuestion) : null,
    choosing: !box && lines.some(({ text }) => /^\s+❯ /.test(text)),
    blank: all.every(({ text }) => text === ''),
    listsJobs:
      JOBS_TITLE.test(screen.title) ||
      (box !== null &&
        JOBS_HINT.test(
          all
            .slice(box.top)
            .map(({ text }) => text)
            .join('\n'),
        )),
    jobNotReady: all.some(({ text }) => /^\s*Still starting/.test(text)),
    suspended,
    title: screen.title,
  };
}

function dialogOf(above: readonly ScreenLine[], menu: Menu, expectsQuestion: boolean): DialogView | null {
  const head = trimBlank(above.slice(above.findLastIndex((line) => isRule(line) && indentOf(line) === 0) + 1));
  const gap = head.findIndex(({ text }) => text === '');
  const bar = parseTabBar(head.slice(0, gap < 0 ? 1 : gap));
  const review = menu.rows[0]?.label === 'Submit answers';
  const asks = menu.rows.some(({ label, boxed }) => boxed || FREE_TEXT_HINT.test(label));
  if (bar || review || asks || expectsQuestion) {
    const lines = trimBlank(head.slice(bar ? Math.max(gap, 1) : 0)).map(({ text }) => text.replace(/^\s*│?\s*/, ''));
    return { kind: 'question', menu, bar, review, lines };
  }

  const prompt = head.findLastIndex(({ text }) => /^\s*(Do you want to|Would you like to proceed)/.test(text));
  if (prompt < 0 || !menu.rows.some(({ label }) => /^(Yes|No)\b/.test(label))) return null;
  const plan = head[prompt]?.text.includes('Would you like');
  const body = head.slice(1, prompt).filter((line) => !isRule(line));
  const fences = body.flatMap(({ text }, at) => (DASHED.test(text) ? [at] : []));
  return {
    kind: plan ? 'plan' : 'permission',
    menu,
    title: head[0]?.text.replace(QUEUE_POSITION, '').trim() ?? '',
    position: Number(QUEUE_POSITION.exec(head[0]?.text ?? '')?.[1] ?? 1),
    body: outdent(body.filter(({ text }) => !DASHED.test(text))),
    subject: outdent(fences.length > 1 ? body.slice((fences[0] ?? 0) + 1, fences.at(-1)) : []),
  };
}

function trimBlank(lines: readonly ScreenLine[]): ScreenLine[] {
  const filled = ({ text }: ScreenLine): boolean => text !== '';
  return lines.slice(Math.max(0, lines.findIndex(filled)), lines.findLastIndex(filled) + 1);
}

function outdent(lines: readonly ScreenLine[]): string {
  const margin = Math.min(...lines.map(indentOf).filter((indent) => indent >= 0));
  return trimBlank(lines)
    .map(({ text }) => text.slice(margin))
    .join('\n');
}
