// Dialogs and answers as words: for lists, notifications and `cockpit answer`.

import { printableLine } from '../../../transcript/text/printable.ts';
import { usageError } from '../../base/errors.ts';
import type { Answer, Dialog, OpenRequest } from '../../protocol/api/agents.ts';
import { displayOf, kindOf } from './kinds/index.ts';
import type { Allow, KnownDialog } from './kinds/kind.ts';
import { describeRules } from './kinds/rules.ts';

interface AnswerFlags {
  readonly message?: string | undefined;
  readonly acceptEdits?: boolean;
  readonly always?: boolean;
}

/** More than a row of the dashboard or a notification shows. */
const MAX_PHRASE_LENGTH = 160;

/** Completes "waiting for you to …". */
export function waitingPhrase(dialog: Dialog): string {
  const display = displayOf(dialog);
  const phrase = `${display.verb} ${display.subject(dialog)}`;
  return printableLine(phrase.length > MAX_PHRASE_LENGTH ? `${phrase.slice(0, MAX_PHRASE_LENGTH)}…` : phrase);
}

/** Completes "allowed …". */
export function requestPhrase(dialog: KnownDialog): string {
  return waitingPhrase(dialog).slice(`${kindOf(dialog).verb} `.length);
}

/** A dialog as scripts see it. */
export function requestOf(dialog: Dialog): OpenRequest {
  return { id: dialog.id, kind: dialog.kind, ...displayOf(dialog).request(dialog) };
}

/** An answer from the words of a command line. */
export function answerFrom(
  dialog: KnownDialog,
  words: readonly string[],
  { message, acceptEdits, always }: AnswerFlags = {},
): Answer {
  const kind = kindOf(dialog);
  const [only] = words.length === 1 ? words : [];
  const verdict = only === undefined || kind.hasOption?.(dialog, only) ? undefined : only.trim().toLowerCase();
  if (verdict !== 'deny' && message !== undefined) throw usageError('bad-answer', '--message goes with deny');
  if (verdict !== 'allow' && acceptEdits) throw usageError('bad-answer', '--accept-edits goes with allow');
  if (always && (verdict !== 'allow' || acceptEdits)) throw usageError('bad-answer', '--always goes with allow alone');
  if (verdict === 'deny') return { kind: 'deny', ...(message !== undefined && { message }) };
  const allow: Allow | null =
    verdict === 'allow' ? { kind: 'allow', acceptEdits: acceptEdits === true, ...(always && { always }) } : null;
  const answer = kind.parseWords(dialog, words, allow);
  if (answer) return answer;
  throw usageError('bad-answer', `nothing was sent: give ${kind.usage(dialog, waitingPhrase(dialog))}`);
}

/** What was answered, and to what. */
export function describeAnswer(dialog: KnownDialog, answer: Answer): string {
  if (answer.kind === 'deny') return `Denied ${requestPhrase(dialog)}`;
  const saved = answer.kind === 'allow' && answer.always && dialog.kind === 'permission' && dialog.always;
  const lasting = saved ? `, and from now on ${printableLine(describeRules(saved))}` : '';
  return kindOf(dialog).describe?.(dialog, answer) ?? `Allowed ${requestPhrase(dialog)}${lasting}`;
}

export function answerWarnings(dialog: KnownDialog, answer: Answer): string[] {
  return answer.kind === 'deny' ? [] : (kindOf(dialog).warnings?.(dialog, answer) ?? []);
}
