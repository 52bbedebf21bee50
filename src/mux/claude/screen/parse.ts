import type { Dialog } from '../../protocol/api/agents.ts';
import type { Screen } from '../../screen/screen.ts';
import { readAnyMenu, type ShownMenu } from './any-menu.ts';
import { findInputBox, type InputBox } from './input-box.ts';
import { indentOf, isRule, linesOf, type ScreenLine, trimBlank } from './lines.ts';
import { findMenu, type Menu } from './menu.ts';

/** An open menu, which may be a dialog. */
export interface MenuScreen {
  /** The lines above the menu, from the last rule on. */
  readonly head: readonly ScreenLine[];
  readonly menu: Menu;
  /** The status file says "input needed", as it does at a question. */
  readonly needsInput: boolean;
}

/** A dialog as the screen shows it. Each kind adds what it reads there. */
export interface DialogView {
  readonly kind: Exclude<Dialog['kind'], 'terminal'>;
  readonly menu: Menu;
}

/** All that cockpit reads from Claude Code's screen. */
export interface ScreenView {
  /** With a dialog too, the dialog is held back until the box is empty. */
  readonly box: InputBox | null;
  readonly dialog: DialogView | null;
  /** Whatever menu it shows in place of the box, known or not. */
  readonly menu: ShownMenu | null;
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

const JOBS_TITLE = /(^|· )claude agents$/;
const JOBS_HINT = /^\S\s+describe a task for a new session$/m;
/** The notice, with no input box drawn since. Keys that are typed meanwhile echo below it. */
const SUSPENDED = /^Claude Code (is|has been) suspended(?![\s\S]*\n[─$])/m;
const SUSPENDED_LINES = 4;

/** `dialogs/recognise.ts` supplies `readDialog`, which knows the kinds of dialog. */
export function parseScreen(
  screen: Screen,
  readDialog: (head: readonly ScreenLine[], menu: Menu) => DialogView | null,
): ScreenView {
  const all = linesOf(screen);
  // The classic renderer leaves its box on the screen, above the notice.
  const suspended = SUSPENDED.test(textOf(all.filter(({ text }) => text !== '').slice(-SUSPENDED_LINES)));
  const box = suspended ? null : findInputBox(all, screen.cursor);
  const lines = all.slice(0, box?.top);
  const menu = findMenu(lines);
  // Beside the box, a numbered list is more likely part of the conversation.
  const open = menu && (box ? box.text !== '' : menu.cursor !== null);
  return {
    box,
    dialog: open ? readDialog(headOf(lines.slice(0, menu.top)), menu) : null,
    menu: box ? null : readAnyMenu(all, screen.size.cols),
    choosing: !box && lines.some(({ text }) => /^\s+❯ /.test(text)),
    blank: all.every(({ text }) => text === ''),
    listsJobs: JOBS_TITLE.test(screen.title) || (box !== null && JOBS_HINT.test(textOf(all.slice(box.top)))),
    jobNotReady: all.some(({ text }) => /^\s*Still starting/.test(text)),
    suspended,
    title: screen.title,
  };
}

function headOf(above: readonly ScreenLine[]): ScreenLine[] {
  return trimBlank(above.slice(above.findLastIndex((line) => isRule(line) && indentOf(line) === 0) + 1));
}

function textOf(lines: readonly ScreenLine[]): string {
  return lines.map(({ text }) => text).join('\n');
}
