import { createHash } from 'node:crypto';
import type { Dialog, Question } from '../../protocol/api/agents.ts';
import { stringOf } from '../files/json.ts';
import type { HookRequest, HookRequests } from '../hooks/requests.ts';
import { withoutWhitespace } from '../screen/lines.ts';
import type { DialogView } from '../screen/parse.ts';
import { fieldOf, isAbout, kindOfCall, questionsOf, type ToolCall } from './calls.ts';
import { learnQuestions, liveTabOf } from './live.ts';

export interface OpenDialog {
  readonly dialog: Dialog;
  /** Null where only the screen has it. */
  readonly call: ToolCall | null;
  readonly request: HookRequest | null;
}

/** One spell of waiting. */
export interface Wait {
  /** The same from any server, and never the same for two spells. */
  readonly id: string;
  /** It waits in a menu of its own, and not about a tool call. */
  readonly inMenu: boolean;
  readonly hooked: boolean;
  /** Only this conversation's requests count: other jobs and teammates run the same hooks. */
  readonly conversation: string | undefined;
  readonly view: DialogView | null;
  /** The width of the screen. */
  readonly cols: number;
  readonly pendingCalls: readonly ToolCall[];
}

/** The status changes before the hook has run, and up to half a second before the dialog is drawn. */
const GRACE_MS = 1500;
/** A request whose dialog has not opened by now was settled unseen, or its hook is what holds the dialog up. */
const UNOPENED_MS = 3000;

/** Works out which dialog is open, from the hooks' requests first, then the transcript, then the screen. */
export class DialogTracker {
  open: OpenDialog | null = null;
  shownId: string | null = null;
  waitId: string | null = null;
  private graceUntil = 0;
  /** The screen has shown the open request, so another dialog there means that it has been answered. */
  private wasShown = false;
  private drawn: Wait | null = null;
  private learned: Question[] = [];

  constructor(private readonly requests: HookRequests | null) {}

  /** Returns whether time alone may change the outcome. */
  update(seen: Wait | null): boolean {
    const { drawn } = this;
    const isStale = seen && drawn && isCutOff(seen, drawn);
    const wait = isStale ? { ...seen, view: drawn.view } : seen;
    if (!isStale && (seen?.view || seen?.id !== drawn?.id)) this.drawn = seen;
    if ((wait?.id ?? null) !== this.waitId) {
      this.retire();
      this.waitId = wait?.id ?? null;
      this.shownId = null;
    }
    if (!wait) {
      const requests = this.requests?.list() ?? [];
      for (const request of requests) if (Date.now() - request.at > UNOPENED_MS) this.requests?.release(request);
      return requests.length > 0;
    }
    const shownId = this.idOf(wait);
    if (wait.view && shownId !== this.shownId) this.learned = [];
    if (wait.view?.kind === 'question') this.learned = learnQuestions(wait.view, this.learned);
    this.shownId = shownId;
    this.open = this.resolve(wait, shownId);
    return this.open === null;
  }

  /** Ends the open request's hook with a decision. Returns false if it was no longer there. */
  decide(request: HookRequest, decision: object): boolean {
    return this.open?.request === request && this.retire(decision);
  }

  /** The process has gone. */
  reset(): void {
    this.update(null);
    for (const request of this.requests?.list() ?? []) this.requests?.release(request);
  }

  private retire(decision?: object): boolean {
    const request = this.open?.request;
    this.open = null;
    this.wasShown = false;
    this.graceUntil = performance.now() + GRACE_MS;
    return request ? (this.requests?.release(request, decision) ?? false) : false;
  }

  private idOf({ id, view }: Wait): string | null {
    if (!view) return null;
    if (view.kind === 'question' && !view.bar && this.shownId) return this.shownId;
    const words =
      view.kind === 'question'
        ? view.bar?.tabs.map(({ header }) => header)
        : view.kind === 'permission' && [view.position, view.title, withoutWhitespace(view.body)];
    return `${id}-${createHash('sha256').update(`${view.kind}${words}`).digest('hex').slice(0, 12)}`;
  }

  private resolve(wait: Wait, shownId: string | null): OpenDialog | null {
    const { view } = wait;
    const inTerminal: OpenDialog = { dialog: { kind: 'terminal', id: wait.id }, call: null, request: null };
    if (wait.inMenu) return inTerminal;
    const request = this.pickRequest(wait);
    if (request) return { dialog: dialogOf(request.id, request, view), call: request, request };

    const inGrace = performance.now() < this.graceUntil;
    if (!view || shownId === null) return inGrace ? null : inTerminal;
    if (inGrace && wait.hooked) return null;
    // A frame may be caught half drawn, so a dialog that goes has the grace too.
    if (!wait.hooked) this.graceUntil = performance.now() + GRACE_MS;
    const call = wait.pendingCalls.find((each) => isAbout(view, each)) ?? null;
    const dialog = call ? dialogOf(shownId, call, view) : this.fromScreen(shownId, view);
    return dialog ? { dialog, call, request: null } : inTerminal;
  }

  private pickRequest({ view, conversation }: Wait): HookRequest | undefined {
    const before = this.open?.request;
    if (before && view && this.wasShown && !isAbout(view, before) && view.kind !== 'question') this.retire();
    const requests = (this.requests?.list() ?? []).filter((each) => each.conversation === conversation);
    if (before && this.open && !requests.includes(before)) this.retire();
    // Of two that read the same, the older may be one that the terminal has allowed.
    const shown = view ? requests.findLast((each) => isAbout(view, each)) : undefined;
    // A decision goes to its own hook and to no other, so a card is truthful even where the screen cannot confirm it.
    const waiting = requests.filter((each) => each.waits && (!view || view.kind === kindOfCall(each)));
    const picked = shown ?? waiting.find((each) => each === before) ?? waiting.at(-1);
    this.wasShown = shown !== undefined || (this.wasShown && picked === before);
    return picked;
  }

  private fromScreen(id: string, view: DialogView): Dialog | null {
    if (view.kind !== 'question') {
      return view.kind === 'plan'
        ? { kind: 'plan', id, plan: view.subject }
        : { kind: 'permission', id, tool: view.title, input: { screen: view.body } };
    }
    const questions = this.learned;
    const live = liveTabOf(view, questions);
    const partial = questions.some(({ options }) => options.length === 0);
    return live && questions.length > 0 ? { kind: 'question', id, questions, live, partial } : null;
  }
}

/** A screen that has become narrower shows the start of each old row, until Claude Code draws it again. */
function isCutOff({ id, cols, view }: Wait, { view: whole, ...drawn }: Wait): boolean {
  if (id !== drawn.id || cols >= drawn.cols || view?.kind !== 'permission' || whole?.kind !== 'permission')
    return false;
  const [rows, wholeRows] = [view.body.split('\n'), whole.body.split('\n')];
  const isStart = (row: string, at: number): boolean =>
    withoutWhitespace(wholeRows[at] ?? '').startsWith(withoutWhitespace(row));
  const hasLess = withoutWhitespace(view.body) !== withoutWhitespace(whole.body);
  return hasLess && view.position === whole.position && rows.length === wholeRows.length && rows.every(isStart);
}

function dialogOf(id: string, call: ToolCall, view: DialogView | null): Dialog {
  const kind = kindOfCall(call);
  if (kind === 'permission') return { kind, id, tool: call.name, input: call.input };
  if (kind === 'plan') {
    return { kind, id, plan: stringOf(fieldOf(call, 'plan')) ?? (view?.kind === 'plan' ? view.subject : '') };
  }
  const questions = questionsOf(call);
  return { kind, id, questions, live: view?.kind === 'question' ? liveTabOf(view, questions) : null };
}
